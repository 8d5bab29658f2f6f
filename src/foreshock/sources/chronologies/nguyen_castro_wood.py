"""Nguyen, Castro and Wood's yearly flags for banking, currency and debt crises."""

from pathlib import Path

import polars as pl

from foreshock.countries import with_units
from foreshock.sources.chronologies.lists import CITE_THE_AUTHORS, from_flags
from foreshock.sources.layouts import open_workbook
from foreshock.sources.source import Dataset, Source

NAME = "nguyen-castro-wood"
FLAGS = {"banking": "Banking Crisis", "currency": "Currency Crisis", "debt": "Debt Crisis"}


def _read(file: Path) -> Dataset:
    sheet = open_workbook(file).text_table("ISO", "Year", "Twin Crises", *FLAGS.values())
    rows, unmatched = with_units(sheet, "ISO")
    flags = rows.select("unit", year=pl.col("Year").cast(pl.Int32), **FLAGS)
    return Dataset(from_flags(NAME, flags), "2022", unmatched)


SOURCES = (
    Source(
        name=NAME,
        title="Nguyen, Castro and Wood, database of financial crises",
        licence=CITE_THE_AUTHORS,
        lag="An onset counts as known when its year ends",
        wire_format="recorded",
        fetch=None,
        read_file=_read,
    ),
)
