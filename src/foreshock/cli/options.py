"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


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
OfflineOption = Annotated[
    bool, typer.Option("--offline", help="Use what is already downloaded; open no connection.")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Fit the folds on this Dask cluster.")
]
JobsOption = Annotated[
    int, typer.Option("--jobs", metavar="N", help="Processes to use; -1 is one for each core.")
]
