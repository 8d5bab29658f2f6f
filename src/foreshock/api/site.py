"""Building the dashboard."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from foreshock.api.second_process import SecondProcess
from foreshock.findings.house import desk_version
from foreshock.progress import Progress, silent
from foreshock.publish.site.build import PAGES, DrawnPage, Maker, drawn_page, write_site
from foreshock.publish.site.contents import Contents
from foreshock.publish.site.swap import replacing
from foreshock.storage.workspace import Workspace
from foreshock.threads import one_thread


def build_site(
    workspace: Workspace, progress: Progress = silent, second: SecondProcess | None = None
) -> Path:
    """Replace the workspace's site with one of its current results. Gives the first page."""
    with replacing(workspace.site) as folder:
        # Opened anew: another run may have committed while this one waited for its turn.
        release = Workspace(workspace.root)
        desk = desk_version(release)
        # The units' pages take as long as all the others, which do not pay for a new process.
        if second and second.started:
            others = second.start(partial(_drawn, release, PAGES[:-1], silent))
            of_units = _drawn(release, PAGES[-1:], progress)
            pages = others() + of_units
        else:
            pages = _drawn(release, PAGES, progress)
        write_site(pages, desk, folder)
    progress("Site", 1, 1)
    return workspace.site / "index.html"


@one_thread()
def _drawn(workspace: Workspace, makers: Sequence[Maker], progress: Progress) -> list[DrawnPage]:
    # A slip in the desk's file must not cost a run its site.
    contents, pages = Contents(workspace, lenient=True), []
    for done, make in enumerate(makers):
        progress("Site", done, len(makers) + 1)
        pages += [drawn_page(contents, page, make) for page in make(contents)]
    return pages
