"""The whole of the World Development Indicators, from the bulk file."""

from datetime import timedelta
from pathlib import Path

import polars as pl

from foreshock.countries import is_aggregate
from foreshock.sources.packed import read_member
from foreshock.sources.publishers._world_bank import LICENCE, WDI_LAG, wdi_series
from foreshock.sources.series import describe, to_dataset, years_to_rows
from foreshock.sources.source import Dataset, Source, from_address
from foreshock.tables import OBSERVATIONS

URL = "https://databankfiles.worldbank.org/public/ddpext_download/WDI_CSV.zip"
SERIES_PER_BATCH = 50
_MEMBER = r"WDICSV\.csv$"


def _read(file: Path) -> Dataset:
    # Nine million rows with five text columns fit in memory only once. So series are converted
    # in batches, in order, and their text is held as categories until the end.
    wide = pl.read_csv(read_member(file, _MEMBER), infer_schema=False).rename(
        {"Country Code": "unit", "Indicator Code": "code"}
    )
    wide = wide.select(
        "unit", "code", "Indicator Name", pl.selectors.matches(r"^\d{4}$").cast(pl.Float64)
    )
    aggregates = [unit for unit in wide["unit"].unique() if is_aggregate(unit)]
    wide = wide.filter(
        pl.any_horizontal(pl.selectors.float().is_not_null()), ~pl.col("unit").is_in(aggregates)
    )
    names = dict(wide.select("code", "Indicator Name").unique().rows())
    series = {code: wdi_series(code, name) for code, name in sorted(names.items())}
    vintage = max(year for year in wide.columns if year.isdigit() and wide[year].count())
    codes = list(series)
    batches, unmatched = [], set[str]()
    for start in range(0, len(codes), SERIES_PER_BATCH):
        batch = wide.filter(pl.col("code").is_in(codes[start : start + SERIES_PER_BATCH]))
        part = to_dataset(SOURCE, years_to_rows(batch), series, lag_months=12, vintage=vintage)
        batches.append(part.tables["observations"].cast({pl.String: pl.Categorical}))
        unmatched.update(part.unmatched)
    del wide
    compact = pl.concat(batches, rechunk=True)
    batches.clear()
    observations = pl.DataFrame(
        [compact.drop_in_place(name).cast(kind) for name, kind in OBSERVATIONS.items()]
    )
    tables = {"observations": observations, "indicators": describe(SOURCE, series)}
    return Dataset(tables, vintage, tuple(sorted(unmatched)))


SOURCE = Source(
    "wdi-bulk",
    "World Development Indicators, all series",
    LICENCE,
    WDI_LAG,
    "documented",
    from_address(URL, _read),
    _read,
    max_age=timedelta(days=30),
)
SOURCES = (SOURCE,)
