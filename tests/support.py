"""Helpers that tests in several folders use."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(path):
    """A file of the real data beside the checkout; the test is skipped where it is absent."""
    file = SHARED / path
    if not file.exists():
        pytest.skip(f"needs ../shared/{path}")
    return file
