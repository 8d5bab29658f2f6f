"""Replacing a folder whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from foreshock.atomic import exchange
from foreshock.errors import WorkspaceError

MARK = ".foreshock"
"""Says that the folder is ours to replace."""


@contextmanager
def replacing(site: Path) -> Iterator[Path]:
    """An empty folder that takes the place of `site` if the block ends well. Builds take turns.

    Where the two cannot be swapped in one step, as on Windows, the old one steps aside first.
    Should a build be killed between the two renames, the next puts it back before anything else.
    """
    new, old = (site.with_name(f".{site.name}.{end}") for end in ("new", "old"))
    try:
        with FileLock(site.with_name(f"{site.name}.lock")):
            _put_back(old, site)
            if site.exists() and any(site.iterdir()) and not (site / MARK).exists():
                raise WorkspaceError(
                    f"{site} holds files that Foreshock did not make, and the site would replace "
                    "them. Move that folder and run again; the results are saved."
                )
            for leftover in (new, old):
                shutil.rmtree(leftover, ignore_errors=True)
            new.mkdir()
            (new / MARK).touch()
            try:
                yield new
                if not exchange(new, site):
                    if site.exists():
                        site.rename(old)
                    new.rename(site)
            finally:
                _put_back(old, site)
                for leftover in (new, old):
                    shutil.rmtree(leftover, ignore_errors=True)
    except OSError as error:
        raise WorkspaceError(
            f"Could not replace the site in {site}: {error}. Close any program that has its files "
            "open, or free some space, and run again. The results and the last site are safe."
        ) from error


def _put_back(old: Path, site: Path) -> None:
    if old.exists() and not site.exists():
        old.rename(site)
