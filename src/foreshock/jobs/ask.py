"""Asking the analyst."""

from foreshock.estate.workspace import Place, Workspace
from foreshock.publish.analyst.answer import Answer
from foreshock.publish.analyst.reply import answer_text


def ask(question: str, workspace: Place = None) -> Answer:
    """Answer from the workspace's tables. `str()` gives the words, and `.table` the figures."""
    return answer_text(Workspace.of(workspace), question)
