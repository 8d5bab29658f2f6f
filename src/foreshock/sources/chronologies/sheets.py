"""Finding a table in a publisher's workbook."""

import zipfile
from collections.abc import Callable
from pathlib import Path

import fastexcel
import polars as pl

from foreshock.errors import SourceError
from foreshock.sources.packed import check_unpacked_size
from foreshock.sources.source import Dataset

HEADER_ROWS = 200
LARGEST_WORKBOOK = 20_000_000
"""Bytes; ten times the largest of these publishers' files."""

Workbook = fastexcel.ExcelReader
Reader = Callable[[Path], Dataset | None]


def reader(read: Callable[[Workbook], Dataset | None]) -> Reader:
    """Lets `read` be offered any file: a workbook, a zip that holds one, or something else."""

    def read_file(file: Path) -> Dataset | None:
        book = _open(file)
        try:
            return None if book is None else read(book)
        except (pl.exceptions.PolarsError, fastexcel.FastExcelError) as error:
            cause = str(error).splitlines()[0]
            raise SourceError(
                f"{file.name} departs from its publisher's layout ({cause}). Use an unedited copy."
            ) from error

    return read_file


def insisting(read_file: Reader) -> Callable[[Path], Dataset]:
    """For a download, another layout is an error."""

    def read(file: Path) -> Dataset:
        if (dataset := read_file(file)) is None:
            raise SourceError("The reply is not the publisher's workbook.")
        return dataset

    return read


def cells(book: Workbook, sheet: str, rows: int | None = None) -> pl.DataFrame:
    """A sheet as trimmed text, with blank cells null."""
    frame = book.load_sheet(sheet, header_row=None, n_rows=rows, dtypes="string").to_polars()
    return frame.select(pl.all().cast(pl.String).str.strip_chars().replace("", None))


def table(book: Workbook, *headings: str, sheet: str | None = None) -> pl.DataFrame | None:
    """The rows under the first header that has all these headings; None if there is none."""
    for name in book.sheet_names:
        if sheet not in (None, name):
            continue
        for number, row in enumerate(cells(book, name, HEADER_ROWS).iter_rows()):
            if set(headings) <= set(row):
                body = cells(book, name).slice(number + 1)
                return body.select(
                    pl.nth(row.index(heading)).alias(heading)
                    for heading in dict.fromkeys(row)
                    if heading
                )
    return None


def starting(prefix: str) -> pl.Expr:
    """The column whose long heading starts with these words."""
    return pl.col(f"^{prefix}(?s:.*)$")


def day(text: pl.Expr) -> pl.Expr:
    return text.str.head(10).str.to_date("%Y-%m-%d", strict=False)


def _open(file: Path) -> Workbook | None:
    if file.stat().st_size > LARGEST_WORKBOOK:
        return None
    try:
        check_unpacked_size(file)
        with zipfile.ZipFile(file) as archive:
            inner = [
                member
                for member in archive.infolist()
                if member.filename.lower().endswith(".xlsx")
                and not member.filename.startswith(("__MACOSX", "xl/"))
                and member.file_size <= LARGEST_WORKBOOK
            ]
            return fastexcel.read_excel(archive.read(inner[0]) if inner else file.read_bytes())
    except (zipfile.BadZipFile, fastexcel.FastExcelError):
        return None
