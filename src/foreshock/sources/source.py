"""What every publisher's module provides."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from foreshock.tables import Tables

if TYPE_CHECKING:
    from foreshock.sources.download import Downloader


@dataclass(frozen=True)
class Dataset:
    """What a source gave, by table name."""

    tables: Tables
    vintage: str
    unmatched: tuple[str, ...] = ()
    """Names and codes that are neither an economy nor a known aggregate."""
    notes: tuple[str, ...] = ()
    """What was asked for and not given, such as a series that the publisher has retired."""


@dataclass(frozen=True)
class Source:
    name: str
    title: str
    licence: str
    lag: str
    """The usual delay from a period's end to its publication, in words."""
    wire_format: Literal["recorded", "documented", "inferred"]
    """Whether the reader was checked against a recorded reply or a publisher's own file."""
    fetch: Callable[["Downloader"], Dataset] | None
    """None where the publisher has no stable address."""
    read_file: Callable[[Path], Dataset | None] | None = None
    """Reads a file downloaded by hand; gives None, quickly, if it is not in this layout."""
    max_age: timedelta = field(default=timedelta(days=7))
    opt_in: bool = False
    """Large, or under non-commercial terms, so fetched only when named."""
