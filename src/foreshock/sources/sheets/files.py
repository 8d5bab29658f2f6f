"""From a file or a data frame to a Table, within stated limits."""

import csv
import io
import os
import struct
import zipfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import fastexcel
import polars as pl

from foreshock.errors import InputError, first_line
from foreshock.periods import DateOrder
from foreshock.sources.packed import read_unpacked
from foreshock.sources.sheets.delimited import decode, dialect, scan_cells
from foreshock.sources.sheets.grid import find_table
from foreshock.sources.sheets.limits import check_file_size, check_shape
from foreshock.sources.sheets.table import Table
from foreshock.sources.sheets.workbook import WORKBOOK_MARKS, Workbook

if TYPE_CHECKING:
    import pandas as pd

Readable: TypeAlias = "str | os.PathLike[str] | pl.DataFrame | pd.DataFrame"

DAMAGED = (
    OSError,
    EOFError,
    ValueError,
    csv.Error,
    struct.error,
    zlib.error,
    zipfile.BadZipFile,
    fastexcel.FastExcelError,
    pl.exceptions.PolarsError,
)


def read_table(
    source: Readable,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    dates: DateOrder | None = None,
) -> Table:
    """Read a table. `decimal` ("." or ",") and `dates` settle what the content leaves open."""
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be '.' or ',', not {decimal!r}.")
    if dates not in (None, "dmy", "mdy"):
        raise InputError(f"--dates must be dmy or mdy, not {dates!r}.")
    if isinstance(source, str | os.PathLike):
        path = checked_path(source)
        try:
            table = _read_file(path, sheet)
        except InputError:
            raise
        except DAMAGED as error:
            cause = getattr(error, "strerror", None) or first_line(error)
            raise InputError(
                f"Could not read {path}: {cause}. It must be a whole CSV (with its quotation "
                "marks in pairs), Excel, Parquet or Stata file."
            ) from error
    else:
        table = _typed("The data frame", source)
    if table.cells.is_empty():
        raise InputError(f"{table.origin} has column names but no rows of data.")
    table.decimal, table.dates = decimal, dates
    return table


def checked_path(file: str | os.PathLike[str]) -> Path:
    path = Path(file)
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an impossible name)
        raise InputError(f"There is no file {path}. Check its name and folder.")
    check_file_size(path.name, path.stat().st_size)
    return path


def _read_file(path: Path, sheet: str | None) -> Table:
    name, content = path.name, read_unpacked(path)
    if content.startswith(WORKBOOK_MARKS):
        return _sheet(name, Workbook(content), sheet)
    if content.startswith(b"PAR1"):
        scan = pl.scan_parquet(io.BytesIO(content))
        check_shape(name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return _typed(name, scan.collect())
    if ".dta" in map(str.lower, path.suffixes):
        import pandas as pd

        return _typed(name, pd.read_stata(io.BytesIO(content)))
    try:
        return _delimited(name, decode(content, errors="strict"))
    except UnicodeDecodeError:
        raise InputError(f"{name} is not in a known encoding. Save it as CSV in UTF-8.") from None


def _typed(origin: str, frame: "pl.DataFrame | pd.DataFrame") -> Table:
    if not isinstance(frame, pl.DataFrame):
        frame = _from_pandas(frame)
    check_shape(origin, *frame.shape)
    flat = [name for name, kind in frame.schema.items() if not kind.is_nested()]
    cells = frame.select(frame[name] for name in flat).drop(pl.selectors.binary())
    return Table.of_frame(origin, cells.with_columns(pl.selectors.datetime().dt.date()))


def _from_pandas(frame: "pd.DataFrame") -> pl.DataFrame:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Pass a file's path or a data frame, not a {type(frame).__name__}.")
    row_numbers = frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index)
    flat = frame.reset_index(drop=row_numbers, allow_duplicates=True).rename(columns=str)
    if flat.columns.has_duplicates:
        raise InputError("The data frame has two columns of the same name. Rename one.")
    loose = [name for name, kind in flat.dtypes.items() if kind.kind == "O"]
    return pl.from_pandas(flat.astype(dict.fromkeys(loose, "string")))


def _sheet(origin: str, book: Workbook, sheet: str | None) -> Table:
    names = book.sheet_names
    if sheet is not None:
        names = [name for name in names if name.casefold() == sheet.casefold()]
    elif len(names) > 1:
        names = book.sheets_with_tables()
    if len(names) != 1:
        raise InputError(
            f"{origin} has the sheets {', '.join(book.sheet_names)}. Choose one with --sheet."
        )
    grid = book.exact_cells(names[0])
    return find_table(origin, grid, pl.int_range(1, grid.height + 1, eager=True), "row")


def _delimited(origin: str, text: str) -> Table:
    if text.lstrip()[:1] in ("<", "{", "["):
        raise InputError(f"{origin} holds a web page, XML or JSON. Save the table as CSV.")
    separator, width = dialect(text)
    check_shape(origin, text.count("\n"), width)
    grid = scan_cells(text, separator, width).collect()
    spanned = 1 + pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
    lines = grid.select(spanned.cum_sum() - spanned + 1).to_series()
    table = find_table(origin, grid, lines, "line")
    table.point_is_usual = separator == ","
    return table
