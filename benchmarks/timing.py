"""Timing a command in a process of its own, as a user would meet it."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import psutil

from foreshock.storage.workspace import Workspace

FORESHOCK = (sys.executable, "-c", "from foreshock.cli import main; main()")
SAMPLE_SECONDS = 0.1
ROUNDS = 3
"""Of a comparison. Sides run by turns, so that a slow spell of the machine falls on both."""
LIVE = date(2025, 12, 31)
ONE_STUDY = f"""
import sys, datetime
from foreshock.process import tune_process
tune_process()  # as every command does
from foreshock import Workspace
from foreshock.api.study import run_study
from foreshock.studies.schema import Study
workspace = Workspace(sys.argv[1])
study = Study.model_validate_json((workspace.root / "study.json").read_bytes())
workspace.commit(run_study(workspace, study, {LIVE!r}, jobs=int(sys.argv[2])))
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    processor: float
    """Seconds on all cores together. Other work on the machine changes this far less."""
    gigabytes: float
    """The peak of the process and its workers together, in samples."""

    def __str__(self):
        wall, used = (
            f"{each:.{1 if each < 10 else 0}f}" for each in (self.seconds, self.processor)
        )
        return f"{wall} s ({used}), {self.gigabytes:.2f} GB"

    def against(self, other):
        """How many times as long it took."""
        return f"**{self.seconds / other.seconds:.1f}** ({self.processor / other.processor:.1f})"


def timed(*command, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    if hasattr(os, "sync"):
        os.sync()  # or an earlier command's writing would hold up this one's
    peak, started, before = 0, time.perf_counter(), os.times()
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log, env=environment)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = process, *process.children(recursive=True)
                peak = max(peak, sum(each.memory_info().rss for each in family))
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=SAMPLE_SECONDS)
        seconds = time.perf_counter() - started
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode(errors='replace')}")
    after = os.times()
    used = sum(after[2:4]) - sum(before[2:4])  # the children's user and system time
    return Timing(seconds, used, peak / 1e9)


def timed_study(workspace, study, jobs=-1):
    """From the stored sources to all of a study's tables, with an empty cache and no site."""
    shutil.rmtree(workspace.root / "cache", ignore_errors=True)
    (workspace.root / "study.json").write_text(study.model_dump_json(), encoding="utf-8")
    return timed(sys.executable, "-c", ONE_STUDY, workspace.root, jobs)


@contextmanager
def copy_of(folder, *more):
    """A workspace's tables, and its folders named in `more`, inside a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "workspace")
        for name in ("tables", *more):
            shutil.copytree(folder / name, copy / name)
        shutil.copy(folder / "manifest.json", copy)
        yield Workspace(copy)


def downloads(raw, place):
    shutil.copytree(raw, place / "raw")
    return place


def middle(timings):
    return sorted(timings, key=lambda each: each.seconds)[len(timings) // 2]
