"""Putting a publisher's dates and series into the standard tables."""

from collections.abc import Mapping

import polars as pl

from foreshock.dating import UNIT_CRISIS, as_coverage, as_distress, as_events, year_end
from foreshock.sources.series import Series, to_dataset
from foreshock.sources.source import Source
from foreshock.tables import Tables

CITE_THE_AUTHORS = "Cite the authors; no terms are stated with the file"


def listed(
    name: str, events: pl.DataFrame, years: pl.DataFrame, distress: pl.DataFrame | None = None
) -> Tables:
    """A published chronology. A year is known once over, and an onset once its month is."""
    tables = {
        "events": as_events(events, name, source=name, basis="published"),
        "coverage": as_coverage(years, name),
    }
    return tables if distress is None else tables | {"distress": as_distress(distress, name)}


def from_flags(name: str, flags: pl.DataFrame) -> Tables:
    """A chronology from unit, year and, for each type of crisis, a column that marks its years."""
    known = (
        flags.unpivot(index=["unit", "year"], variable_name="crisis")
        .with_columns(flag=pl.col("value").cast(pl.Float64, strict=False) > 0)
        .drop_nulls()
        .sort(*UNIT_CRISIS, "year")
    )
    year = pl.col("year")
    runs = (
        known.with_columns(last_known=year.max().over(UNIT_CRISIS))
        .filter("flag")
        .with_columns(run=(year.diff().over(UNIT_CRISIS) != 1).fill_null(True).cum_sum())
        .group_by(*UNIT_CRISIS, "run")
        .agg(start_year=year.min(), end_year=year.max(), last_known=pl.first("last_known"))
    )
    unfinished = pl.col("end_year") == pl.col("last_known")
    running = runs.filter(unfinished).with_columns(
        start=year_end("start_year"), end=year_end(pl.col("last_known") + 1)
    )
    return listed(
        name, runs.with_columns(end_year=pl.when(~unfinished).then("end_year")), known, running
    )


def annual_series(
    source: Source, wide: pl.DataFrame, series: Mapping[str, Series], lag_months: int, vintage: str
) -> Tables:
    """From columns beside unit and year, in which a note counts as a missing value."""
    numbers = pl.selectors.by_name(series, require_all=False).cast(pl.Float64, strict=False)
    rows = wide.select("unit", numbers, period="year")
    rows = rows.unpivot(index=["unit", "period"], variable_name="code")
    return to_dataset(source, rows, series, lag_months=lag_months, vintage=vintage).tables
