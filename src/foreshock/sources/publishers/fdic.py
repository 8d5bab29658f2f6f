"""US banks' quarterly reports, and their failures."""

from datetime import date, timedelta

import polars as pl

from foreshock.errors import SourceError
from foreshock.sources.download import Downloader
from foreshock.sources.publishers.fdic_api import Fields, all_pages, page
from foreshock.sources.series import Series, describe
from foreshock.sources.source import Dataset, Source
from foreshock.tables import COVERAGE, EVENTS, REPORTS, conform

NAME = "fdic"
CRISIS = "bank-failure"
FIRST_DAY = date(1995, 1, 1)
LAG_MONTHS = 2
"""The API has a quarter about seven weeks after its end."""
AMENDED_FOR = timedelta(days=180)
"""A quarter that was downloaded this long after its end is not asked for again."""
LEAST_SHARE_OF_FILERS = 0.9
YEARS_AFTER_FILING = 7
NOT_BANKS = ("NC", "OI")
"""Charter classes of uninsured trust companies, and of foreign banks' branches."""

STOCKS = {
    "ASSET": "Total assets",
    "EQ": "Equity",
    "INTAN": "Intangible assets",
    "NCLNLS": "Loans 90 days late or not accruing",
    "P3ASSET": "Assets 30 to 89 days late",
    "ORE": "Foreclosed property",
    "LNATRES": "Allowance for loan losses",
    "LNLSGR": "Gross loans",
    "LNRECONS": "Construction loans",
    "LNRENRES": "Commercial property loans",
    "LNREMULT": "Multifamily property loans",
    "LNCI": "Business loans",
    "DEP": "Deposits",
    "COREDEP": "Core deposits",
    "BRO": "Brokered deposits",
    "CHBAL": "Cash and balances at other banks",
    "FREPO": "Federal funds sold and reverse repos",
    "SC": "Securities at book value",
    "SCHA": "Securities held to maturity, at cost",
}
ZERO_IF_UNREPORTED = {
    "RBCT1J": "Tier 1 capital",
    "SCMV": "Securities at market value",
    "SCHF": "Securities held to maturity, at fair value",
    "DEPUNINS": "Uninsured deposits",
    "ESTINS": "Insured share of deposits",
}
YEAR_TO_DATE = {
    "NETINC": "Net income in the quarter",
    "INTINC": "Interest income in the quarter",
    "EINTEXP": "Interest expense in the quarter",
}
AMOUNTS = STOCKS | ZERO_IF_UNREPORTED | YEAR_TO_DATE
SERIES = {
    code: Series(name, "bank reports", "%" if code == "ESTINS" else "US$ thousand", "quarterly")
    for code, name in AMOUNTS.items()
}
_TEXTS = ("CERT", "REPDTE", "NAMEFULL", "STALP", "BKCLASS")
FINANCIALS: Fields = {**dict.fromkeys(_TEXTS, pl.String), **dict.fromkeys(AMOUNTS, pl.Float64)}
FAILURES: Fields = dict.fromkeys(("FAILDATE", "ID", "CERT", "RESTYPE"), pl.String)


def to_reports(filed: pl.DataFrame) -> pl.DataFrame:
    """A row for each bank and quarter, in order of publication."""
    period, quarter = pl.col("period"), pl.col("period").dt.quarter()
    follows = (period.dt.offset_by("-3mo").dt.month_end() == period.shift()) & (quarter > 1)
    follows &= pl.col("unit") == pl.col("unit").shift()
    return (
        filed.filter(~pl.col("BKCLASS").fill_null("").is_in(NOT_BANKS), pl.col("ASSET") > 0)
        .select(
            pl.col("CERT").alias("unit"),
            pl.col("REPDTE").str.to_date("%Y%m%d").alias("period"),
            pl.col("NAMEFULL").alias("name"),
            pl.col("STALP").alias("region"),
            *AMOUNTS,
        )
        .sort("unit", "period")
        .with_columns(
            pl.col(*ZERO_IF_UNREPORTED).replace(0, None),
            # With no report for the quarter before, the year's average so far has to do.
            *(
                pl.when(follows).then(pl.col(code).diff()).otherwise(pl.col(code) / quarter)
                for code in YEAR_TO_DATE
            ),
            available=period.dt.offset_by(f"{LAG_MONTHS}mo").dt.month_end(),
        )
        .select(*REPORTS, *AMOUNTS)
        .sort("period", "unit")
    )


def to_events(listed: pl.DataFrame, reports: pl.DataFrame) -> pl.DataFrame:
    """The failures of banks that filed. Assistance to a bank that stayed open is no failure."""
    day = pl.col("available")
    failed = (
        listed.filter(RESTYPE="FAILURE")
        .select(unit="CERT", available=pl.col("FAILDATE").str.to_date("%m/%d/%Y"))
        .join(reports.group_by("unit").agg(pl.min("period")), on="unit")
        .filter(day >= pl.col("period"))
        .group_by("unit")
        .agg(day.min())
        .sort(day, "unit")
    )
    dated = failed.with_columns(start_year=day.dt.year(), start_month=day.dt.month())
    events = dated.with_columns(source=pl.lit(NAME), basis=pl.lit("published"), borderline=False)
    return conform(_labelled(events), EVENTS)


def to_coverage(reports: pl.DataFrame, listed_to: date) -> pl.DataFrame:
    """A closure is news that day, so each span is settled as it ends.

    Spans end when reports come out. They run on past a bank's last report for as long as a
    window can: one that merged or wound itself up did not fail.
    """
    ends = sorted({*range(LAG_MONTHS, 13, 3), 12})
    spans = pl.DataFrame({"start_month": [1, *(end + 1 for end in ends[:-1])], "end_month": ends})
    year = pl.col("period").dt.year()
    covered = (
        reports.group_by("unit")
        .agg(first=year.min(), last=year.max())
        .sort("unit")
        .select("unit", year=pl.int_ranges("first", pl.col("last") + YEARS_AFTER_FILING))
        .explode("year")
        .join(spans, how="cross", maintain_order="left_right")
        .with_columns(available=pl.date("year", "end_month", 1).dt.month_end(), provisional=False)
        .filter(pl.col("available") < listed_to)
    )
    return conform(_labelled(covered), COVERAGE)


def _labelled(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(chronology=pl.lit(NAME), crisis=pl.lit(CRISIS))


def _quarters(downloader: Downloader) -> list[date]:
    def end(order: str) -> date:
        query = {"filters": f"REPDTE:[{FIRST_DAY:%Y%m%d} TO *]", "sort_by": "REPDTE"}
        first = {"sort_order": order, "limit": 1}
        reply = page(downloader, "financials", {"REPDTE": pl.String}, {**query, **first})
        return date.fromisoformat(reply.rows.item(0, 0))

    starts = pl.date_range(end("ASC").replace(day=1), end("DESC"), "3mo", eager=True)
    return starts.dt.month_end().to_list()


def _fetch(downloader: Downloader) -> Dataset:
    quarters, filed, notes = _quarters(downloader), [], []
    for end in quarters:
        final_from = None if end == quarters[-1] else end + AMENDED_FOR
        rows = all_pages(downloader, "financials", FINANCIALS, f"REPDTE:{end:%Y%m%d}", final_from)
        if rows.rows["CERT"].is_duplicated().any():
            raise SourceError(f"The FDIC gave two reports of one bank for {end}.")
        filed.append(rows.rows)
    if len(filed) > 1 and filed[-1].height < LEAST_SHARE_OF_FILERS * filed[-2].height:
        notes.append(f"{quarters.pop()} is left out: only {filed.pop().height:,} banks are in yet.")
    reports = to_reports(pl.concat(filed))
    failures = all_pages(downloader, "failures", FAILURES, f"FAILDATE:[{FIRST_DAY} TO *]")
    tables = {
        "reports": reports,
        "indicators": describe(SOURCE, SERIES),
        "events": to_events(failures.rows, reports),
        "coverage": to_coverage(reports, failures.indexed),
    }
    return Dataset(tables, f"{quarters[-1]:%Y-%m}", notes=tuple(notes))


SOURCE = Source(
    NAME,
    "FDIC reports and failures of US banks",
    "Public domain",
    "2 months",
    "recorded",
    _fetch,
    opt_in=True,
)
SOURCES = (SOURCE,)
