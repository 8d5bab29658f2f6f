"""Periods as people spell them, turned into a last day and a frequency."""

import re
from calendar import monthrange
from datetime import date, timedelta
from typing import Literal

import polars as pl

from foreshock.errors import InputError
from foreshock.tables import Frequency

DateOrder = Literal["dmy", "mdy"]
Reading = tuple[date, Frequency | None]
"""A period's last day and frequency. A plain date has no frequency until its column is seen."""

FIRST_YEAR, LAST_YEAR = 1500, 2200
_EXCEL_EPOCH = date(1899, 12, 30)
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, 9)
}
_CLOCK = re.compile(r"[ t]\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?(z|utc|[+-]\d\d:?\d\d)?$")
_SPELLINGS = [
    re.compile(
        pattern.replace("YEAR", r"(?P<year>\d{4})")
        .replace("YY", r"(?P<year>\d{4}|\d\d)")
        .replace("MONTH", r"(?P<month>\d\d?)")
        .replace("NAME", r"(?P<month>[a-z]{3,9})\.?")
        .replace("DAY", r"(?P<day>\d\d?)(?:st|nd|rd|th)?")
        .replace("QUARTER", r"(?P<quarter>[1-4])")
        .replace("~", "[-/. _:]?"),
        re.ASCII,
    )
    for pattern in (
        r"(?:yr|y|f|x|_)?YEAR(?:\.0+| \[yr\d{4}\])?",
        "YEAR~q0?QUARTER",
        "qQUARTER~YY",
        "QUARTERq~YY",
        "YEAR~m~MONTH",
        "YEAR[-/]MONTH",
        # 2020.1 could be January, October or the first quarter.
        r"YEAR\.?(?P<month>\d\d)",
        "MONTH[-/.]YEAR",
        "NAME~YY",
        "YEAR~NAME",
        "YEAR[-/.]MONTH[-/.]DAY",
        r"YEAR(?P<month>\d\d)(?P<day>\d\d)",
        r"DAY\.MONTH\.YY",
        "DAY~NAME,?~YY",
        "NAME DAY,? YEAR",
        "(?P<first>\\d\\d?)[-/](?P<second>\\d\\d?)[-/]YY",
        r"(?P<serial>[1-7]\d{4})(?:\.\d+)?",
    )
]


class PeriodError(InputError):
    """Carries the value, so that a reader can say where it stands."""

    def __init__(self, value: str, problem: str) -> None:
        super().__init__(f"{value[:60]!r} {problem}")
        self.value = value


def read_period(text: str, order: DateOrder = "dmy") -> Reading | None:
    """None if the text is no period. `order` matters only for dates such as 01/02/2024."""
    plain = _CLOCK.sub("", " ".join(text[:60].lower().split()))
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(plain):
            try:
                reading = _reading(match.groupdict(), order)
            except (ValueError, KeyError):
                continue
            if FIRST_YEAR <= reading[0].year <= LAST_YEAR:
                return reading
    return None


def is_period(text: str) -> bool:
    return bool(read_period(text, "dmy") or read_period(text, "mdy"))


def read_periods(values: pl.Series, order: DateOrder | None = None) -> pl.DataFrame:
    """`period` and `frequency` for each value; plain dates stay as they are, with no frequency."""
    texts = values.cast(pl.String)
    distinct = texts.drop_nulls().unique(maintain_order=True).to_list()
    readings = _in_one_order(distinct, order)
    known = pl.DataFrame(
        [distinct, [day for day, _ in readings], [frequency for _, frequency in readings]],
        schema={"text": pl.String, "period": pl.Date, "frequency": pl.String},
        orient="col",
    )
    joined = texts.to_frame("text").join(known, on="text", how="left", maintain_order="left")
    return joined.drop("text")


def settle_dates(
    frame: pl.DataFrame, frequency: Frequency | None = None, by: str | None = None
) -> pl.DataFrame:
    """Give plain dates a frequency, from their pattern unless stated, and move them to its end.

    With `by`, each group of several dates has a frequency of its own.
    """
    if not frame["frequency"].has_nulls():
        return frame
    day, dated = pl.col("period"), pl.col("frequency").is_null()
    dates = day.filter(dated)
    found = pl.lit(frequency) if frequency else _frequency_of(dates.unique())
    if by and not frequency:
        own = pl.when(dates.n_unique() > 2).then(found).over(by)
        found = pl.coalesce(own, found)
    settled = frame.with_columns(frequency=pl.coalesce("frequency", found))
    return settled.with_columns(
        period=pl.when(frequency="annual")
        .then(pl.date(day.dt.year(), 12, 31))
        .when(frequency="quarterly")
        .then(pl.date(day.dt.year(), day.dt.quarter() * 3, 1).dt.month_end())
        .when(frequency="monthly")
        .then(day.dt.month_end())
        .otherwise(day)
    )


def _frequency_of(dates: pl.Expr) -> pl.Expr:
    month = dates.dt.month()
    starts = (dates.dt.day() == 1).all()
    # A month's last trading day can fall a few days short of its end.
    once_a_month = dates.dt.month_end().n_unique() == dates.len()
    ends = (dates == dates.dt.month_end()).all() | (
        (dates.dt.day() >= 26).all() & once_a_month & (dates.len() > 2)
    )
    regular = (dates.dt.day().n_unique() == 1) & (dates.len() > 2)
    once_a_year = (month.n_unique() == 1) & (dates.len() > 2)
    return (
        pl.when(~(starts | ends | regular))
        .then(pl.lit("daily"))
        .when((starts & (month == 1).all()) | (month == 12).all() | once_a_year)
        .then(pl.lit("annual"))
        .when((starts & (month % 3 == 1).all()) | (month % 3 == 0).all())
        .then(pl.lit("quarterly"))
        .otherwise(pl.lit("monthly"))
    )


def _in_one_order(texts: list[str], order: DateOrder | None) -> list[Reading]:
    orders: tuple[DateOrder, ...] = (order,) if order else ("dmy", "mdy")
    alive: dict[DateOrder, list[Reading]] = {each: [] for each in orders}
    for text in texts:
        for each in list(alive):
            if reading := read_period(text, each):
                alive[each].append(reading)
            else:
                del alive[each]
        if not alive:
            raise PeriodError(
                text,
                "has its day and month in another order than the other dates, or than --dates."
                if is_period(text)
                else "is not a period. Write it like 2020, 2020Q1, 2020M01 or 2020-01-31.",
            )
    first, *others = alive.values()
    for other in others:
        for text, one, two in zip(texts, first, other, strict=True):
            if one != two:
                raise PeriodError(
                    text, f"is either {one[0]} or {two[0]}. Pass --dates dmy or --dates mdy."
                )
    return first


def _reading(parts: dict[str, str], order: DateOrder) -> Reading:
    if "serial" in parts:
        return _EXCEL_EPOCH + timedelta(days=int(parts["serial"])), None
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= 50 else 2000
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        return (date(year, second, first) if order == "dmy" else date(year, first, second)), None
    if "quarter" in parts:
        return last_day(year, 3 * int(parts["quarter"])), "quarterly"
    if "month" not in parts:
        return date(year, 12, 31), "annual"
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS[parts["month"]]
    if "day" in parts:
        return date(year, month, int(parts["day"])), None
    return last_day(year, month), "monthly"


def last_day(year: int, month: int) -> date:
    return date(year, month, 1).replace(day=monthrange(year, month)[1])
