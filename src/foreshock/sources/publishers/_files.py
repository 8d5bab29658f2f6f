"""Recognising and opening publishers' files."""

import html
import logging
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urljoin

import fastexcel
import polars as pl

from foreshock.errors import InputError, SourceError
from foreshock.sources.download import Downloader
from foreshock.sources.packed import check_unpacked_size, member_names, open_unpacked
from foreshock.sources.source import Dataset

# Publishers' workbooks are a few megabytes; a much larger one is not opened just to look.
LARGEST_WORKBOOK_BYTES = 20_000_000
_UNREADABLE = (
    SourceError,
    OSError,
    EOFError,
    ValueError,
    LookupError,
    zlib.error,
    zipfile.BadZipFile,
    fastexcel.FastExcelError,
    pl.exceptions.PolarsError,
)

# It would warn of every empty column.
logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)

Reader = Callable[[Path], Dataset | None]


def by_hand(recognise: Callable[[Path], object], read: Reader) -> Reader:
    """A `Source.read_file`: None for another layout, a clear error for a damaged file."""

    def read_file(file: Path) -> Dataset | None:
        try:
            if not recognise(file):
                return None
        except _UNREADABLE:
            return None
        try:
            return read(file)
        except _UNREADABLE as error:
            cause = str(error).partition("\n")[0][:150].rstrip(".")
            raise InputError(
                f"{file.name} has a publisher's layout but cannot be read: {cause}. "
                "Download it again and add it unchanged."
            ) from error

    return read_file


def from_workbook(
    url: str, read: Callable[[Path], Dataset], *sheets: str, columns: tuple[str, ...] = ()
) -> tuple[Callable[[Downloader], Dataset], Reader]:
    """`fetch` and `read_file` for a source that is one workbook at a fixed address."""
    recognise = has_sheets(*sheets, columns=columns)
    return lambda downloader: downloader.get(url, read=read), by_hand(recognise, read)


def linked_urls(downloader: Downloader, page: str, file_name: str, known: str) -> list[str]:
    """For a file that moves with each edition: where its page links to, then where it last was."""

    def read(file: Path) -> str:
        link = re.search(rf'href="([^"]*{file_name})"', file.read_text(encoding="latin-1"))
        if link is None:
            raise SourceError("It has no link to the data.")
        return urljoin(page, html.unescape(link[1]))

    try:
        return list(dict.fromkeys([downloader.get(page, read=read), known]))
    except SourceError:
        return [known]


def has_member(pattern: str) -> Callable[[Path], object]:
    return lambda file: member_names(file, pattern)


def opening(file: Path, member: str = r"\.csv$") -> bytes:
    """The first few thousand bytes of a text file, once unpacked."""
    with open_unpacked(file, member) as stream:
        return stream.read(4096)


def workbook(content: Path | bytes) -> fastexcel.ExcelReader:
    # Given bytes, the reader goes by content: some ".xls" addresses serve xlsx.
    return fastexcel.read_excel(content if isinstance(content, bytes) else content.read_bytes())


def has_sheets(*names: str, columns: tuple[str, ...] = ()) -> Callable[[Path], bool]:
    """A test for a workbook with these sheets, the first of which has these columns."""

    def recognise(file: Path) -> bool:
        if file.stat().st_size > LARGEST_WORKBOOK_BYTES:
            return False
        check_unpacked_size(file)
        book = workbook(file)
        if not set(names) <= set(book.sheet_names):
            return False
        return not columns or set(columns) <= set(table(book, names[0]).columns)

    return recognise


def table(book: fastexcel.ExcelReader, sheet: str | int) -> pl.DataFrame:
    """A sheet whose first row is its header. Dates come as dates."""
    frame = book.load_sheet(sheet, schema_sample_rows=None).to_polars()
    return frame.rename(str.strip).with_columns(pl.selectors.datetime().dt.date())


def grid(book: fastexcel.ExcelReader, sheet: str | int) -> pl.DataFrame:
    """Every cell of a sheet as trimmed text, for sheets with titles or several header rows."""
    cells = book.load_sheet(sheet, header_row=None, dtypes="string").to_polars()
    return cells.select(pl.all().str.strip_chars())


def row_starting(cells: pl.DataFrame, column: int, pattern: str) -> int:
    """The first row whose cell in this column starts with the regular expression."""
    found = cells.to_series(column).str.contains(f"^{pattern}").arg_true()
    if found.is_empty():
        raise SourceError(f"It has no row that starts with {pattern}.")
    return int(found[0])
