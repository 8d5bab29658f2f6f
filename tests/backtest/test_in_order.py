"""Work beside the main thread reports its errors, stops when asked, and leaves nothing changed."""

import signal
import time
import warnings
from functools import partial

import pytest
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_info
from world_support import run_in_world, small_study

from foreshock.backtest.scheduler import in_order
from foreshock.studies.model_spec import ModelSpec


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)


def test_threads_are_held_to_one_core_and_leave_the_warning_filters_alone():
    def task():
        warnings.simplefilter("error", BytesWarning)
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    import scipy.linalg  # noqa: F401 (its import adds filters)

    before = list(warnings.filters)
    assert all(counts <= {1} for counts in in_order([task] * 4, 4, 2, threads=True))
    assert warnings.filters == before


@pytest.mark.parametrize(
    ("settings", "safe"),
    [
        ({"kind": "extra-trees"}, True),
        ({"kind": "extra-trees", "signed": True}, False),
        ({"kind": "extra-trees", "grid": {"max_depth": [2, 3]}}, False),
        ({"kind": "random-forest"}, False),
    ],
)
def test_the_forests_of_scikit_learn_get_processes(settings, safe):
    assert ModelSpec(**settings).learner.in_threads == safe


def test_closing_early_is_silent_and_drops_the_rest(recwarn):
    tasks = (partial(time.sleep, 0.01) for _ in range(10_000))
    results = in_order(tasks, 10_000, 2, threads=True)
    next(results)
    results.close()
    assert next(tasks, None)
    assert not [each for each in recwarn if "tasks" in str(each.message)]


@pytest.mark.skipif(not hasattr(signal, "pthread_sigmask"), reason="Windows has no signal masks")
def test_only_the_main_process_hears_ctrl_c():
    get_reusable_executor().shutdown()
    blocked = partial(signal.pthread_sigmask, signal.SIG_BLOCK, [])
    assert all(signal.SIGINT in each for each in in_order([blocked] * 4, 4, 2))
    assert signal.SIGINT not in blocked()


def test_a_failed_explanation_stops_the_study_at_once(tmp_path, monkeypatch):
    asked = []

    def fail(_, refit):
        asked.append(refit)
        raise MemoryError

    monkeypatch.setattr("foreshock.api.study.Contributions.of", fail)
    with pytest.raises(MemoryError):
        run_in_world(tmp_path, small_study(), jobs=2)
    assert len(asked) <= 2  # one for each job
