"""`foreshock replicate`."""

from pathlib import Path
from typing import Annotated

import typer

from foreshock.cli.options import Format, FormatOption, JobsOption, OfflineOption, WorkspaceOption


def replicate(
    name: Annotated[str, typer.Argument(help="nigeria, bluwstein or sovereign-2019.")],
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="african_crises.csv, JSTdatasetR3.xlsx or the OECD's ratings."
        ),
    ] = None,
    country: Annotated[
        str | None, typer.Option(metavar="NAME", help="For nigeria: another country of the file.")
    ] = None,
    form: FormatOption = Format.table,
    offline: OfflineOption = False,
    jobs: JobsOption = -1,
    workspace: WorkspaceOption = None,
) -> None:
    """Rerun a published study, and print its figures beside ours."""
    from foreshock.cli.output import print_frame, progress_bars
    from foreshock.jobs import replicate as job

    with progress_bars() as progress:
        table = job.replicate(
            name,
            data,
            country=country,
            offline=offline,
            jobs=jobs,
            workspace=workspace,
            progress=progress,
        )
    if form is not Format.table:
        print_frame(table, form)
        return
    for (section,), rows in table.partition_by("section", as_dict=True).items():
        filled = [c for c in rows.drop("replication", "study", "section") if c.count()]
        print_frame(rows.select(filled), title=str(section))
