"""Thin commands over the Python API. Each imports its job when called, so that --help is quick."""

import io
import os
import sys
from typing import Annotated

import typer

from foreshock.cli import (
    add,
    ask,
    backtest,
    banks,
    briefs,
    crises,
    debt,
    explain,
    fetch,
    heat_map,
    indicators,
    mcp,
    remove,
    replicate,
    rounds,
    run,
    scenario,
    serve,
    sql,
)
from foreshock.errors import ForeshockError
from foreshock.process import tune_process

app = typer.Typer(
    help="Early warning of financial crises, with every model scored beside its simple rivals.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run.run)
app.command()(run.demo)
app.command()(backtest.backtest)
app.command()(replicate.replicate)
app.command()(explain.explain)
app.command()(scenario.scenario)
app.command()(scenario.scenarios)
app.command()(scenario.contagion)
app.command()(debt.debt)
app.command()(debt.cost)
app.command()(heat_map.heat_map)
app.command()(ask.ask)
app.command()(mcp.mcp)
app.command()(serve.serve)
app.command()(briefs.note)
app.command()(briefs.brief)
app.command()(briefs.export)
app.command("round")(rounds.issue)
app.command()(rounds.rounds)
app.command()(rounds.reproduce)
app.command()(banks.banks)
app.command()(crises.crises)
app.command()(fetch.fetch)
app.command()(indicators.indicators)
app.command()(sql.sql)
app.command()(add.add)
app.command()(remove.remove)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"foreshock {version('foreshock')}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    ForeshockError.names_flags = True
    context.call_on_close(lambda: setattr(ForeshockError, "names_flags", False))


def main() -> None:
    tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has every letter
    try:
        " ".join(sys.argv[1:]).encode()
    except UnicodeEncodeError:
        sys.exit("Error: The command holds letters that are not in the terminal's encoding.")
    try:
        try:
            app()
        finally:
            sys.stdout.flush()  # here, where a failure can still be reported
    except ForeshockError as error:
        sys.exit(f"Error: {error.args[0]}")  # as written, with its flags
    except MemoryError:
        sys.exit("Error: Out of memory. Try --jobs 1, or fewer rows or predictors.")
    except OSError as error:
        # Python flushes again as it exits, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1 if isinstance(error, BrokenPipeError) else f"Error: {error}")
