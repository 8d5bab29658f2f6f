"""A second process, which takes half of a run's studies and pages.

Most of that work is short steps of Python, which threads can only take by turns. Each process
loads the libraries anew, so more of them would cost memory, and the default run has only two
chains of studies to gain from.
"""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection, Pipe, wait
from threading import Thread
from typing import Any, TypeVar

from foreshock.backtest.scheduler import cores, interrupts_held, losing_workers
from foreshock.indicators import own_functions
from foreshock.process import tune_process
from foreshock.sources import registry
from foreshock.storage.memory import MemoryWorkspace
from foreshock.storage.workspace import Workspace
from foreshock.studies.schema import Study

T = TypeVar("T")


class SecondProcess:
    """Started by its first task."""

    def __init__(self, jobs: int) -> None:
        self.cores = cores(jobs) // 2
        self._pool: Any = None

    @property
    def started(self) -> bool:
        return self._pool is not None

    def start(self, task: Callable[[], T]) -> Callable[[], T]:
        """Gives a function that waits for the task's result."""
        from joblib.externals.loky import ProcessPoolExecutor

        if self._pool is None:
            self._lifeline = Pipe(duplex=False)
            self._pool = ProcessPoolExecutor(
                1,
                initializer=_settle_in,
                initargs=self._lifeline[:1],
                env={"POLARS_MAX_THREADS": str(self.cores)},
            )
        with losing_workers(), interrupts_held():
            return partial(_result, self._pool.submit(task))

    def prepare(self) -> None:
        """Have it load its libraries while this process does something else."""
        self.start(_load_libraries)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)


@contextmanager
def second_process(
    workspace: Workspace, studies: Sequence[Study], jobs: int
) -> Iterator[SecondProcess | None]:
    """None for small studies, for those that need all the memory, and for a user's own code."""
    usual = all(
        study.units == "economies"
        and not (study.wide or study.has_imported_model)
        and all(spec.learner.in_threads for spec in study.models.values())
        for study in studies
    )
    in_memory = isinstance(workspace, MemoryWorkspace)
    only_here = in_memory or own_functions.REGISTERED or registry.REGISTERED
    with closing(SecondProcess(jobs)) as second:
        yield second if usual and second.cores and not only_here else None


def _settle_in(lifeline: Connection) -> None:
    from joblib.externals.loky import process_executor

    def end_with_the_run() -> None:
        """Nothing is ever sent, so the wait ends only when the run does, even if it is killed."""
        wait([lifeline])
        os._exit(1)

    Thread(target=end_with_the_run, daemon=True).start()
    tune_process()
    # Else the loaded libraries pass for a leak, and the process is replaced with a warning.
    process_executor._MAX_MEMORY_LEAK_SIZE = math.inf


def _load_libraries() -> None:
    for module in ("foreshock.api.update", "foreshock.models.fit", "numba", "lightgbm"):
        import_module(module)


def _result(future: Future[T]) -> T:
    with losing_workers():
        return future.result()
