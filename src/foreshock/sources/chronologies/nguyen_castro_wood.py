"""Nguyen, Castro and Wood's yearly flags for banking, currency and debt crises."""

import polars as pl

from foreshock.countries import with_units
from foreshock.sources.chronologies.lists import from_flags
from foreshock.sources.chronologies.sheets import Workbook, reader, table
from foreshock.sources.source import Dataset, Source

NAME = "nguyen-castro-wood"
FLAGS = {"banking": "Banking Crisis", "currency": "Currency Crisis", "debt": "Debt Crisis"}


@reader
def read_file(book: Workbook) -> Dataset | None:
    sheet = table(book, "ISO", "Year", "Twin Crises", *FLAGS.values())
    if sheet is None:
        return None
    rows, unmatched = with_units(sheet, "ISO")
    flags = rows.select("unit", year=pl.col("Year").cast(pl.Int32), **FLAGS)
    return Dataset(from_flags(NAME, flags), "2022", unmatched)


SOURCES = (
    Source(
        name=NAME,
        title="Nguyen, Castro and Wood, database of financial crises",
        licence="Cite the authors; no terms are stated with the file",
        lag="An onset counts as known when its year ends",
        wire_format="recorded",
        fetch=None,
        read_file=read_file,
    ),
)
