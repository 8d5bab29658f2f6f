"""Work that need not be done twice, each piece under a digest of all that it came from.

Nothing depends on it: an entry that is absent, damaged or cannot be written only costs time.
"""

import io
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from foreshock.fingerprint import code_version, digest, file_digest
from foreshock.storage.workspace import Workspace

MOST_BYTES = 1_000_000_000
BLOCK_BYTES = 4096
"""What even an empty file takes."""

RESULTS = (
    *("study/", "crises/", "variant/", "round/", "replication/"),
    *("track", "not-run", "any-crisis", "debt-paths"),
)
"""The owners whose tables nothing is computed from, but pages."""

_ENTRY = re.compile(r"[0-9a-f]{64}")
_SEAL_BYTES = 64


@dataclass(frozen=True)
class Cache:
    folder: Path | None
    """None keeps nothing."""

    @classmethod
    def of(cls, workspace_root: Path) -> "Cache":
        return cls(None if os.environ.get("FORESHOCK_NO_CACHE") else workspace_root / "cache")

    def get(self, key: str) -> bytes | None:
        if self.folder is None:
            return None
        try:
            stored = (self.folder / key).read_bytes()
            os.utime(self.folder / key)
        except OSError:
            return None
        seal, content = stored[:_SEAL_BYTES], stored[_SEAL_BYTES:]
        return content if seal == digest(key, content).encode() else None

    def put(self, key: str, content: bytes = b"") -> None:
        """Written in place: the seal shows up an entry that was cut short or is half written."""
        if self.folder is not None:
            with suppress(OSError):
                self.folder.mkdir(exist_ok=True)
                # A hard link may share the old file with a copy of the workspace.
                (self.folder / key).unlink(missing_ok=True)
                with (self.folder / key).open("wb") as file:
                    file.writelines((digest(key, content).encode(), content))

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def frame(self, key: str, make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        if (stored := self.get(key)) is not None:
            return pl.read_parquet(stored)
        made, buffer = make(), io.BytesIO()
        if self.folder is not None:
            made.write_parquet(buffer)
            self.put(key, buffer.getvalue())
        return made

    def trim(self, *, wholly: bool = False) -> None:
        """Drop the entries that have gone unused longest, down to MOST_BYTES, or all of them."""
        entries, kept = [], 0
        for file in self.folder.glob("*") if self.folder else ():
            with suppress(OSError):  # another run is trimming too
                if _ENTRY.fullmatch(file.name):
                    entries.append((file.stat(), file))
        for status, file in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
            kept += max(status.st_size, BLOCK_BYTES)
            if wholly or kept > MOST_BYTES:
                with suppress(OSError):
                    file.unlink()


NO_CACHE = Cache(None)


def state(workspace: Workspace, *, results: bool = False) -> str:
    """A digest of the code, the workspace's data and the settings that users keep beside it."""
    names, owners = workspace.table_names(), workspace.owners()
    tables = [
        (owner, name, file.name)
        for owner in owners
        if results or not owner.startswith(RESULTS)
        for name in names
        for file in workspace.files(name, owner)
    ]
    own = ("later_defaults.csv", "desk.toml") if results else ("later_defaults.csv",)
    return digest(code_version(), tables, [file_digest(workspace.root / name) for name in own])
