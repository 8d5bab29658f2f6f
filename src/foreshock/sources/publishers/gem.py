"""The World Bank's Global Economic Monitor: a zip of workbooks, one for each series."""

import re
from pathlib import Path

import polars as pl

from foreshock.errors import OtherLayoutError
from foreshock.sources.layouts import open_workbook
from foreshock.sources.packed import member_names, read_member
from foreshock.sources.series import Series, columns_to_rows, combine, to_dataset
from foreshock.sources.sheets.workbook import Workbook
from foreshock.sources.source import Dataset, Source, from_address

URL = "https://datacatalogfiles.worldbank.org/ddh-published/0037798/DR0092042/GemDataEXTR.zip"

_DOLLARS, _UP = "millions of US dollars", "index; up is appreciation"
SERIES = {
    "exchange_rate": Series("Exchange rate", "external", "local currency per dollar", "monthly", 0),
    "reserves": Series("Total reserves", "external", _DOLLARS, "monthly"),
    "import_cover": Series(
        "Reserves in months of goods imports", "external", "months", "monthly", 3
    ),
    "exports": Series("Goods exports", "external", _DOLLARS, "monthly", 3),
    "imports": Series("Goods imports", "external", _DOLLARS, "monthly", 3),
    "terms_of_trade": Series("Terms of trade", "external", "index", "monthly", 3),
    "reer": Series("Real effective exchange rate", "external", _UP, "monthly"),
    "neer": Series("Nominal effective exchange rate", "external", _UP, "monthly"),
    "cpi": Series("Consumer prices", "real", "index", "monthly"),
    "inflation": Series("Inflation", "real", "% change on the year", "monthly"),
    "industrial_production": Series("Industrial production", "real", "constant dollars", "monthly"),
    "unemployment": Series("Unemployment rate", "real", "%", "monthly"),
    "real_gdp": Series("Real GDP", "real", "millions of constant local currency", "quarterly", 3),
    "gdp_usd": Series("GDP in dollars", "real", _DOLLARS, "quarterly", 3),
    "stocks": Series("Share prices in local currency", "financial", "index", "monthly", 0),
    "stocks_usd": Series("Share prices in dollars", "financial", "index", "monthly", 0),
}
# A workbook does not say what it holds: only its file name does.
_FILE_NAMES = {
    "exchange_rate": r"Exchange rate, new LCU per USD",
    "reserves": r"Total Reserves",
    "import_cover": r"Foreign Reserves, Months Import Cover",
    "exports": r"Exports Merchandise, Customs, current US\$, millions, seas",
    "imports": r"Imports Merchandise, Customs, current US\$, millions, seas",
    "terms_of_trade": r"Terms of Trade",
    "reer": r"Real Effective Exchange Rate",
    "neer": r"Nominal Effective Exchange Rate",
    "cpi": r"CPI Price, (nominal, )?not seas",
    "inflation": r"CPI Price, % y-o-y, nominal",
    "industrial_production": r"Industrial Production, constant \d+ US\$, seas",
    "unemployment": r"Unemployment Rate, seas",
    "real_gdp": r"GDP at market prices, constant \d+ LCU",
    "gdp_usd": r"GDP at market prices, current US\$",
    "stocks": r"Stock Markets, LCU",
    "stocks_usd": r"Stock Markets, US\$",
}


def _code_of(name: str) -> str | None:
    file = name.rpartition("/")[2]
    return next(
        (c for c, start in _FILE_NAMES.items() if re.match(rf"{start}.*\.xlsx$", file)), None
    )


def _read_workbook(book: Workbook, code: str) -> Dataset:
    rows = columns_to_rows(book.table(SERIES[code].frequency), code)
    # An exact zero stands for a missing value.
    return to_dataset(SOURCE, rows.filter(pl.col("value") != 0), SERIES, lag_months=2)


def _read_zip(file: Path) -> Dataset:
    members = {code: name for name in member_names(file) if (code := _code_of(name))}
    if not members:
        raise OtherLayoutError("It is not a zip of the Monitor's workbooks.")
    parts = [
        _read_workbook(Workbook(read_member(file, f"^{re.escape(name)}$")), code)
        for code, name in members.items()
    ]
    absent = ", ".join(code for code in SERIES if code not in members)
    return combine(parts, [f"Series not found: {absent}."] if absent else [])


def _read_zip_or_workbook(file: Path) -> Dataset:
    if code := _code_of(file.name):
        return _read_workbook(open_workbook(file, SERIES[code].frequency), code)
    return _read_zip(file)


SOURCE = Source(
    "gem",
    "World Bank Global Economic Monitor",
    "CC BY 4.0; share prices are third parties'",
    "2 to 3 months; none for market prices",
    "recorded",
    from_address(URL, _read_zip),
    _read_zip_or_workbook,
)
SOURCES = (SOURCE,)
