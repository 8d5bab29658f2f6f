import os
import subprocess
import sys
from contextlib import closing
from functools import partial

import pytest
from world_support import small_study

from foreshock.api.second_process import SecondProcess, second_process
from foreshock.api.site import build_site
from foreshock.api.update import update
from foreshock.backtest.scheduler import cores
from foreshock.errors import ClusterError, StudyError
from foreshock.fingerprint import folder_digest
from foreshock.indicators import own_functions
from foreshock.progress import silent
from foreshock.sources import simulated
from foreshock.storage.memory import MemoryWorkspace
from foreshock.storage.workspace import Workspace
from foreshock.studies.load import DEFAULT_STUDIES, amend, load_study

pytestmark = pytest.mark.skipif(cores(-1) < 2, reason="one core takes no second process")


def quick(name, **changes):
    few = {
        "protocol": {"first_origin": 2020, "groups": []},
        "models": {"boosting": False},
        "headline": {"members": {"logit": 1, "extra-trees": 1}},
    }
    return amend(small_study(name, **few), changes)


def run(folder, studies, second=None):
    workspace = Workspace(folder)
    workspace.commit({simulated.OWNER: simulated.world()})
    jobs = 2 if second else 1
    return workspace, update(workspace, studies, simulated.LAST_DAY, {}, jobs, silent, second)


@pytest.fixture(scope="module")
def second():
    with closing(SecondProcess(2)) as started:
        yield started


def test_two_processes_give_the_tables_and_site_of_one(tmp_path, second):
    untrainable = quick("banking", protocol={"first_origin": 2200})
    studies = [quick("currency"), quick("debt"), quick("fiscal", events={"includes": "debt"})]
    alone, not_run = run(tmp_path / "alone", [untrainable, *studies])
    shared, same = run(tmp_path / "shared", [untrainable, *studies], second)
    assert second.started
    assert list(not_run) == ["banking"]
    assert same == not_run
    assert shared.read("floors", "study/fiscal").height
    manifests = [(each.root / "manifest.json").read_text() for each in (alone, shared)]
    assert manifests[0] == manifests[1]
    build_site(alone)
    build_site(shared, second=second)
    assert folder_digest(alone.site) == folder_digest(shared.site)


def test_its_error_reaches_the_user_and_nothing_is_stored(tmp_path, second):
    wrong = quick("currency", predictors={"odd": {"formula": "'simulated.absent'"}})
    with pytest.raises(StudyError, match="has no series"):
        run(tmp_path, [quick("debt"), wrong], second)
    assert not Workspace(tmp_path).owners("study/")


def test_its_death_is_a_clear_error():
    with closing(SecondProcess(2)) as doomed:
        for task in (partial(os._exit, 1), os.getpid):
            with pytest.raises(ClusterError, match="`jobs` at 1"):
                doomed.start(task)()


def test_it_ends_with_a_run_that_is_killed():
    # The result is too large for a pipe, so nothing else would end the wait to send it.
    doomed = """
import time
from foreshock.api.second_process import SecondProcess
second = SecondProcess(2)
second.start(lambda: print("working", flush=True) or time.sleep(1) or bytes(10**7))()
"""
    command = [sys.executable, "-c", doomed]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout.readline().strip() == b"working"
        process.kill()
        # The output closes only when the last process that holds it has gone.
        assert process.communicate(timeout=30)[0] == b""


def test_it_is_offered_only_work_that_it_can_repeat_in_little_memory(tmp_path, monkeypatch):
    usual = [load_study(name) for name in DEFAULT_STUDIES]

    def offered(*more, workspace=None, jobs=2):
        with second_process(workspace or Workspace(tmp_path), [*usual, *more], jobs) as found:
            return found is not None

    assert offered()
    assert not offered(jobs=1)
    assert not offered(workspace=MemoryWorkspace())
    assert not offered(load_study("wide-debt"))
    assert not offered(load_study("bank-failure"))
    assert not offered(usual[0].with_model("bayes", "sklearn.naive_bayes.GaussianNB"))
    monkeypatch.setattr(own_functions, "REGISTERED", {"twice"})
    assert not offered()
