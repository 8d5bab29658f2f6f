"""Opening a publisher's file. One that is not in the layout asked for raises OtherLayoutError."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from foreshock.errors import InputError, OtherLayoutError, SourceError, first_line
from foreshock.sources.packed import open_unpacked, read_unpacked
from foreshock.sources.sheets.delimited import decode, dialect, scan_cells
from foreshock.sources.sheets.files import DAMAGED
from foreshock.sources.sheets.grid import HEADER_ROWS, TRIMMED, header_number, named_columns
from foreshock.sources.sheets.workbook import Workbook, no_table

LARGEST_WORKBOOK_BYTES = 20_000_000
"""Publishers' workbooks are a few megabytes; a much larger one is not opened just to look."""
OPENING_BYTES = 65_536

_WORKBOOK_IN_A_ZIP = r"^(?!xl/).*\.xlsx$"


def open_workbook(file: Path, *sheets: str) -> Workbook:
    """A workbook, perhaps zipped, that has these sheets."""
    with _looking():
        with open_unpacked(file, _WORKBOOK_IN_A_ZIP) as stream:
            content = stream.read(LARGEST_WORKBOOK_BYTES + 1)
        if len(content) > LARGEST_WORKBOOK_BYTES:
            raise OtherLayoutError(f"It has more than {LARGEST_WORKBOOK_BYTES:,} bytes.")
        book = Workbook(content)
    if absent := [sheet for sheet in sheets if sheet not in book.sheet_names]:
        raise OtherLayoutError(f"It has no sheet {absent[0]}.")
    return book


def csv_text(file: Path, *words: str, member: str = r"\.csv$") -> str:
    """The text of a file, perhaps packed, that has these words near its top, in any case."""
    with _looking(), open_unpacked(file, member) as stream:
        opening = decode(stream.read(OPENING_BYTES)).lower()
    if absent := [word for word in words if word.lower() not in opening]:
        raise OtherLayoutError(f"It has no heading {absent[0]}.")
    return decode(read_unpacked(file, member))


def csv_table(
    text: str, *headings: str, rename: Callable[[str], str] = str, quoted: bool = True
) -> pl.LazyFrame:
    """The rows under the first one that, once renamed, has these headings."""
    with _looking():
        cells = scan_cells(text, *dialect(text), quoted=quoted)
        # Unless quoted, a cell still has its quotation marks.
        cells = cells.select(pl.all().str.strip_chars('"')).select(TRIMMED)
        top = cells.head(HEADER_ROWS).collect().rows()
    top = [tuple(cell and rename(cell) for cell in row) for row in top]
    if (header := header_number(top, headings)) is None:
        raise no_table(headings)
    return cells.slice(header + 1).select(named_columns(top[header]))


def row_starting(cells: pl.DataFrame, column: int, pattern: str) -> int:
    """The first row whose cell in this column starts with the regular expression."""
    found = cells.to_series(column).str.contains(f"^{pattern}").arg_true()
    if found.is_empty():
        raise SourceError(f"It has no row that starts with {pattern}.")
    return int(found[0])


def starting(prefix: str) -> pl.Expr:
    """The column whose long heading starts with these words."""
    return pl.col(f"^{prefix}(?s:.*)$")


def day(text: pl.Expr) -> pl.Expr:
    """The date in a cell of a workbook's text."""
    return text.str.head(10).str.to_date("%Y-%m-%d", strict=False)


@contextmanager
def _looking() -> Iterator[None]:
    """Until its headings have been seen, a file that cannot be read is simply not this one."""
    try:
        yield
    except InputError:
        raise
    except DAMAGED as error:
        raise OtherLayoutError(first_line(error)) from error
