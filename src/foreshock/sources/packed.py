"""Opening zip and gzip files within a limit on their unpacked size."""

import gzip
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from foreshock.errors import InputError, OtherLayoutError

MAX_UNPACKED_BYTES = 1_000_000_000
ZIP_MARK, GZIP_MARK = b"PK\x03\x04", b"\x1f\x8b"


def check_unpacked_size(file: Path | IO[bytes]) -> None:
    """Refuse a zip, or a workbook, whose members add up to more than the limit."""
    _check(sum(member.file_size for member in _members(file)))


def member_names(file: Path, pattern: str = "") -> list[str]:
    """The members in whose path the regular expression is found, in any case."""
    names = (each.filename for each in _members(file) if not each.filename.startswith("__MACOSX"))
    return [name for name in names if re.search(pattern, name, re.IGNORECASE)]


def read_member(file: Path, pattern: str) -> bytes:
    """The first such member."""
    if not member_names(file, pattern):
        raise OtherLayoutError(f"It is not a zip with a member like {pattern}.")
    return read_unpacked(file, pattern)


@contextmanager
def open_unpacked(file: Path, member: str | None = None) -> Iterator[IO[bytes]]:
    """The first member like `member` if there is one, or else the file, gunzipped if need be."""
    with file.open("rb") as plain:
        if member and (names := member_names(file, member)):
            check_unpacked_size(file)
            with zipfile.ZipFile(plain) as archive, archive.open(names[0]) as stream:
                yield stream
        elif plain.peek().startswith(GZIP_MARK):
            with gzip.open(plain) as unzipped:
                yield cast(IO[bytes], unzipped)
        else:
            yield plain


def read_unpacked(file: Path, member: str | None = None) -> bytes:
    with open_unpacked(file, member) as stream:
        # A gzip file does not state its size reliably, so measure it before holding any of it.
        if isinstance(stream, gzip.GzipFile):
            _check(stream.seek(MAX_UNPACKED_BYTES + 1))
            stream.rewind()
        return stream.read()


def _members(file: Path | IO[bytes]) -> list[zipfile.ZipInfo]:
    if not zipfile.is_zipfile(file):
        return []
    with zipfile.ZipFile(file) as archive:
        return archive.infolist()


def _check(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"The file unpacks to over the limit of {MAX_UNPACKED_BYTES:,} bytes.")
