"""Systemic banking crises, from Laeven and Valencia's editions together."""

import polars as pl

from foreshock.crises.chronology import Chronology
from foreshock.crises.inputs import Inputs
from foreshock.crises.rules import Options, assemble

LIST = "laeven-valencia-2026"
EXAMINED = "laeven-valencia-2020"


class BankingOptions(Options):
    borderline: bool = True


def latest_banking(inputs: Inputs, options: BankingOptions, name: str = LIST) -> Chronology:
    """The 2026 file names only economies that had a crisis; the 2020 one, all those examined."""
    listed, earlier = inputs.required(LIST, "banking"), inputs.required(EXAMINED, "banking")
    months = earlier.events.select("unit", "start_year", month="start_month")
    events = listed.events.join(months, on=["unit", "start_year"], how="left").with_columns(
        start_month=pl.coalesce("month", "start_month"), available=None
    )
    if not options.borderline:
        events = events.filter(~pl.col("borderline"))
    units = pl.concat([earlier.coverage["unit"], listed.coverage["unit"]]).unique().to_frame()
    years = units.join(listed.coverage.select("year").unique(), how="cross")
    note = "Economies that Laeven and Valencia examined in 2020 are taken as examined in 2026 too."
    return assemble(name, "banking", [events], [years], [listed.distress], [note])


def default_banking(inputs: Inputs, options: BankingOptions) -> Chronology:
    return latest_banking(inputs, options, "default")
