"""Changing a workspace's tables, and reading what briefs wrote."""

import html
import re
import shutil

from pypdf import PdfReader

from foreshock.estate.workspace import Workspace

DEBT = "study/debt"


def copy_of(workspace, folder):
    return Workspace(shutil.copytree(workspace.root, folder / "workspace"))


def alter(workspace, tables, *columns, owner=DEBT, **named):
    changed = {t: workspace.read(t, owner).with_columns(*columns, **named) for t in tables}
    workspace.commit({owner: changed}, merge=True)


def write_desk(workspace, text):
    (workspace.root / "desk.toml").write_text(text, encoding="utf-8")


def words(file):
    """What a reader sees in an HTML or PDF file."""
    if file.suffix == ".pdf":
        text = " ".join(page.extract_text() for page in PdfReader(file).pages)
    else:
        body = file.read_text(encoding="utf-8").partition("</head>")[2]
        text = html.unescape(re.sub(r"<[^>]*>", " ", body))
    return " ".join(text.split())
