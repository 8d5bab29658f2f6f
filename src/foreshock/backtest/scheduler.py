"""Where folds are fitted: in threads, in processes, or on a Dask cluster."""

import signal
import sys
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

from foreshock.errors import ClusterError, InputError
from foreshock.fingerprint import code_version
from foreshock.threads import one_thread

T = TypeVar("T")
MOST_JOBS = 1024
WAIT_SECONDS = 10

_cluster: ContextVar[str | None] = ContextVar("cluster", default=None)


def check_jobs(jobs: int) -> None:
    if not isinstance(jobs, int) or not (jobs == -1 or 1 <= jobs <= MOST_JOBS):
        raise InputError(
            f"`jobs` must be from 1 to {MOST_JOBS:,}, or -1 for one for each core, not {jobs!r}."
        )


def cores(jobs: int) -> int:
    """More than the machine has would only use up memory."""
    from joblib import cpu_count

    check_jobs(jobs)
    return int(cpu_count() if jobs == -1 else min(jobs, cpu_count()))


def fitting_version() -> str:
    """Of all the code that a fitted model depends on."""
    return code_version("backtest", "models", "studies")


def on_cluster() -> bool:
    return _cluster.get() is not None


def in_order(
    tasks: Iterable[Callable[[], T]], count: int, jobs: int, *, threads: bool = False
) -> Generator[T, None, None]:
    """The results of `count` tasks. Closing it drops those that have not begun.

    Few are made ahead, since each may hold a training set.
    """
    from joblib import Parallel, delayed

    if on_cluster():
        # Data goes inside the task. As an argument it would be lost with the worker that held it.
        tasks = (partial(_on_same_code, fitting_version(), task) for task in tasks)
        jobs = -1
    else:
        jobs = cores(jobs) if count > 1 else 1
    pool = Parallel(
        jobs,
        return_as="generator",
        max_nbytes=None,
        batch_size=1,
        pre_dispatch="n_jobs" if threads else "n_jobs + 1",
        prefer="threads" if threads else None,
        # Processes are reused until these change, and must find a classifier where this one does.
        initializer=_import_from,
        initargs=(tuple(sys.path),),
    )
    # Libraries change the threads and warnings and put them back, which goes wrong between threads.
    with losing_workers(), one_thread(), warnings.catch_warnings(), ExitStack() as at_exit:
        warnings.filterwarnings("ignore", r"\d+ tasks", module="joblib")  # that closing drops
        with interrupts_held() if jobs > 1 and not threads else nullcontext():
            results = pool(delayed(task)() for task in tasks)
            at_exit.callback(results.close)
        yield from results


@contextmanager
def losing_workers() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise ClusterError(
            "A process that was working on the run has died, most likely for want of memory. "
            "Run again, with `jobs` at 1 if it recurs; the finished fits are kept."
        ) from None


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Workers started inside never hear Ctrl-C, so they print no traceback. The pool ends them."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # started any later, it would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Inside the block, tasks go to the workers of the Dask scheduler at `address`, if given."""
    if address is None:
        yield
        return
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
    except ImportError:
        raise ClusterError("`scheduler` needs Dask. In the clone: pip install '.[dask]'") from None
    from joblib import parallel_config

    try:
        if not address.strip():  # Dask would start a cluster of its own
            raise ValueError("it is empty")
        client = Client(address, timeout=WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"No Dask scheduler answers at `{address}` ({error}). Give the address that "
            "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from None
    with client, parallel_config("dask", client=client):
        try:
            client.wait_for_workers(1, timeout=WAIT_SECONDS)
        except TimeoutError:
            raise ClusterError(
                f"The cluster has no workers. Start one with `dask worker {address}`."
            ) from None
        token = _cluster.set(address)
        try:
            yield
        except (KilledWorker, FutureCancelledError) as error:
            raise ClusterError(
                f"The cluster at {address} failed: {error} The folds that it fitted are kept."
            ) from error
        finally:
            _cluster.reset(token)


def _import_from(folders: tuple[str, ...]) -> None:
    sys.path[:] = folders


def _on_same_code(version: str, task: Callable[[], T]) -> T:
    if version != fitting_version():
        raise ClusterError(
            "A worker has other versions of Foreshock, Python or its libraries, so its results "
            "could differ. Install the same ones on every machine, and restart the workers."
        )
    return task()
