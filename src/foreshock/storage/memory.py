"""A workspace that is never written to disk."""

import os
from collections.abc import Collection, Mapping
from copy import copy
from pathlib import Path
from typing import Self
from uuid import uuid4

import polars as pl

from foreshock.errors import InputError
from foreshock.storage.workspace import Changes, Workspace, unpacked


class MemoryWorkspace(Workspace):
    """Give it as `workspace` to backtest a data frame, and variants of its study, with no files.

    Reports work as usual. It has no site, downloads, SQL or rounds, and ends with the process.

    Examples
    --------
    >>> from foreshock import MemoryWorkspace
    >>> MemoryWorkspace()
    <MemoryWorkspace: no studies>
    """

    def __init__(self) -> None:
        # Nothing can be made below this path, so the cache too stays empty.
        self.root = self.raw = self.site = self._store = Path(os.devnull)
        self._parts = {}
        self._frames: dict[str, pl.DataFrame] = {}

    def reopened(self) -> Self:
        return copy(self)

    def verified_files(self, table: str, owner: str | None = None) -> list[Path]:
        raise InputError("This needs a workspace on disk. Give `workspace` a folder.")

    def held_by(self, owner: str) -> Mapping[str, pl.DataFrame]:
        return {name: self.read(name, owner) for name in self.table_names(owner)}

    def is_intact(self, owner: str) -> bool:
        return True

    def scan(
        self, table: str, owner: str | None = None, *, empty: pl.Schema | None = None
    ) -> pl.LazyFrame:
        parts = [self._frames[file.name].lazy() for file in self.files(table, owner)]
        return self._joined(parts, table, owner, empty)

    def commit(self, changes: Changes, *, merge: bool = False, new: Collection[str] = ()) -> None:
        parts, frames = dict(self._parts), dict(self._frames)
        for owner, tables in changes.items():
            names = {table: uuid4().hex for table in tables}
            for table, part in tables.items():
                frames[names[table]] = unpacked(part).cast({pl.Enum: pl.String}).collect()
            parts[owner] = (parts.get(owner, {}) if merge else {}) | names
        self._parts = {owner: tables for owner, tables in parts.items() if tables}
        self._frames = {name: frames[name] for tables in parts.values() for name in tables.values()}

    def __repr__(self) -> str:
        return f"<MemoryWorkspace: {self._studies_held()}>"
