"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from foreshock.errors import InputError


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        envvar="FORESHOCK_WORKSPACE",
        metavar="DIR",
        help="Folder for data and results; ./foreshock-workspace by default.",
    ),
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
StudiesOption = Annotated[
    list[str] | None, typer.Option("--study", metavar="NAME", help="Only this study; repeatable.")
]
StudyOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Needed if the workspace has several.")
]
TableOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Print only this table, in full.")
]
OfflineOption = Annotated[
    bool, typer.Option("--offline", help="Use what is already downloaded; open no connection.")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Fit the folds on this Dask cluster.")
]
JobsOption = Annotated[
    int, typer.Option("--jobs", metavar="N", help="Processes to use; -1 is one for each core.")
]


def pairs(texts: list[str] | None, form: str, *, free_names: bool = False) -> dict[str, str]:
    """The values of a repeatable NAME=VALUE option. `form` shows how to write one.

    A further `=` belongs to the value, or with `free_names` to the name.
    """
    split = str.rpartition if free_names else str.partition
    found: dict[str, str] = {}
    for text in texts or []:
        name, equals, value = (part.strip() for part in split(text, "="))
        if not equals:
            raise InputError(f"Write `{text}` as {form}.")
        if name in found:
            raise InputError(f"{name} is set twice. Keep one.")
        found[name] = value
    return found
