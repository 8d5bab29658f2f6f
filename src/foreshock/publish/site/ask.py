"""The server's reply to the box in which a question is typed."""

from werkzeug.datastructures import MultiDict

from foreshock.estate.workspace import Workspace
from foreshock.publish.analyst.reply import answer_text
from foreshock.publish.site.blocks import Block, Custom


def answer(workspace: Workspace, form: MultiDict[str, str]) -> list[Block]:
    return [Custom("answer.html", {"answer": answer_text(workspace, form["question"])})]
