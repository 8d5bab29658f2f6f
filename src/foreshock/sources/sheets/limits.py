"""The largest table that is read."""

from foreshock.errors import InputError

MAX_FILE_BYTES = 500_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 100_000_000


def check_file_size(origin: str, size: int) -> None:
    _within(origin, size, MAX_FILE_BYTES, "bytes")


def check_shape(origin: str, rows: int, columns: int) -> None:
    _within(origin, rows, MAX_ROWS, "rows")
    _within(origin, columns, MAX_COLUMNS, "columns")
    _within(origin, rows * columns, MAX_CELLS, "cells")


def _within(origin: str, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(f"{origin} has more than the limit of {limit:,} {what}. Split it up.")
