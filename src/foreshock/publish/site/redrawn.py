"""Pages drawn anew, in memory, once the desk's file or overlays differ from those on the site."""

import json
from collections.abc import Callable
from pathlib import Path
from threading import Lock

from foreshock.publish.site.blocks import Page
from foreshock.publish.site.build import MADE, PAGES, Maker, drawn_page, files_of
from foreshock.publish.site.contents import Contents


class Redrawn:
    def __init__(
        self, site: Path, desk_version: Callable[[], str], open_contents: Callable[[], Contents]
    ) -> None:
        self._made, self._desk, self._open = site / MADE, desk_version, open_contents
        self._lock = Lock()
        self._version: object = None

    def is_needed(self, path: str) -> bool:
        """A release that kept no note of what it made leaves its site as it is."""
        if not self._made.exists() or path.startswith("static/"):
            return False
        made = json.loads(self._made.read_bytes())
        added = "/" in path and not (self._made.parents[1] / path).exists()
        return (path in made["makers"] or added) and made["desk"] != self._desk()

    def get(self, path: str) -> bytes | None:
        """Only the part of the site that holds this path is worked out, and once for each edit."""
        with self._lock:
            made = json.loads(self._made.read_bytes())
            version = self._desk(), self._made.stat().st_mtime_ns
            if version != self._version:
                self._contents, self._version = self._open(), version
                self._left, self._pages = list(PAGES), dict[str, tuple[Page, Maker]]()
            # A page that the edit has added lies beside others of its kind.
            beside = (m for p, m in made["makers"].items() if Path(p).parent == Path(path).parent)
            makers = {made["makers"][path]} if path in made["makers"] else set(beside)
            for make in [each for each in self._left if each.__module__ in makers]:
                for page in make(self._contents):
                    self._pages |= dict.fromkeys([page.path, *page.files], (page, make))
                self._left.remove(make)
            if path not in self._pages:
                return None
            return files_of(drawn_page(self._contents, *self._pages[path]), made["menu"])[path]
