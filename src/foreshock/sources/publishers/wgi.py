"""The Worldwide Governance Indicators."""

from pathlib import Path

import polars as pl

from foreshock.sources.download import Downloader
from foreshock.sources.publishers._files import by_hand, grid, has_sheets, row_starting, workbook
from foreshock.sources.publishers._world_bank import LICENCE, fetch_indicators
from foreshock.sources.series import Series, to_dataset, years_to_rows
from foreshock.sources.source import Dataset, Source

_DIMENSIONS = (
    ("VA", "Voice and accountability", "VoiceandAccountability"),
    ("PV", "Political stability", "Political StabilityNoViolence"),
    ("GE", "Government effectiveness", "GovernmentEffectiveness"),
    ("RQ", "Regulatory quality", "RegulatoryQuality"),
    ("RL", "Rule of law", "RuleofLaw"),
    ("CC", "Control of corruption", "ControlofCorruption"),
)
SERIES = {
    f"GOV_WGI_{code}.EST": Series(name, "institutions", "score, about -2.5 to 2.5")
    for code, name, _ in _DIMENSIONS
}
_SHEETS = {code: sheet for code, (*_, sheet) in zip(SERIES, _DIMENSIONS, strict=True)}


def _estimates(cells: pl.DataFrame) -> pl.DataFrame:
    """Each year has several statistics; the years are in the row above their names."""
    header = row_starting(cells, 1, "Code$")
    headings = zip(cells.columns, cells.row(header - 1), cells.row(header), strict=True)
    years = {year: column for column, year, statistic in headings if statistic == "Estimate"}
    return cells.slice(header + 1).select(unit=pl.nth(1), **years)


def _read_workbook(file: Path) -> Dataset:
    book = workbook(file)
    rows = pl.concat(
        years_to_rows(_estimates(grid(book, sheet)).with_columns(code=pl.lit(code)))
        for code, sheet in _SHEETS.items()
    )
    return to_dataset(SOURCE, rows, SERIES, lag_months=12)


def _fetch(downloader: Downloader) -> Dataset:
    return fetch_indicators(downloader, SOURCE, 3, SERIES, lambda code, _: SERIES[code])


SOURCE = Source(
    "wgi",
    "Worldwide Governance Indicators",
    LICENCE,
    "12 months",
    "documented",
    _fetch,
    by_hand(has_sheets(*_SHEETS.values()), _read_workbook),
)
SOURCES = (SOURCE,)
