"""Caldara and Iacoviello's newspaper indexes of geopolitical risk and trade policy uncertainty."""

from pathlib import Path

import polars as pl

from foreshock.sources.publishers._files import from_workbook, table, workbook
from foreshock.sources.series import Series, to_dataset
from foreshock.sources.source import Dataset, Source
from foreshock.tables import WORLD

SITE = "https://www.matteoiacoviello.com"
GPR_SERIES = {
    code: Series(name, "geopolitics", unit, "monthly")
    for code, name, unit in (
        ("GPR", "Geopolitical risk", "index"),
        ("GPRT", "Geopolitical threats", "index"),
        ("GPRA", "Geopolitical acts", "index"),
        ("GPRH", "Geopolitical risk, from 1900", "index"),
        ("GPRC", "Geopolitical risk of the economy", "% of articles"),
        ("GPRHC", "Geopolitical risk of the economy, from 1900", "% of articles"),
    )
}
TPU_SERIES = {"TPU": Series("Trade policy uncertainty", "geopolitics", "index", "monthly")}


def _read_gpr(file: Path) -> Dataset:
    wide = table(workbook(file), "Sheet1").select(
        pl.selectors.matches(r"^GPR(T|A|H|H?C_[A-Z]{3})?$"), period=pl.col("month").dt.month_end()
    )
    rows = wide.unpivot(index="period").with_columns(
        code=pl.col("variable").str.extract("^([A-Z]+)"),
        unit=pl.col("variable").str.extract("_(.+)").fill_null(WORLD),
    )
    return to_dataset(GPR, rows, GPR_SERIES, lag_months=1, usage={WORLD: WORLD})


def _read_tpu(file: Path) -> Dataset:
    rows = table(workbook(file), "TPU_MONTHLY").select(
        unit=pl.lit(WORLD), code=pl.lit("TPU"), period=pl.col("DATE").dt.month_end(), value="TPU"
    )
    return to_dataset(TPU, rows, TPU_SERIES, lag_months=1)


GPR = Source(
    "gpr",
    "Geopolitical risk index",
    "CC BY",
    "1 month",
    "recorded",
    *from_workbook(
        f"{SITE}/gpr_files/data_gpr_export.xls",
        _read_gpr,
        "Sheet1",
        columns=("month", "GPR", "GPRH"),
    ),
)
TPU = Source(
    "tpu",
    "Trade policy uncertainty index",
    "CC BY",
    "1 month",
    "recorded",
    *from_workbook(f"{SITE}/tpu_files/tpu_web_latest.xlsx", _read_tpu, "TPU_MONTHLY"),
)
SOURCES = (GPR, TPU)
