"""`foreshock scenario`, `scenarios` and `contagion`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from foreshock.cli.options import (
    Format,
    FormatOption,
    TableOption,
    WorkspaceOption,
    pairs,
)

if TYPE_CHECKING:
    from foreshock.findings.explanation import Explanation
    from foreshock.findings.stress_test import StressTest


def scenario(
    unit: Annotated[
        str | None, typer.Argument(help="A name or code, a group of economies, or world.")
    ] = None,
    study: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this study, not every type of crisis.")
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="A built-in scenario; `scenarios` lists them."),
    ] = None,
    shocks: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=SHOCK",
            help="+30% scales, +2 adds, 110 sets, =-3 sets below zero; repeatable.",
        ),
    ] = None,
    file: Annotated[Path | None, typer.Option(metavar="TOML", help="A scenario file.")] = None,
    counterfactual: Annotated[
        str,
        typer.Option(
            metavar="NAME,...", help="Find the least move in these that reaches the target."
        ),
    ] = "",
    target: Annotated[
        str | None,
        typer.Option(metavar="AIM", help="yellow, green or 5%: find what policy would reach it."),
    ] = None,
    transmit: Annotated[
        bool, typer.Option(help="Carry shocks through the economy, or move only what is named.")
    ] = True,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Not the headline.")] = None,
    table: TableOption = None,
    form: FormatOption = Format.table,
    workspace: WorkspaceOption = None,
) -> None:
    """What the models would say if the world, or some indicators, moved."""
    from foreshock.api import scenario as job
    from foreshock.publish.scenario_text import flags_told, print_scenario

    answer = job.scenario(
        unit,
        pairs(shocks, "NAME=SHOCK, such as --set reserves=-25%"),
        study=study,
        model=model,
        name=name,
        file=file,
        counterfactual=[each.strip() for each in counterfactual.split(",") if each.strip()],
        target=target,
        transmit=transmit,
        workspace=workspace,
    )
    if table is None and form is Format.table:
        print_scenario(answer)
        return
    table = table or ("counterfactuals" if "counterfactuals" in answer else "scenario")
    _print_one(answer, table, form, flags_told(answer))


def scenarios(
    name: Annotated[str | None, typer.Argument(help="Print this one's file, to edit.")] = None,
    form: FormatOption = Format.table,
    workspace: WorkspaceOption = None,
) -> None:
    """The built-in scenarios."""
    from foreshock.api.scenario import list_scenarios
    from foreshock.cli.output import print_frame
    from foreshock.scenarios.files import built_in
    from foreshock.storage.workspace import Workspace

    Workspace.of(workspace)  # Like every command, it refuses one that it could not use.
    if name:
        typer.echo(built_in(name).read_text(encoding="utf-8"), nl=False)
    else:
        print_frame(list_scenarios(), form)


def contagion(
    unit: Annotated[str, typer.Argument(help="The economy in which the crisis begins.")],
    study: Annotated[
        str | None, typer.Option(metavar="NAME", help="The type of crisis; by default debt.")
    ] = None,
    table: TableOption = None,
    form: FormatOption = Format.table,
    workspace: WorkspaceOption = None,
) -> None:
    """Who would be next if a crisis began in one economy."""
    from foreshock.api import scenario as job
    from foreshock.publish.scenario_text import print_contagion

    answer = job.contagion(unit, study=study, workspace=workspace)
    if table is None and form is Format.table:
        print_contagion(answer, unit)
    else:
        _print_one(answer, table or "exposed", form)


def _print_one(
    answer: "Explanation | StressTest", table: str, form: Format, flags: Iterable[str] = ()
) -> None:
    from foreshock.cli.output import print_table

    print_table(answer, table, form)
    for note in (*flags, *answer.notes):
        typer.echo(note, err=True)
