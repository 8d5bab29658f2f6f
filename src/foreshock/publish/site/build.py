"""Gathering the pages and writing them out."""

import json
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from markupsafe import Markup

from foreshock.publish.site.blocks import Custom, Page
from foreshock.publish.site.contents import Contents
from foreshock.publish.site.pages import (
    banks,
    briefs,
    data,
    model,
    overview,
    replications,
    track,
    unit,
    what_if,
    world,
)
from foreshock.publish.site.render import HERE, render

Maker = Callable[[Contents], Iterable[Page]]
PAGES: tuple[Maker, ...] = (
    overview.pages,
    banks.pages,
    what_if.pages,
    model.pages,
    briefs.pages,
    track.pages,
    world.pages,
    replications.pages,
    data.pages,
    unit.pages,
)
"""To add pages, add a function here. The menu follows this order, and the units' come last."""
VENDORED = ("chart.umd.min.js", "chart.LICENSE.txt", "world.LICENSE.txt")
MADE = "static/made.json"
"""The menu, what made each file, and which of the desk's layers it shows: see redrawn.py."""


@dataclass(frozen=True)
class DrawnPage:
    """All of a page but the menu, which is known only when every page is."""

    page: Page
    """Without its blocks."""
    main: Markup
    simulated: bool
    maker: str


def write_site(pages: Sequence[DrawnPage], desk: str, folder: Path) -> None:
    leading = (each.page for each in pages if each.page.leads_menu)
    menu = {page.menu: page.path for page in leading if page.menu}
    makers = {path: each.maker for each in pages for path in (each.page.path, *each.page.files)}
    for page in pages:
        for path, content in files_of(page, menu).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
    # Contents alone are copied: an installed package may be read-only.
    (folder / "static").mkdir()
    for source in (*(HERE / "static").iterdir(), *(HERE / "vendor" / n for n in VENDORED)):
        shutil.copyfile(source, folder / "static" / source.name)
    made = {"desk": desk, "menu": menu, "makers": makers}
    (folder / MADE).write_text(json.dumps(made), encoding="utf-8")


def drawn_page(contents: Contents, page: Page, maker: Maker) -> DrawnPage:
    """Every page names the studies that are missing or out of date, and a slip of the desk's."""
    notices = {
        "reasons": contents.not_run.items(),
        "origins": {study.name: study.origin for study in contents.studies},
        "desk_problem": contents.desk.problem,
    }
    page = replace(page, top=[Custom("not_run.html", notices), *page.top])
    main = Markup(render("main.html", page=page, root=page.root))
    bare = replace(page, top=(), sections=(), standing=None)
    return DrawnPage(bare, main, contents.simulated and not page.real, maker.__module__)


def files_of(drawn: DrawnPage, menu: Mapping[str, str]) -> dict[str, bytes]:
    page = drawn.page
    html = render("page.html", **vars(drawn), root=page.root, menu=menu)
    return {page.path: html.encode(), **page.files}
