"""The World Uncertainty Index (Ahir, Bloom and Furceri), quarterly."""

from pathlib import Path

import polars as pl

from foreshock.sources.download import Downloader
from foreshock.sources.layouts import open_workbook
from foreshock.sources.series import Series, columns_to_rows, to_dataset
from foreshock.sources.source import Dataset, Source
from foreshock.tables import WORLD

PAGE = "https://worlduncertaintyindex.com/data/"
KNOWN_URL = "https://worlduncertaintyindex.com/wp-content/uploads/2026/07/WUI_Data.xlsx"
SERIES = {
    code: Series(name, "geopolitics", "index", "quarterly")
    for code, name in {
        "uncertainty": "Uncertainty in the economy",
        "smoothed": "Uncertainty in the economy, over three quarters",
        "trade": "Trade uncertainty in the economy",
        "world": "World uncertainty, simple average",
    }.items()
}
_SHEETS = {"uncertainty": "T2", "smoothed": "T6", "trade": "T8"}
# The GDP-weighted averages are left out: their weights are centred, and so look five years ahead.
_WORLD_COLUMN = "Global (simple average)"


def _read(file: Path) -> Dataset:
    book = open_workbook(file, "T1", *_SHEETS.values())
    world = book.table("T1", _WORLD_COLUMN).select(pl.first(), pl.col(_WORLD_COLUMN).alias(WORLD))
    economies = pl.selectors.first() | pl.selectors.matches("^[A-Z]{3}$")
    parts = [columns_to_rows(book.table(s).select(economies), code) for code, s in _SHEETS.items()]
    rows = pl.concat([*parts, columns_to_rows(world, "world")])
    return to_dataset(SOURCE, rows, SERIES, lag_months=1, usage={WORLD: WORLD})


def _fetch(downloader: Downloader) -> Dataset:
    return downloader.linked(PAGE, r"WUI_Data\.xlsx", KNOWN_URL, read=_read)


SOURCE = Source(
    "wui",
    "World Uncertainty Index",
    "Citation requested; no licence stated",
    "1 month",
    "recorded",
    _fetch,
    _read,
)
SOURCES = (SOURCE,)
