"""Reading the small text files that users write."""

import tomllib
from pathlib import Path
from typing import Any

from foreshock.errors import InputError


def read_text(path: Path, most_bytes: int) -> str:
    try:
        if path.stat().st_size > most_bytes:
            raise ValueError(f"it has more than {most_bytes:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path.name} as UTF-8: {error}") from None


def read_toml(path: Path, most_bytes: int) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, most_bytes))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"Cannot read {path.name} as TOML: {error}") from None
