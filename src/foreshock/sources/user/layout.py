"""From a long or wide table to one row for each economy, label and period."""

from collections.abc import Callable

import polars as pl

from foreshock import countries
from foreshock.errors import InputError
from foreshock.sources.sheets import Table, snake_case
from foreshock.sources.user import timing, units
from foreshock.sources.user.request import Report, Request, leave_out, some

Reader = Callable[[str], pl.Series]

LABEL_COLUMNS = (
    *("indicator_code", "series_code", "indicator", "series", "variable", "indicator_name"),
    "series_name",
)
_VALUE_COLUMNS = ("value", "obs_value")
_IDENTIFIERS = {
    *units.UNIT_COLUMNS,
    *("", "id", "row", "index", "objectid", "unnamed_0", "code", "ccode", "gwn", "cown"),
    *("year", "quarter", "month", "day", "date", "note", "notes", "column_1"),
}


def number_columns(table: Table, *taken: str | None) -> list[str]:
    """The columns that hold measurements, and not codes, dates or text."""
    return [
        name
        for name in table.columns
        if name not in taken and snake_case(name) not in _IDENTIFIERS and table.is_numeric(name)
    ]


def to_long(table: Table, request: Request, report: Report, read: Reader) -> pl.DataFrame:
    """Columns row, unit, label, period, frequency and value, without the missing values."""
    unit = units.unit_column(table, request)
    label = table.find(request.indicator) if request.indicator else table.find(*LABEL_COLUMNS)
    headings = [] if request.time else timing.period_headings(table)
    time = None if headings else timing.time_column(table, request)
    taken = (
        *(unit, label, time, timing.part_column(table, time)),
        timing.available_column(table, request),
    )
    chosen = [table.column(name) for name in request.columns]
    if label and not headings and not chosen and (value := table.find(*_VALUE_COLUMNS)):
        chosen = [value]
    values = list(dict.fromkeys(chosen)) or headings or number_columns(table, *taken)
    if not values:
        raise InputError(
            f"{table.origin} has no column of numbers. Name it with --column. {table.listing()}"
        )
    if unused := [name for name in table.columns if name not in {*taken, *values}]:
        leave_out(report, f"columns {some(unused)}")

    rows = pl.select(row=pl.int_range(table.cells.height))
    across = pl.DataFrame({"column": values})
    if headings:
        report["layout"] = "wide, with periods across"
        across = across.hstack(timing.given_periods(values, table, f"{table.origin}, column names"))
    else:
        rows = rows.hstack(timing.row_periods(table, time, request, report))
    if unit is None and not request.unit and (request.imf_codes or _are_economies(values)):
        report["layout"] = "wide, with economies across"
        found = units.heading_units(table, values, request, report)
        across = across.with_columns(unit=pl.Series(map(found.get, values), dtype=pl.String))
    else:
        rows = rows.with_columns(unit=units.row_units(table, unit, request, report))
    if across.width == 1 and (len(values) > 1 or not (label or request.indicator)):
        if named_by := label or request.indicator:
            raise InputError(
                f"{table.origin} names its series by {named_by!r} but has several columns of "
                f"numbers: {some(values)}. Choose one with --column."
            )
        report["layout"] = "one column for each series"
        across = across.with_columns(label="column")
    elif label:
        report.setdefault("layout", "long")
        report["series from"] = f"column {label!r}"
        table.refuse(table.text(label).is_null(), label, "names no series. Fill it.")
        rows = rows.with_columns(label=table.text(label))
    else:
        report.setdefault("layout", "long")
        rows = rows.with_columns(label=pl.lit(request.indicator or "value"))

    parts = (
        rows.with_columns(value=read(column)).drop_nulls("value").join(heading, how="cross")
        for column, heading in zip(values, across.iter_slices(1), strict=True)
    )
    long = timing.settled(pl.concat(parts), table, request, by="label")
    return long.drop("column")


def _are_economies(columns: list[str]) -> bool:
    """One short name is not enough: NPL is more often bad loans than Nepal."""
    known = [name for name in columns if countries.resolve(name)]
    return 2 * len(known) > len(columns) and (len(known) > 1 or len(known[0]) > 3)
