"""A source's raw downloads, each beside a note of its address, time and checksum."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from urllib.parse import urlsplit

from foreshock.atomic import write_atomically


@dataclass(frozen=True)
class Note:
    url: str
    time: str
    sha256: str = ""
    etag: str = ""

    @property
    def day(self) -> date:
        return datetime.fromisoformat(self.time).date()


class Slot:
    """The cache's place for one address: the last good body, and the last "not found"."""

    def __init__(self, folder: Path, url: str) -> None:
        self.url = url
        self._folder = folder
        self._stem = hashlib.sha256(url.encode()).hexdigest()[:16]
        extension = re.search(r"\.[a-z]{2,7}$", urlsplit(url).path)
        self._extension = extension[0] if extension else ".body"
        self._copy_note = folder / f"{self._stem}.json"
        self._absence_note = folder / f"{self._stem}.absent.json"

    def body(self, sha256: str) -> Path:
        # Named by content, so that swapping the note swaps the copy in one step.
        return self._folder / f"{self._stem}-{sha256[:12]}{self._extension}"

    def copy(self) -> Note | None:
        """The note of the cached body, if that body is there and undamaged."""
        note = _read(self._copy_note)
        if note is None or not note.sha256.isalnum() or not self.body(note.sha256).is_file():
            return None
        return note if checksum(self.body(note.sha256)) == note.sha256 else None

    def absence(self) -> Note | None:
        return _read(self._absence_note)

    def incoming(self) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        return self._folder / f"{self._stem}.incoming{self._extension}"

    def keep(self, file: Path, sha256: str, etag: str) -> None:
        file.replace(self.body(sha256))
        _write(self._copy_note, Note(self.url, _now(), sha256, etag))
        self._absence_note.unlink(missing_ok=True)
        for old in set(self._folder.glob(f"{self._stem}-*")) - {self.body(sha256)}:
            old.unlink()

    def record_absence(self) -> None:
        _write(self._absence_note, Note(self.url, _now()))


def checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def today() -> date:
    return datetime.now(UTC).date()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _read(file: Path) -> Note | None:
    try:
        note = Note(**json.loads(file.read_bytes()))
        return note if note.day <= today() else None
    except (OSError, ValueError, TypeError):
        return None


def _write(file: Path, note: Note) -> None:
    write_atomically(file, json.dumps(asdict(note), indent=1).encode())
