"""Cboe's volatility index."""

from datetime import timedelta
from pathlib import Path

import polars as pl

from foreshock.sources.series import Series, to_dataset
from foreshock.sources.source import Dataset, Source, from_address
from foreshock.tables import WORLD

URL = "https://cdn.cboe.com/api/global/us_indices/daily_prices/VIX_History.csv"
SERIES = {"close": Series("VIX", "global", "% a year", "daily")}


def _read(file: Path) -> Dataset:
    rows = pl.read_csv(file.read_bytes(), infer_schema=False).select(
        unit=pl.lit(WORLD),
        code=pl.lit("close"),
        period=pl.col("DATE").str.to_date("%m/%d/%Y"),
        value="CLOSE",
    )
    return to_dataset(SOURCE, rows, SERIES, lag_months=0)


# No read_file: every Cboe index has the same columns, so a file cannot be told to be the VIX.
SOURCE = Source(
    "vix",
    "Cboe volatility index",
    "Cboe's terms",
    "none",
    "inferred",
    from_address(URL, _read),
    max_age=timedelta(days=1),
)
SOURCES = (SOURCE,)
