"""Chinn and Ito's index of capital account openness."""

from pathlib import Path

import polars as pl

from foreshock.sources.download import Downloader
from foreshock.sources.layouts import open_workbook
from foreshock.sources.raw_cache import today
from foreshock.sources.series import Series, to_dataset
from foreshock.sources.source import Dataset, Source

KNOWN_EDITION = 2022
SERIES = {
    "kaopen": Series("Capital account openness", "institutions", "score"),
    "ka_open": Series("Capital account openness, rescaled", "institutions", "0 to 1"),
}


def _read(file: Path) -> Dataset:
    unit = pl.coalesce(pl.col("ccode").replace(".", None), "country_name")
    sheet = open_workbook(file).table(0, "ccode", *SERIES)
    wide = sheet.select(*SERIES, unit=unit, period="year")
    rows = wide.unpivot(index=["unit", "period"], variable_name="code")
    return to_dataset(SOURCE, rows, SERIES, lag_months=24)


def _fetch(downloader: Downloader) -> Dataset:
    years = range(today().year - 2, KNOWN_EDITION - 1, -1)
    return downloader.newest(
        (f"https://web.pdx.edu/~ito/kaopen_{y}.xls" for y in years), read=_read
    )


SOURCE = Source(
    "chinn-ito",
    "Chinn-Ito index of capital account openness",
    "Citation requested; no licence stated",
    "24 months",
    "recorded",
    _fetch,
    _read,
)
SOURCES = (SOURCE,)
