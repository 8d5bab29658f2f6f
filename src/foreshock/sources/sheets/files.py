"""From a file or a data frame to a Table, within stated limits."""

import csv
import gzip
import io
import math
import os
import re
import struct
import zipfile
import zlib
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import charset_normalizer
import fastexcel
import polars as pl

from foreshock.errors import InputError
from foreshock.periods import DateOrder
from foreshock.sources.sheets.grid import find_table
from foreshock.sources.sheets.table import Table

if TYPE_CHECKING:
    import pandas as pd

Readable: TypeAlias = "str | os.PathLike[str] | pl.DataFrame | pd.DataFrame"

MAX_FILE_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 100_000_000

_SEPARATORS = "\t;|,"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_DAMAGED = (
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
        except _DAMAGED as error:
            cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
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
    _within(path.name, path.stat().st_size, MAX_FILE_BYTES, "bytes")
    return path


def _read_file(path: Path, sheet: str | None) -> Table:
    name = path.name
    content = path.read_bytes()
    if content.startswith(b"\x1f\x8b"):
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_UNPACKED_BYTES + 1)
        _within(name, len(content), MAX_UNPACKED_BYTES, "bytes when unpacked")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook(name, content, sheet)
    if content.startswith(b"PAR1"):
        scan = pl.scan_parquet(io.BytesIO(content))
        _within_shape(name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return _typed(name, scan.collect())
    if ".dta" in map(str.lower, path.suffixes):
        import pandas as pd

        return _typed(name, pd.read_stata(io.BytesIO(content)))
    return _delimited(name, content)


def _typed(origin: str, frame: "pl.DataFrame | pd.DataFrame") -> Table:
    if not isinstance(frame, pl.DataFrame):
        frame = _from_pandas(frame)
    _within_shape(origin, *frame.shape)
    flat = [name for name, kind in frame.schema.items() if not kind.is_nested()]
    cells = frame.select(frame[name] for name in flat).drop(pl.selectors.binary())
    cells = cells.with_columns(pl.selectors.datetime().dt.date())
    rows = pl.int_range(1, cells.height + 1, eager=True)
    return Table(origin, cells.columns, cells, rows, row_word="row")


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


def _workbook(origin: str, content: bytes, sheet: str | None) -> Table:
    if content.startswith(b"PK"):
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
        _within(origin, size, MAX_UNPACKED_BYTES, "bytes when unpacked")
    book = fastexcel.read_excel(content)
    names = book.sheet_names
    if sheet is not None:
        names = [name for name in names if name.casefold() == sheet.casefold()]
    elif len(names) > 1:
        sheets = (book.load_sheet(name, header_row=None, n_rows=1) for name in names)
        names = [each.name for each in sheets if each.width > 1 and each.visible == "visible"]
    if len(names) != 1:
        raise InputError(
            f"{origin} has the sheets {', '.join(book.sheet_names)}. Choose one with --sheet."
        )
    as_text = book.load_sheet(names[0], header_row=None, skip_rows=0, dtypes="string")
    _within_shape(origin, as_text.height, as_text.width)
    as_numbers = book.load_sheet(names[0], header_row=None, skip_rows=0, dtypes="float")
    # Numbers read as text are rounded to nine decimals, so those that lost digits are put back.
    grid = pl.DataFrame(
        exact.cast(pl.String)
        .zip_with((text.cast(pl.Float64, strict=False) != exact).fill_null(False), text)
        .alias(text.name)
        for text, exact in zip(as_text.to_polars(), as_numbers.to_polars(), strict=True)
    )
    return find_table(origin, grid, pl.int_range(1, grid.height + 1, eager=True), "row")


def _delimited(origin: str, content: bytes) -> Table:
    possible = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    # On a short table, scores can favour Windows-1252 over valid UTF-8, so the order is fixed.
    decoded = min(possible, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if decoded is None:
        raise InputError(f"{origin} is not text in a known encoding. Save it as CSV in UTF-8.")
    text = str(decoded).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    if text.lstrip()[:1] in ("<", "{", "["):
        raise InputError(f"{origin} holds a web page, XML or JSON. Save the table as CSV.")
    separator, width = _dialect(text[: csv.field_size_limit()])
    _within_shape(origin, text.count("\n"), width)
    # One spare column catches rows that are longer than any in the sample.
    names = separator.join(f"c{index}" for index in range(width + 1))
    text = re.sub(f'{re.escape(separator)} +"', f'{separator}"', text)
    grid = pl.read_csv(
        f"{names}\n{text}".encode(),
        separator=separator,
        infer_schema=False,
        truncate_ragged_lines=True,
    )
    spanned = 1 + pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
    lines = grid.select(spanned.cum_sum() - spanned + 1).to_series()
    table = find_table(origin, grid, lines, "line")
    table.point_is_usual = separator == ","
    return table


def _dialect(sample: str) -> tuple[str, int]:
    """The separator that splits most lines alike, and the longest row that it gives.

    csv.Sniffer is misled by titles and by decimal commas.
    """
    sample_lines = list(islice(io.StringIO(sample), 200))
    widths = {
        separator: [
            len(row) for row in csv.reader(sample_lines, delimiter=separator, skipinitialspace=True)
        ]
        for separator in _SEPARATORS
    }

    def lines_alike(separator: str) -> int:
        return max(Counter(n for n in widths[separator] if n > 1).values(), default=0)

    best = max(_SEPARATORS, key=lines_alike)
    return best, max(widths[best], default=1)


def _within_shape(origin: str, rows: int, columns: int) -> None:
    _within(origin, rows, MAX_ROWS, "rows")
    _within(origin, columns, MAX_COLUMNS, "columns")
    _within(origin, rows * columns, MAX_CELLS, "cells")


def _within(origin: str, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(f"{origin} has more than the limit of {limit:,} {what}. Split it up.")
