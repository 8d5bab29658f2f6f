"""A user's chronology: onsets, spells, or flags for each period."""

import re
from dataclasses import replace
from datetime import date

import polars as pl

from foreshock import countries
from foreshock.dating import UNIT_CRISIS, as_coverage, as_events, year_end
from foreshock.errors import InputError
from foreshock.periods import FIRST_YEAR, settle_dates
from foreshock.sources.sheets import Table, snake_case
from foreshock.sources.user import timing, units
from foreshock.sources.user.layout import to_long
from foreshock.sources.user.request import Report, Request, leave_out
from foreshock.tables import MONTHS_IN, Tables

START_COLUMNS = ("start_year", "start", "start_date", "onset", "onset_year", "crisis_year")
TYPE_COLUMNS = ("crisis_type", "type", "crisis", "event")
_END_COLUMNS = ("end_year", "end", "end_date")
_CRISES = {
    "banking": "bank",
    "currency": "currency",
    "debt": "debt|default|sovereign",
    "fiscal": "fiscal",
}
_MONTH = pl.when(pl.col("frequency") != "annual").then(pl.col("period").dt.month())


def flag_columns(table: Table) -> list[str]:
    """Columns that are named for a crisis and hold only yes or no."""
    named = re.compile(rf"crisis|crises|^(onset|event|flag|({'|'.join(_CRISES.values())})(ing)?)$")
    return [
        name for name in table.columns if named.search(snake_case(name)) and _is_flag(table, name)
    ]


def read_events(table: Table, request: Request, report: Report) -> Tables:
    unit = units.unit_column(table, request)
    if request.crisis:
        request = replace(request, crisis=_named(request.crisis))
        if request.crisis is None:
            raise InputError(f"--crisis must be one of: {', '.join(_CRISES)}.")
    flags = request.columns or flag_columns(table)
    if flags or timing.period_headings(table):
        events, coverage = _from_flags(table, replace(request, columns=flags), report)
    elif unit or request.unit:
        events, coverage = _from_list(table, unit, request, report)
    else:
        raise InputError(f"{table.origin} has no column of economies. Name it with --unit.")
    events = timing.with_available(events, table, request, report, default_lag=0).with_columns(
        start_year=pl.col("period").dt.year(),
        start_month=_MONTH,
    )
    # A year's outcome is not known before any onset in it is.
    known = events.group_by(*UNIT_CRISIS, year="start_year").agg(onset=pl.max("available"))
    year_known = year_end("year").dt.offset_by(f"{request.lag or 0}mo")
    coverage = coverage.join(known, on=[*UNIT_CRISIS, "year"], how="left").with_columns(
        available=pl.max_horizontal(year_known, "onset")
    )
    counts = events.group_by("crisis").len().sort("crisis").rows()
    report["onsets"] = ", ".join(f"{count:,} {crisis}" for crisis, count in counts)
    return {
        "events": as_events(events, request.name, source=request.name, basis="user"),
        "coverage": as_coverage(coverage, request.name),
    }


def _from_list(
    table: Table, unit: str | None, request: Request, report: Report
) -> tuple[pl.DataFrame, pl.DataFrame]:
    start = None if request.time else table.find(*START_COLUMNS)
    start = start or timing.time_column(table, request)
    if start is None:
        raise InputError(f"{table.origin} has no column of onsets. Name it with --time.")
    end = table.find(*_END_COLUMNS)
    report["layout"] = f"spells from {start!r} to {end!r}" if end else f"onsets in {start!r}"
    starts = _months(timing.row_days(table, start, timing.part_column(table, start)))
    rows = starts.with_columns(
        row=pl.int_range(pl.len()),
        unit=units.row_units(table, unit, request, report),
        crisis=_row_crises(table, request, starts["period"].is_not_null()),
    )
    onsets = timing.settled(rows, table, request, by=None)
    first, last = _covered_years(request, onsets["period"].dt.year())
    if end:
        ends = _ends(table, end, rows["period"], last)
        onsets = onsets.hstack(ends[onsets["row"]])
    table.refuse_duplicates(onsets, [*UNIT_CRISIS, "period"])

    covered = rows.select("unit").drop_nulls()
    if request.all_economies:
        covered = pl.concat([covered, countries.existing()])
    coverage = (
        covered.unique()
        .join(onsets.select("crisis").unique(), how="cross")
        .join(pl.select(year=pl.int_range(first, last + 1, dtype=pl.Int32)), how="cross")
    )
    years = "" if request.covers else " (the first and last onsets; --covers changes it)"
    whom = (
        "every economy" if request.all_economies else "listed economies only (see --all-economies)"
    )
    report["covers"] = f"{first}-{last}{years}, {whom}"
    return onsets, coverage


def _months(days: pl.DataFrame) -> pl.DataFrame:
    """Dates stand for their month, unless all are the first or the last day of a year."""
    annual = (settle_dates(days.drop_nulls("period"))["frequency"] == "annual").all()
    return settle_dates(days, "annual" if annual else "monthly")


def _ends(table: Table, column: str, starts: pl.Series, last_year: int) -> pl.DataFrame:
    text = table.text(column).str.replace(r"(?i)^(ongoing|present)$", str(last_year))
    month = table.find("end_month")
    ends = _months(timing.row_days(table.rewritten(table.cells.with_columns(text)), column, month))
    same_year = ends["period"].dt.year() == starts.dt.year()
    early = (ends["period"] < starts) & ~(same_year & (starts.dt.month() == 12))
    table.refuse(early, column, "is before the start. Correct it.")
    return ends.select(
        end_year=pl.col("period").dt.year(),
        end_month=_MONTH,
    )


def _row_crises(table: Table, request: Request, dated: pl.Series) -> pl.Series | pl.Expr:
    """Each row's type. Beside a column of types, --crisis picks one of them."""
    column = table.find(*TYPE_COLUMNS)
    names = table.text(column) if column else pl.Series(dtype=pl.String)
    types = {name: crisis for name in names.drop_nulls().unique() if (crisis := _named(name))}
    if not (column and types):
        if request.crisis is None:
            raise _no_type(table)
        return pl.lit(request.crisis)
    crises = names.replace_strict(types, default=None)
    unclear = names.is_null() if request.crisis else crises.is_null()
    problem = f"is not one of: {', '.join(_CRISES)}. Correct it, or take one type with --crisis."
    table.refuse(unclear & dated, column, problem)
    return pl.when(crises == request.crisis).then(crises) if request.crisis else crises


def _covered_years(request: Request, onsets: pl.Series) -> tuple[int, int]:
    this_year = date.today().year
    if request.covers is None:
        return onsets.sort()[0], min(onsets.sort()[-1], this_year)
    match = re.fullmatch(r"(\d{4})\D{1,4}(\d{4})", request.covers.strip())
    if not match or not FIRST_YEAR <= int(match[1]) <= int(match[2]) <= this_year:
        raise InputError(
            f"--covers must be two years up to this one, such as 1980-2018, not {request.covers!r}."
        )
    return int(match[1]), int(match[2])


def _from_flags(
    table: Table, request: Request, report: Report
) -> tuple[pl.DataFrame, pl.DataFrame]:
    if request.covers or request.all_economies:
        raise InputError("Flags say what they cover. Drop --covers and --all-economies.")
    label = table.find("crisis_type", "type")
    flags = to_long(
        table, replace(request, indicator=request.indicator or label), report, table.flags
    )
    report["layout"] = f"flags, {report['layout']}"
    crises = {name: _named(name) or request.crisis for name in flags["label"].unique()}
    if None in crises.values():
        raise _no_type(table)
    flags = flags.with_columns(crisis=pl.col("label").replace_strict(crises))
    if request.crisis in crises.values():
        flags = flags.filter(crisis=request.crisis)
    frequency, *others = flags["frequency"].unique()
    if others or frequency == "daily":
        raise InputError(f"{table.origin} must have flags for years, quarters or months alone.")
    table.refuse_duplicates(flags, [*UNIT_CRISIS, "period"], ", or choose a column with --column")

    a_year, period = 12 // MONTHS_IN[frequency], pl.col("period")
    step = period.dt.year() * a_year + period.dt.month() * a_year // 12
    follows = (step.diff() == 1).fill_null(False).over(UNIT_CRISIS)
    flags = flags.sort(*UNIT_CRISIS, "period").with_columns(follows=follows, year=period.dt.year())
    changes = pl.col("value").ne_missing(pl.col("value").shift())
    flags = flags.with_columns(run=(changes | ~pl.col("follows")).cum_sum())
    # A run of crisis with no calm period before it may have begun at any time.
    flags = flags.with_columns(undated=pl.col("value") & ~pl.first("follows").over("run"))
    if undated := flags.filter("undated")["run"].n_unique():
        leave_out(report, f"{undated:,} crises already under way where their flags begin")
    runs = (
        flags.filter("value", ~pl.col("undated"))
        .group_by("run")
        .agg(
            pl.first(*UNIT_CRISIS, "row", "period", "frequency"),
            last=period.last(),
            length=pl.len(),
        )
    )
    if runs.is_empty():
        raise InputError(f"{table.origin} flags no crisis that follows a calm period.")
    # Where no run is longer than one period, the flags mark onsets and say nothing of ends.
    end = pl.when(pl.max("length").over("crisis") > 1).then("last")
    runs = runs.with_columns(
        end_year=end.dt.year(), end_month=end.dt.month() if a_year > 1 else None
    )
    years = (
        flags.filter(~pl.col("undated"))
        .group_by(*UNIT_CRISIS, "year")
        .agg(pl.len(), pl.col("value").any())
    )
    coverage = years.filter((pl.col("len") == a_year) | pl.col("value"))
    report["covers"] = f"the flagged years of {flags['year'].min()!s}-{flags['year'].max()!s}"
    report["ends"] = "from the flags" if runs["end_year"].count() else "none: flags mark onsets"
    return runs, coverage


def _is_flag(table: Table, column: str) -> bool:
    try:
        return table.flags(column).count() > 0
    except InputError:
        return False


def _named(text: str) -> str | None:
    found = [crisis for crisis, words in _CRISES.items() if re.search(words, text, re.IGNORECASE)]
    return found[0] if len(found) == 1 else None


def _no_type(table: Table) -> InputError:
    return InputError(
        f"{table.origin} looks like a chronology, but not of which type. Pass --crisis with one "
        f"of: {', '.join(_CRISES)}. If it is something else, pass --kind."
    )
