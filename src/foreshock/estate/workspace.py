"""A folder of immutable Parquet files, and one manifest that says which are current.

Every table is the union of parts, and each part has an owner such as ``source/wdi`` or
``study/debt``. A commit replaces all that its owners hold by swapping the manifest, so a reader
sees either the old release or the new one.
"""

import hashlib
import io
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import polars as pl
from filelock import FileLock

from foreshock.atomic import write_atomically
from foreshock.errors import MissingDataError, WorkspaceError
from foreshock.tables import Tables

FORMAT = 1
DEFAULT_FOLDER = "foreshock-workspace"
ROWS_PER_GROUP = 50_000

Parts = dict[str, dict[str, str]]


class Workspace:
    """One release of a workspace: the one current when it was opened or last committed to."""

    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        self.root = Path(root or os.environ.get("FORESHOCK_WORKSPACE") or DEFAULT_FOLDER).resolve()
        self.raw = self.root / "raw"
        self.site = self.root / "site"
        self._store = self.root / "tables"
        self._manifest = self.root / "manifest.json"
        self._parts = self._read_manifest()

    @classmethod
    def of(cls, place: "Self | str | os.PathLike[str] | None") -> Self:
        return place if isinstance(place, cls) else cls(place)  # type: ignore[arg-type]

    def owners(self, prefix: str = "") -> list[str]:
        return sorted(owner for owner in self._parts if owner.startswith(prefix))

    def table_names(self) -> list[str]:
        return sorted({table for tables in self._parts.values() for table in tables})

    def files(self, table: str, owner: str | None = None) -> list[Path]:
        """The parts of a table. Each is named by its content, so names serve as cache keys."""
        owners = self.owners() if owner is None else [owner]
        names = (self._parts.get(each, {}).get(table) for each in owners)
        return [self._store / Path(name).name for name in names if name]

    def scan(
        self, table: str, owner: str | None = None, *, empty: pl.Schema | None = None
    ) -> pl.LazyFrame:
        """A table, or one owner's part of it. If absent it is an error, unless `empty` is given."""
        if files := self.files(table, owner):
            parts = [pl.scan_parquet(file, glob=False) for file in files]
            return pl.concat(parts, how="diagonal_relaxed")
        if empty is not None:
            return pl.LazyFrame(schema=empty)
        whose = f" for {owner}" if owner else ""
        raise MissingDataError(
            f"The workspace {self.root} has no {table} table{whose}. Run `foreshock run` first."
        )

    def read(
        self, table: str, owner: str | None = None, *, empty: pl.Schema | None = None
    ) -> pl.DataFrame:
        return self.scan(table, owner, empty=empty).collect()

    def commit(self, changes: Mapping[str, Tables], *, merge: bool = False) -> None:
        """Replace each owner's tables, all or nothing. An owner given no tables is removed.

        With `merge`, an owner keeps those of its tables that are not named.
        """
        try:
            self._store.mkdir(parents=True, exist_ok=True)
            with FileLock(self.root / "commit.lock"):
                before = self._read_manifest()
                after = dict(before)
                for owner, tables in changes.items():
                    kept = before.get(owner, {}) if merge else {}
                    after[owner] = kept | {name: self._save(part) for name, part in tables.items()}
                after = {owner: tables for owner, tables in after.items() if tables}
                manifest = json.dumps({"format": FORMAT, "parts": after}, indent=1, sort_keys=True)
                write_atomically(self._manifest, manifest.encode())
                self._parts = after
                self._sweep(before, after)
        except OSError as error:
            raise WorkspaceError(
                f"Could not write to the workspace {self.root}: {error}. Its tables are unchanged."
            ) from error

    def _save(self, part: pl.DataFrame) -> str:
        buffer = io.BytesIO()
        part.rechunk().write_parquet(buffer, row_group_size=ROWS_PER_GROUP)
        content = buffer.getvalue()
        file = self._store / f"{hashlib.sha256(content).hexdigest()[:24]}.parquet"
        if not file.exists():
            write_atomically(file, content)
        return file.name

    def _sweep(self, before: Parts, after: Parts) -> None:
        """Delete files that have been out of use for a day; other readers may hold the rest."""
        old, new = ({f for ts in parts.values() for f in ts.values()} for parts in (before, after))
        day_ago = self._manifest.stat().st_mtime - 24 * 3600
        for file in self._store.iterdir():
            if file.name in new:
                continue
            if file.name in old:
                file.touch()
            elif file.stat().st_mtime < day_ago:
                file.unlink()

    def _read_manifest(self) -> Parts:
        if not self._manifest.exists():
            return {}
        try:
            manifest = json.loads(self._manifest.read_bytes())
            version = int(manifest["format"])
            if version > FORMAT:
                raise WorkspaceError(
                    f"The workspace {self.root} has format {version}, and this release reads up "
                    f"to {FORMAT}. Upgrade Foreshock to open it."
                )
            return dict(manifest["parts"])
        except (ValueError, KeyError, TypeError) as error:
            raise WorkspaceError(f"{self._manifest} is not a Foreshock manifest.") from error


Place = Workspace | str | os.PathLike[str] | None
"""A workspace or its folder. None means FORESHOCK_WORKSPACE, or else the default folder."""
