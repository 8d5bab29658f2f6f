"""The External Wealth of Nations (Lane and Milesi-Ferretti)."""

from pathlib import Path

import polars as pl

from foreshock.countries import imf_numbers
from foreshock.sources.download import Downloader
from foreshock.sources.layouts import open_workbook
from foreshock.sources.series import Series, to_dataset
from foreshock.sources.source import Dataset, Source

PAGE = "https://www.brookings.edu/articles/the-external-wealth-of-nations-database/"
KNOWN_URL = (
    "https://www.brookings.edu/wp-content/uploads/2026/02/EWN-dataset-year-end-2024_4.9.26.xlsx"
)
_COLUMNS = {
    "assets": ("Total assets excl. gold", "Foreign assets less gold"),
    "liabilities": ("Total liabilities", "Foreign liabilities"),
    "debt_assets": ("Debt assets", "Foreign debt assets"),
    "debt_liabilities": ("Debt liabilities", "Foreign debt liabilities"),
    "equity_assets": ("Portfolio equity assets", "Foreign portfolio equity assets"),
    "equity_liabilities": ("Portfolio equity liabilities", "Foreign portfolio equity liabilities"),
    "fdi_assets": ("FDI assets", "Direct investment abroad"),
    "fdi_liabilities": ("FDI liabilities", "Direct investment from abroad"),
    "portfolio_debt_liabilities": ("Portfolio debt liabilities", "Bonds held abroad"),
    "other_liabilities": ("Other investment liabilities", "Loans and deposits from abroad"),
    "reserves": ("FX Reserves minus gold", "Reserves less gold"),
    "current_account": ("Current account balance", "Current account balance"),
    "gdp": ("GDP (US$)", "GDP in dollars"),
}
SERIES = {
    code: Series(name, "real" if code == "gdp" else "external", "millions of US dollars")
    for code, (_, name) in (_COLUMNS | {"net_assets": ("", "Net foreign assets less gold")}).items()
}
_CURRENCY_UNIONS = (163, 309)


def _read(file: Path) -> Dataset:
    sheet = open_workbook(file, "Dataset").table("Dataset", "IFS_Code", "Total liabilities")
    wide = sheet.select(
        *(
            pl.col(column).cast(pl.Float64, strict=False).alias(c)
            for c, (column, _) in _COLUMNS.items()
        ),
        unit=pl.col("IFS_Code").cast(pl.Int32),
        period="Year",
    )
    # The workbook's own net position is not in millions in every edition.
    wide = wide.with_columns(net_assets=pl.col("assets") - pl.col("liabilities"))
    economies = wide.filter(~pl.col("unit").is_in(_CURRENCY_UNIONS))
    rows = economies.unpivot(index=["unit", "period"], variable_name="code")
    return to_dataset(SOURCE, rows, SERIES, lag_months=14, usage=imf_numbers())


def _fetch(downloader: Downloader) -> Dataset:
    return downloader.linked(PAGE, r"EWN-dataset[^\"/]*\.xlsx", KNOWN_URL, read=_read)


SOURCE = Source(
    "ewn",
    "External Wealth of Nations",
    "Citation requested; no licence stated",
    "14 months",
    "recorded",
    _fetch,
    _read,
)
SOURCES = (SOURCE,)
