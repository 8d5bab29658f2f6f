"""A folder of immutable Parquet files, and one manifest that says which are current.

Every table is the union of parts, and each part has an owner such as ``source/wdi`` or
``study/debt``. A commit replaces all that its owners hold by swapping the manifest, so a reader
sees either the old release or the new one.
"""

import hashlib
import io
import json
import os
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from html import escape
from pathlib import Path
from typing import Any, Self

import polars as pl
from filelock import FileLock

from foreshock.atomic import write_atomically
from foreshock.errors import InputError, MissingDataError, WorkspaceError
from foreshock.fingerprint import file_digest
from foreshock.storage.owners import ADDITION, SOURCE, STUDY, repair

FORMAT = 1
DEFAULT_FOLDER = "foreshock-workspace"
ROWS_PER_GROUP = 50_000
SUPERSEDED_SECONDS = 24 * 3600
SUPERSEDED_BYTES = 1_000_000_000

_PART = re.compile(r"[0-9a-f]{24}\.parquet")
_UNFINISHED = re.compile(r"\.[0-9a-f]{32}\.partial")
_OWN_NAMES = (
    *("manifest.json", "desk.toml", "later_defaults.csv"),
    *("tables", "raw", "cache", "site", "studies", "briefs", "exports"),
)

Parts = dict[str, dict[str, str]]
Changes = Mapping[str, Mapping[str, pl.DataFrame | bytes]]
"""By owner and name, each table as it is or `packed`."""


class Workspace:
    """One release of a workspace: the one current when it was opened or last committed to.

    Parameters
    ----------
    root : str or path, optional
        Its folder: by default FORESHOCK_WORKSPACE, or else ./foreshock-workspace.
    """

    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        if not isinstance(root, str | os.PathLike | None):
            raise InputError(f"`workspace` must be a folder or a Workspace, not {root!r}.")
        folder = Path(root or os.environ.get("FORESHOCK_WORKSPACE") or DEFAULT_FOLDER)
        self.root = Path(os.path.realpath(os.path.expanduser(folder)))  # noqa: PTH111 (never raises)
        self.raw = self.root / "raw"
        self.site = self.root / "site"
        self._store = self.root / "tables"
        self._manifest = self.root / "manifest.json"
        self._spare = self._store / "manifest.json"
        try:
            self._refuse_links()
            self._parts = self._read_manifest()
        except OSError as error:
            raise WorkspaceError(
                f"Cannot open {self.root} as a workspace: {error.strerror}. "
                "Give --workspace a folder that you can read."
            ) from error

    @classmethod
    def of(cls, place: "Self | str | os.PathLike[str] | None") -> Self:
        return place if isinstance(place, cls) else cls(place)  # type: ignore[arg-type]

    def reopened(self) -> Self:
        """The release that is current now. Commits through this object leave it as it is."""
        return type(self)(self.root)

    def owners(self, prefix: str = "") -> list[str]:
        return sorted(owner for owner in self._parts if owner.startswith(prefix))

    def table_names(self, owner: str | None = None) -> list[str]:
        return sorted({table for each in self._among(owner) for table in self._parts[each]})

    def files(self, table: str, owner: str | None = None) -> list[Path]:
        """The parts of a table. Each is named by its content, so names serve as cache keys."""
        names = (self._parts[each].get(table) for each in self._among(owner))
        return [self._store / name for name in names if name]

    def verified_files(self, table: str, owner: str | None = None) -> list[Path]:
        """The parts of a table, once each is seen to hold what was written to it."""
        for each in self._among(owner):
            for file in self.files(table, each):
                if not _intact(file):
                    raise WorkspaceError(
                        f"A part of the {table} table, {file}, is missing or damaged. Restore "
                        f"that file from a backup, or {repair(each, table)}."
                    )
        return self.files(table, owner)

    def held_by(self, owner: str) -> Mapping[str, pl.DataFrame | bytes]:
        """What to commit, to put an owner's tables back exactly as they are here."""
        names = self.table_names(owner)
        return {name: self.verified_files(name, owner)[0].read_bytes() for name in names}

    def is_intact(self, owner: str) -> bool:
        return all(_intact(self._store / name) for name in self._parts.get(owner, {}).values())

    def scan(
        self, table: str, owner: str | None = None, *, empty: pl.Schema | None = None
    ) -> pl.LazyFrame:
        """A table, or one owner's part of it. If absent it is an error, unless `empty` is given."""
        parts = [pl.scan_parquet(file, glob=False) for file in self.verified_files(table, owner)]
        return self._joined(parts, table, owner, empty)

    def _joined(
        self, parts: list[pl.LazyFrame], table: str, owner: str | None, empty: pl.Schema | None
    ) -> pl.LazyFrame:
        if parts:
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

    def commit(self, changes: Changes, *, merge: bool = False, new: Collection[str] = ()) -> None:
        """Replace each owner's tables, all or nothing. An owner given no tables is removed.

        With `merge`, an owner keeps those of its tables that are not named. The owners in `new`
        must not exist yet, which only the lock can make sure of.
        """
        try:
            self._store.mkdir(parents=True, exist_ok=True)
            with FileLock(self.root / "commit.lock"):
                before = self._read_manifest()
                if taken := sorted(before.keys() & set(new)):
                    raise InputError(
                        f"The name {taken[0].partition('/')[2]!r} has just been taken by another "
                        "command. Nothing was stored: choose another name."
                    )
                after = dict(before)
                for owner, tables in changes.items():
                    kept = before.get(owner, {}) if merge else {}
                    after[owner] = kept | {name: self._save(part) for name, part in tables.items()}
                after = {owner: tables for owner, tables in after.items() if tables}
                manifest = {"checksum": _checksum(after), "format": FORMAT, "parts": after}
                text = json.dumps(manifest, indent=1, sort_keys=True)
                write_atomically(self._manifest, text.encode())
                self._parts = after
                with suppress(OSError):  # the release stands, and the next commit tries again
                    write_atomically(self._spare, text.encode())
                    self._sweep(before, after)
        except OSError as error:
            raise WorkspaceError(
                f"Could not write to the workspace {self.root}: {error}. Its tables are unchanged."
            ) from error

    def erase_superseded(self) -> None:
        """Delete now the files that would be kept a while for other readers."""
        with FileLock(self.root / "commit.lock"):
            for file in self._unused(self._read_manifest()):
                file.unlink()

    def __repr__(self) -> str:
        return f"<Workspace {self.root}: {self._studies_held()}>"

    def _repr_html_(self) -> str:
        held = {"Studies": STUDY, "Sources": SOURCE, "Additions": ADDITION}
        rows = [
            (kind, ", ".join(owner.removeprefix(prefix) for owner in self.owners(prefix)) or "none")
            for kind, prefix in held.items()
        ]
        told = "".join(f"<dt>{kind}</dt><dd>{escape(names)}</dd>" for kind, names in rows)
        return f"<p>{escape(repr(self))}</p><dl>{told}</dl>"

    def _studies_held(self) -> str:
        names = [owner.removeprefix(STUDY) for owner in self.owners(STUDY)]
        return textwrap.shorten(", ".join(names) or "no studies", 80, placeholder=" ...")

    def _among(self, owner: str | None) -> list[str]:
        return self.owners() if owner is None else [owner] if owner in self._parts else []

    def _save(self, part: pl.DataFrame | bytes) -> str:
        content = packed(part)
        file = self._store / f"{hashlib.sha256(content).hexdigest()[:24]}.parquet"
        if not file.exists() or file.read_bytes() != content:
            write_atomically(file, content)
        return file.name

    def _sweep(self, before: Parts, after: Parts) -> None:
        """Other readers may hold superseded files, so the latest stay for a while."""
        old = _names(before)
        for name in old - _names(after):
            with suppress(FileNotFoundError):
                os.utime(self._store / name)
        unused = {file: file.stat() for file in self._unused(after)}
        expired, kept = self._manifest.stat().st_mtime - SUPERSEDED_SECONDS, 0
        for file, status in sorted(unused.items(), key=lambda item: -item[1].st_mtime):
            kept += status.st_size
            if file.name not in old and (status.st_mtime < expired or kept > SUPERSEDED_BYTES):
                file.unlink()

    def _unused(self, parts: Parts) -> list[Path]:
        """The folder may also hold files of the user's."""
        used = _names(parts)
        return [
            file
            for file in (*self._store.iterdir(), *self.root.iterdir())
            if _UNFINISHED.fullmatch(file.name)
            or (_PART.fullmatch(file.name) and file.parent == self._store and file.name not in used)
        ]

    def _refuse_links(self) -> None:
        """The folder may be someone else's, and a link would have us read or write outside it."""
        if link := next((link for name in _OWN_NAMES for link in _links(self.root / name)), None):
            raise WorkspaceError(
                f"{link} is a link, and a workspace follows none. Put a copy in its place, or "
                "link to the workspace as a whole."
            )

    def _read_manifest(self) -> Parts:
        """The parts mean nothing without it, so a spare stands in for one damaged or deleted."""
        damage = None
        for file in (self._manifest, self._spare):
            try:
                return self._parts_in(json.loads(file.read_bytes()))
            except FileNotFoundError:
                continue
            except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
                damage = error
        if damage:
            raise WorkspaceError(
                f"{self._manifest} is damaged, or is not a Foreshock manifest. Restore it from a "
                "backup, or give --workspace another folder."
            ) from damage
        return {}

    def _parts_in(self, manifest: dict[str, Any]) -> Parts:
        if (version := int(manifest["format"])) > FORMAT:
            raise WorkspaceError(
                f"The workspace {self.root} has format {version}, and this release reads up "
                f"to {FORMAT}. Upgrade Foreshock to open it."
            )
        parts: Parts = manifest["parts"]
        if not all(map(_PART.fullmatch, _names(parts))):
            raise ValueError("a part is not named by its checksum")
        if manifest.get("checksum") not in (None, _checksum(parts)):  # 0.1.0 wrote none
            raise ValueError("it has been changed")
        return parts


def packed(part: pl.DataFrame | bytes) -> bytes:
    """As it will be stored, which takes far less memory."""
    if isinstance(part, bytes):
        return part
    # Long tables hold their text as codes, as Parquet does too. To spell it out in between would
    # double the time, so only the schema that readers are told of is changed.
    plain = pl.read_parquet_metadata(_parquet(part.clear().cast({pl.Enum: pl.String})))
    return _parquet(part, plain)


def unpacked(part: pl.DataFrame | bytes) -> pl.LazyFrame:
    return pl.scan_parquet(part) if isinstance(part, bytes) else part.lazy()


def _parquet(part: pl.DataFrame, metadata: dict[str, str] | None = None) -> bytes:
    buffer = io.BytesIO()
    part.lazy().sink_parquet(
        buffer, row_group_size=ROWS_PER_GROUP, compression_level=1, metadata=metadata
    )
    return buffer.getvalue()


def _links(path: Path) -> Iterator[Path]:
    if path.is_symlink():
        yield path
        return
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(path) as entries:
        for entry in entries:
            if entry.is_symlink() or entry.is_dir():
                yield from _links(Path(entry))


def _names(parts: Parts) -> set[str]:
    return {name for tables in parts.values() for name in tables.values()}


def _checksum(parts: Parts) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _intact(file: Path) -> bool:
    try:
        status = file.stat()
    except OSError:
        return False
    return _matches_name(file, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=4096)
def _matches_name(file: Path, _version: tuple[int, ...]) -> bool:
    """A part is named by its checksum. Each version of a file is read for this only once."""
    return (file_digest(file) or "").startswith(file.stem)


Place = Workspace | str | os.PathLike[str] | None
"""A workspace or its folder. None means FORESHOCK_WORKSPACE, or else the default folder."""
