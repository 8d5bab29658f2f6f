"""Holding the numerical libraries to one thread."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@contextmanager
def one_thread() -> Iterator[None]:
    """Results then do not depend on the number of cores, and small products are quicker too."""
    with _controller(len(sys.modules)).limit(limits=1):
        yield


@lru_cache(maxsize=1)
def _controller(modules: int) -> ThreadpoolController:
    """The search for libraries is slow, and only an import can change what it finds."""
    return ThreadpoolController()
