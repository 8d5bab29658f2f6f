"""The static site."""

from pathlib import Path

from foreshock.estate.workspace import Workspace
from foreshock.progress import Progress


def build_site(workspace: Workspace, progress: Progress) -> Path:
    return workspace.site / "index.html"
