"""The World Uncertainty Index (Ahir, Bloom and Furceri), quarterly."""

from pathlib import Path

import polars as pl

from foreshock.sources.download import Downloader
from foreshock.sources.publishers._files import by_hand, has_sheets, linked_urls, table, workbook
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
    book = workbook(file)
    economies = pl.selectors.first() | pl.selectors.matches("^[A-Z]{3}$")
    parts = [columns_to_rows(table(book, s).select(economies), code) for code, s in _SHEETS.items()]
    world = table(book, "T1").select(pl.first(), pl.col(_WORLD_COLUMN).alias(WORLD))
    rows = pl.concat([*parts, columns_to_rows(world, "world")])
    return to_dataset(SOURCE, rows, SERIES, lag_months=1, usage={WORLD: WORLD})


def _fetch(downloader: Downloader) -> Dataset:
    return downloader.newest(
        linked_urls(downloader, PAGE, r"WUI_Data\.xlsx", KNOWN_URL), read=_read
    )


SOURCE = Source(
    "wui",
    "World Uncertainty Index",
    "Citation requested; no licence stated",
    "1 month",
    "recorded",
    _fetch,
    by_hand(has_sheets("T1", *_SHEETS.values(), columns=(_WORLD_COLUMN,)), _read),
)
SOURCES = (SOURCE,)
