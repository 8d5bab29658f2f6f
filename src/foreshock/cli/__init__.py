"""Thin commands over the Python API. Each imports its job when called, so that --help is quick."""

import sys

import typer

from foreshock.cli import (
    add,
    backtest,
    crises,
    explain,
    fetch,
    indicators,
    replicate,
    run,
    scenario,
    serve,
    sql,
)
from foreshock.errors import ForeshockError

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
app.command()(serve.serve)
app.command()(crises.crises)
app.command()(fetch.fetch)
app.command()(indicators.indicators)
app.command()(sql.sql)
app.command()(add.add)
app.command()(add.remove)


def main() -> None:
    try:
        app()
    except ForeshockError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
