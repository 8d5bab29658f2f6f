"""Holding the numerical libraries to one thread."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import get_cached_controller


@contextmanager
def one_thread() -> Iterator[None]:
    """Results then do not depend on the number of cores, and small products are quicker too."""
    import scipy.linalg  # noqa: F401 (it brings a BLAS of its own, which must be loaded to be held)

    with get_cached_controller().limit(limits=1):
        yield
