import json
import os
import random
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from faults.harness import (
    STUDY,
    VIX,
    WITH_DOWNLOAD,
    lay_world,
    run_small,
    site_in,
    tables_in,
    write_study,
)
from provider_support import Reply

pytest_plugins = ["provider_support"]
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and swaps folders")

RANDOM_KILLS = 6


@contextmanager
def doomed_runs(study):
    command = [sys.executable, Path(__file__).with_name("doomed.py"), study]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    single = os.environ | {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "2"}
    with subprocess.Popen(command, env=single, **pipes) as parent:

        def run(folder, **fault):
            print(json.dumps({"folder": str(folder), **fault}), file=parent.stdin, flush=True)
            return json.loads(parent.stdout.readline())

        yield run


@pytest.fixture
def scene(tmp_path, provider):
    """A workspace before and after a run of a changed study that needs a download."""
    provider.script["VIX"] = [Reply(VIX.encode())]
    old, new = lay_world(tmp_path / "old"), tmp_path / "new"
    run_small(write_study(tmp_path / "first", STUDY), old)
    study = write_study(tmp_path / "second", WITH_DOWNLOAD)
    with doomed_runs(study) as run:
        steps = run(shutil.copytree(old, new))["steps"]
        assert tables_in(old)["study/small"] != tables_in(new)["study/small"]
        assert site_in(old) != site_in(new)
        yield SimpleNamespace(old=old, new=new, study=study, steps=steps, run=run)


def check_whole_and_resume(scene, folder):
    """Says how far the run had come."""
    old, new, found = (tables_in(each) for each in (scene.old, scene.new, folder))
    for owner in {*old, *new, *found}:
        assert found.get(owner) in (old.get(owner), new.get(owner)), owner
    site = site_in(folder)
    assert site == site_in(scene.old) or (site == site_in(scene.new) and found == new)
    run_small(scene.study, folder)
    assert tables_in(folder) == new
    assert site_in(folder) == site_in(scene.new)
    assert not list(folder.glob(".site.*"))
    return "source/vix" in found, found == new, site == site_in(scene.new)


def test_a_killed_run_leaves_all_whole_and_the_next_resumes(scene, tmp_path, provider):
    steps = list(enumerate(scene.steps))
    # The few steps that make something current are all tried, with the one after each.
    swaps = [n for n, step in steps if step.startswith(("os.rename .", "shutil.rmtree"))]
    points = {min(n + after, len(steps) - 1) for n in swaps for after in (0, 1)}
    others = [n for n, _ in steps if n not in points]
    points |= set(random.Random(0).sample(others, RANDOM_KILLS))
    reached = set()
    for point in sorted(points):
        folder = shutil.copytree(scene.old, tmp_path / "killed")
        assert scene.run(folder, kill_at=point) == {"exit": -signal.SIGKILL}, scene.steps[point]
        downloaded = "source/vix" in tables_in(folder)
        provider.requests.clear()
        reached.add(check_whole_and_resume(scene, folder))
        assert not (downloaded and provider.requests)
        shutil.rmtree(folder)
    assert len(reached) == 4  # before the download, the results and the site, and after them


def test_a_full_disk_is_an_error_that_loses_nothing(scene, tmp_path):
    for writing in ("open raw/vix/", "open tables/", "open .site.new/"):
        points = [n for n, step in enumerate(scene.steps) if step.startswith(writing)]
        for point in (points[0], points[-1]):
            folder = shutil.copytree(scene.old, tmp_path / f"full-{point}")
            error = scene.run(folder, full_at=point)["error"]
            assert error.startswith("Could not") and "File too large" in error
            assert site_in(folder) == site_in(scene.old)
            check_whole_and_resume(scene, folder)


def test_two_runs_at_once_both_finish_and_download_once(scene, tmp_path, provider):
    other = tmp_path / "other.toml"
    other.write_text(WITH_DOWNLOAD, encoding="utf-8")
    folder = shutil.copytree(scene.old, tmp_path / "both")
    with doomed_runs(other) as run_other, ThreadPoolExecutor() as pool:
        run_other(scene.new)
        provider.requests.clear()
        ended = list(pool.map(lambda run: run(folder), (scene.run, run_other)))
    assert all("steps" in each for each in ended)
    assert len(provider.requests) == 1
    assert tables_in(folder) == tables_in(scene.new)
    assert site_in(folder) == site_in(scene.new)
