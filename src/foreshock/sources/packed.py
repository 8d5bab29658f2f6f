"""Opening zip and gzip files within a limit on their unpacked size."""

import gzip
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from foreshock.errors import SourceError

MAX_UNPACKED_BYTES = 1_000_000_000


def check_unpacked_size(file: Path) -> None:
    """Refuse a zip, or a workbook, whose members add up to more than the limit."""
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            _check(sum(member.file_size for member in archive.infolist()))


def member_names(file: Path, pattern: str = "") -> list[str]:
    """The members of a zip in whose path the regular expression is found, in any case."""
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
    return [name for name in names if re.search(pattern, name, re.IGNORECASE)]


@contextmanager
def open_member(file: Path, pattern: str) -> Iterator[IO[bytes]]:
    """The first such member."""
    check_unpacked_size(file)
    names = member_names(file, pattern)
    if not names:
        raise SourceError(f"The archive has no member like {pattern}.")
    with zipfile.ZipFile(file) as archive, archive.open(names[0]) as stream:
        yield stream


def read_member(file: Path, pattern: str) -> bytes:
    with open_member(file, pattern) as stream:
        return stream.read()


@contextmanager
def open_unpacked(file: Path, member: str) -> Iterator[IO[bytes]]:
    """A file that may be plain, gzipped, or a member of a zip."""
    with file.open("rb") as plain:
        magic = plain.read(2)
        plain.seek(0)
        if magic == b"PK":
            with open_member(file, member) as stream:
                yield stream
        elif magic == b"\x1f\x8b":
            with gzip.open(plain) as unzipped:
                yield cast(IO[bytes], unzipped)
        else:
            yield plain


def read_unpacked(file: Path, member: str = r"\.csv$") -> bytes:
    with open_unpacked(file, member) as stream:
        # A gzip file does not state its size reliably, so measure it before holding any of it.
        size = 0
        while chunk := stream.read(1 << 24):
            _check(size := size + len(chunk))
        stream.seek(0)
        return stream.read(size)


def _check(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise SourceError(f"The file unpacks to over the limit of {MAX_UNPACKED_BYTES:,} bytes.")
