"""The Notre Dame Global Adaptation Initiative's country index."""

from pathlib import Path

import polars as pl

from foreshock.sources.download import Downloader
from foreshock.sources.layouts import csv_table
from foreshock.sources.packed import read_member
from foreshock.sources.series import Series, to_dataset, years_to_rows
from foreshock.sources.sheets.delimited import decode
from foreshock.sources.source import Dataset, Source

PAGE = "https://gain.nd.edu/our-work/country-index/download-data/"
KNOWN_URL = "https://gain.nd.edu/assets/647440/ndgain_countryindex_2026.zip"
SERIES = {
    "gain": Series("Climate resilience (ND-GAIN index)", "climate", "0 to 100"),
    "vulnerability": Series("Vulnerability to climate change", "climate", "0 to 1"),
    "readiness": Series("Readiness to adapt to climate change", "climate", "0 to 1"),
}


def _read(file: Path) -> Dataset:
    members = {code: read_member(file, rf"(^|/){code}/{code}\.csv$") for code in SERIES}
    tables = (
        csv_table(decode(content), "ISO3").with_columns(unit="ISO3", code=pl.lit(code)).collect()
        for code, content in members.items()
    )
    return to_dataset(SOURCE, pl.concat(map(years_to_rows, tables)), SERIES, lag_months=18)


def _fetch(downloader: Downloader) -> Dataset:
    return downloader.linked(PAGE, r"ndgain_countryindex_\d{4}\.zip", KNOWN_URL, read=_read)


SOURCE = Source(
    "nd-gain",
    "ND-GAIN country index",
    "Free with attribution; exact licence unconfirmed",
    "18 months",
    "documented",
    _fetch,
    _read,
)
SOURCES = (SOURCE,)
