"""The IMF's Public Finances in Modern History, from DataMapper."""

import json
from functools import partial
from pathlib import Path

import polars as pl

from foreshock.errors import NotPublishedError
from foreshock.sources.download import Downloader
from foreshock.sources.layouts import open_workbook
from foreshock.sources.publishers._imf import LICENCE
from foreshock.sources.series import Series, each_series, to_dataset
from foreshock.sources.source import Dataset, Source

API = "https://www.imf.org/external/datamapper/api/v2"
LAG_MONTHS = 12
SERIES = {
    "rev": Series("Government revenue", "fiscal", "% of GDP"),
    "exp": Series("Government expenditure", "fiscal", "% of GDP"),
    "ie": Series("Interest paid on public debt", "fiscal", "% of GDP"),
    "prim_exp": Series("Government primary expenditure", "fiscal", "% of GDP"),
    "pb": Series("Government primary balance", "fiscal", "% of GDP"),
    "d": Series("Gross public debt", "fiscal", "% of GDP"),
    "rltir": Series("Real long-term government bond yield", "fiscal", "%"),
    "rgc": Series("Real GDP growth", "real", "%"),
}


def _read_reply(code: str, file: Path) -> Dataset:
    reply = json.loads(file.read_bytes())
    if set(reply) == {"api"}:
        raise NotPublishedError(f"DataMapper does not know {code}.")
    cells = [
        (unit, code, year, value)
        for unit, years in reply["values"][code].items()
        for year, value in (years or {}).items()
    ]
    schema = {"unit": pl.String, "code": pl.String, "period": pl.String, "value": pl.Float64}
    rows = pl.DataFrame(cells, schema=schema, orient="row")
    return to_dataset(SOURCE, rows, SERIES, lag_months=LAG_MONTHS)


def _read_workbook(file: Path) -> Dataset:
    sheet = open_workbook(file, "data").table("data", "isocode", "prim_exp")
    wide = sheet.select(*SERIES, unit="isocode", period="year")
    rows = wide.unpivot(index=["unit", "period"], variable_name="code")
    return to_dataset(SOURCE, rows, SERIES, lag_months=LAG_MONTHS)


def _fetch(downloader: Downloader) -> Dataset:
    return each_series(
        SERIES, lambda code: downloader.get(f"{API}/{code}", read=partial(_read_reply, code))
    )


SOURCE = Source(
    "pfmh",
    "IMF Public Finances in Modern History",
    LICENCE,
    "12 months",
    "documented",
    _fetch,
    _read_workbook,
)
SOURCES = (SOURCE,)
