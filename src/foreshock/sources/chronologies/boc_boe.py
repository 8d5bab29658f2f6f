"""Stocks of sovereign debt in default, from the Bank of Canada and the Bank of England."""

import re
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from foreshock.countries import with_units
from foreshock.errors import OtherLayoutError
from foreshock.sources.chronologies.lists import annual_series
from foreshock.sources.download import Downloader
from foreshock.sources.layouts import open_workbook
from foreshock.sources.series import Series
from foreshock.sources.source import Dataset, Source

NAME = "boc-boe"
ADDRESS = "https://www.bankofcanada.ca/wp-content/uploads/{0}/{1:02}/BoC-BoE-Database-{0}.xlsx"
OLDEST_EDITION = 2022
UPLOAD_MONTHS = (10, 8, 7, 9)
LAG_MONTHS = 10
USAGE = {"USSR/Russia": "RUS"}
CREDITORS = {
    "total": "all creditors",
    "imf": "IMF",
    "ibrd": "IBRD",
    "ida": "IDA",
    "iadb": "Inter-American Development Bank",
    "paris_club": "Paris Club",
    "china": "China",
    "other_official_creditors": "other official creditors",
    "private_creditors": "other private creditors",
    "fc_bank_loans": "foreign-currency bank loans",
    "fc_bonds": "foreign-currency bonds",
    "lc_debt": "local-currency debt",
    "fiscal_arrears": "domestic arrears",
}


def _read(file: Path) -> Dataset:
    book = open_workbook(file)
    sheet = book.find_text_table("DEBT_COUNTRY", "DEBT_YEAR")
    if sheet is None:
        sheet = book.text_table("COUNTRY", "COUNTRY_GROUP", "YEAR")
    edition = re.search(r"TOTAL_(\d{4})", " ".join(sheet.columns))
    if edition is None:
        raise OtherLayoutError("No heading names its edition.")
    stocks, unmatched = with_units(sheet.rename(_plain), "country", USAGE)
    amounts = [creditor for creditor in CREDITORS if creditor in stocks.columns]
    # A blank is no default; asterisks, a default of unknown size, cannot pass a threshold either.
    yearly = stocks.group_by("unit", pl.col("year").cast(pl.Int32)).agg(
        pl.col(amounts).cast(pl.Float64, strict=False).sum()
    )
    series = {
        creditor: Series(f"Sovereign debt in default: {name}", "fiscal", "US$ million")
        for creditor, name in CREDITORS.items()
    }
    tables = annual_series(SOURCE, yearly, series, LAG_MONTHS, edition[1])
    return Dataset(tables, edition[1], unmatched)


def _plain(heading: str) -> str:
    """The same name for a column in both layouts."""
    name = re.sub(r"^DEBT_|_\d{4}$", "", heading).lower()
    return "lc_debt" if name == "lc" else name


def _fetch(downloader: Downloader) -> Dataset:
    today = date.today()
    addresses = (
        ADDRESS.format(edition, month)
        for edition in range(today.year, OLDEST_EDITION - 1, -1)
        for month in UPLOAD_MONTHS
        if date(edition, month, 1) <= today
    )
    return downloader.newest(addresses, read=_read)


SOURCE = Source(
    name=NAME,
    title="BoC-BoE Sovereign Default Database",
    licence="Bank of Canada terms of use, with attribution",
    lag="October of the next year",
    wire_format="inferred",
    fetch=_fetch,
    read_file=_read,
    max_age=timedelta(days=30),
)
SOURCES = (SOURCE,)
