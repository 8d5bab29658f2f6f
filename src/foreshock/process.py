"""The memory and threads of the process that runs a long job."""

import atexit
import ctypes
import gc
import os
import sys
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    """Only for a process of our own: a user's program keeps its settings."""
    # At Python's default, a third of the time to read a large reply goes on looking for cycles.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # nor need it look for them on the way out
    # A thread back from compiled code would otherwise wait 5 ms for its turn, with its core idle.
    sys.setswitchinterval(0.0005)
    # Its threads would spin as it loads, and models use only one.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # With a heap for each thread, glibc holds on to half a gigabyte that a run has freed.
    _glibc("mallopt", _M_ARENA_MAX, 1)
    # It would also hand each working array back to the system, to be zeroed again for the next.
    _glibc("mallopt", _M_MMAP_THRESHOLD, 2**25)
    _glibc("mallopt", _M_TRIM_THRESHOLD, 2**27)


def return_freed_memory() -> None:
    """glibc keeps a heap for each thread, and what one stage freed there is no use to the next."""
    _glibc("malloc_trim", 0)


def _glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            getattr(ctypes.CDLL(None), function)(*arguments)
