"""Finding the table in a sheet that also holds a title, empty rows and footnotes."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from foreshock.errors import InputError
from foreshock.sources.sheets.table import Table

Row = tuple[str | None, ...]

TRIMMED = pl.all().cast(pl.String).str.strip_chars().replace("", None)
HEADER_ROWS = 200
"""How far down known headings are looked for."""

_SEARCHED_ROWS = 60
_REMARK = re.compile(
    r"(sources?|notes?|footnotes?)\s*:|(grand )?total$|[*#†©]|```|sep=|\d/ |\(\d\) |.*:$"
    r"|data from database|last updated",
    re.IGNORECASE,
)


def find_table(origin: str, grid: pl.DataFrame, lines: pl.Series, row_word: str) -> Table:
    """`grid` holds every cell as text, and `lines` each row's number in the file."""
    grid = grid.select(TRIMMED)
    grid = grid.select(column for column in grid if column.null_count() < grid.height)
    if grid.is_empty():
        raise InputError(f"{origin} is empty.")
    used = grid.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    grid, lines = grid.filter(used), lines.filter(used)
    top = _header_index(grid.head(_SEARCHED_ROWS).rows())
    bottom = grid.height
    while bottom > top + 1 and _is_footnote(grid.row(bottom - 1)):
        bottom -= 1
    header, body, body_lines = grid.row(top), grid[top + 1 : bottom], lines[top + 1 : bottom]
    kept = [i for i, name in enumerate(header) if name or body[:, i].count()]
    names = [header[i] or f"column {i + 1}" for i in kept]
    table = Table(origin, names, body[:, kept], body_lines, row_word)
    if row_word == "line" and kept and header[kept[-1]] is None:
        table.refuse(
            table.cells[:, -1].is_not_null(),
            table.columns[-1],
            "has no column name above it. Name the column, or put quotes around values that "
            "hold the separator.",
        )
    if top:
        table.left_out.append(f"what stands above the column names in {row_word} {lines[top]}")
    if bottom < grid.height:
        table.left_out.append(f"notes or totals from {row_word} {lines[bottom]} on")
    return table


def header_number(rows: Iterable[Row], headings: Sequence[str]) -> int | None:
    """The first row that has all these headings."""
    return next((number for number, row in enumerate(rows) if set(headings) <= set(row)), None)


def named_columns(header: Row) -> list[pl.Expr]:
    """The first column under each heading, named by it."""
    return [pl.nth(header.index(name)).alias(name) for name in dict.fromkeys(header) if name]


def _header_index(rows: list[Row]) -> int:
    """The first row that is as full as a full row of data. A matrix's corner may be blank."""
    filled = [_filled(row) for row in rows]
    full = sorted(filled)[len(filled) * 3 // 4]
    for index, row in enumerate(rows):
        corner = row[0] is None and filled[index] > 1
        if filled[index] + corner >= full and not _is_remark_above(row):
            # Data can spill past its header, as when decimal commas are not quoted.
            above = rows[index - 1][: filled[index - 1]]
            spilled = index and _has_number(row) and 2 * len(above) > full and all(above)
            return index - 1 if spilled and not _has_number(above) else index
    return 0


def _is_remark_above(row: Row) -> bool:
    return _filled(row) <= 2 and bool(_REMARK.match(row[0] or ""))


def _is_footnote(row: Row) -> bool:
    first = row[0] or ""
    return bool(_REMARK.match(first)) or (len(row) > _filled(row) == 1 and first.count(" ") > 2)


def _filled(row: Row) -> int:
    return len(row) - row.count(None)


def _has_number(row: Row) -> bool:
    return any(re.fullmatch(r"-?[\d.]+", cell or "") for cell in row)
