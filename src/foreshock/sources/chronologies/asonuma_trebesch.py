"""Asonuma and Trebesch's restructurings of sovereign debt with private external creditors."""

from pathlib import Path

import polars as pl

from foreshock.countries import existing, with_units
from foreshock.dating import as_distress, year_end
from foreshock.errors import OtherLayoutError
from foreshock.sources.chronologies.lists import CITE_THE_AUTHORS, listed
from foreshock.sources.layouts import day, open_workbook, starting
from foreshock.sources.source import Dataset, Source

NAME = "asonuma-trebesch"
FIRST_YEAR = 1975
USAGE = {"CRO": "HRV", "ROM": "ROU", "SLO": "SVN"}


def _read(file: Path) -> Dataset:
    book = open_workbook(file)
    if not any(sheet.startswith("DATASET Defaults") for sheet in book.sheet_names):
        raise OtherLayoutError("It has no sheet of defaults.")
    sheet = book.text_table("Country case", "WDI code")
    finished, unmatched = with_units(sheet, "WDI code", USAGE)
    cases = finished.select(
        "unit", start=day(starting("Start of default")), end=day(starting("End of restructuring"))
    )
    last_year = cases.select(pl.max("end").dt.year()).item()
    if (pending := book.find_text_table("Type", "Default date", "Announcement")) is not None:
        ongoing, unknown = with_units(
            pending.with_columns(name=pl.nth(0).str.replace(r"\s*\(.*", "")), "name"
        )
        unmatched += unknown
        start = pl.min_horizontal(day(pl.col("Default date")), day(pl.col("Announcement")))
        ongoing = ongoing.select("unit", start=start, end=year_end(pl.lit(last_year + 1)))
        cases = pl.concat([cases, ongoing])
    # One crisis often has several overlapping deals.
    spells = as_distress(cases, NAME, crisis="debt")
    end = pl.when(pl.col("end").dt.year() <= last_year).then("end")
    events = spells.with_columns(
        start_year=pl.col("start").dt.year(),
        start_month=pl.col("start").dt.month(),
        end_year=end.dt.year(),
        end_month=end.dt.month(),
    )
    # The list claims every restructuring in the world; its last year is not complete.
    years = (
        pl.concat([existing(), spells.select("unit")])
        .join(pl.DataFrame({"year": range(FIRST_YEAR, last_year)}), how="cross")
        .with_columns(crisis=pl.lit("debt"))
    )
    return Dataset(listed(NAME, events, years, spells), str(last_year), unmatched)


SOURCES = (
    Source(
        name=NAME,
        title="Asonuma and Trebesch, sovereign debt restructurings",
        licence=CITE_THE_AUTHORS,
        lag="The end of the month of the default or its announcement",
        wire_format="recorded",
        fetch=None,
        read_file=_read,
    ),
)
