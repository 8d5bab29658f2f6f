"""Systemic banking crises, from Laeven and Valencia's editions together."""

import polars as pl

from foreshock.crises.chronology import DEFAULT, Chronology
from foreshock.crises.inputs import LAEVEN_VALENCIA, Inputs
from foreshock.crises.rules import Options, assemble

LATEST = "laeven-valencia-2026"


class BankingOptions(Options):
    borderline: bool = True


def latest_banking(inputs: Inputs, options: BankingOptions, name: str = DEFAULT) -> Chronology:
    """The 2026 file names only economies that had a crisis; the 2020 one, all those examined."""
    listed = inputs.required(LATEST, "banking")
    earlier = inputs.required(LAEVEN_VALENCIA, "banking")
    months = earlier.events.select("unit", "start_year", month="start_month")
    events = listed.events.join(months, on=["unit", "start_year"], how="left").with_columns(
        start_month=pl.coalesce("month", "start_month"), available=None
    )
    if not options.borderline:
        events = events.filter(~pl.col("borderline"))
    units = pl.concat([earlier.coverage["unit"], listed.coverage["unit"]]).unique().to_frame()
    years = units.join(listed.coverage.select("year").unique(), how="cross")
    note = (
        f"Economies that Laeven and Valencia examined in {earlier.name[-4:]} are taken as examined "
        "in 2026 too."
    )
    return assemble(name, "banking", [events], [years], [listed.distress], [note])
