"""Running the studies whose tables are out of date, and committing them as one release."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

from foreshock.api.related import Included, Stored, any_crisis_changes
from foreshock.api.reuse import StudyReceipt
from foreshock.api.second_process import SecondProcess
from foreshock.api.study import run_study
from foreshock.backtest.scheduler import cores
from foreshock.errors import CrisisTypeError, MissingDataError
from foreshock.indicators.catalogue import without_absent
from foreshock.indicators.scope import Shared
from foreshock.process import return_freed_memory
from foreshock.progress import Progress, silent
from foreshock.sources import simulated
from foreshock.storage.cache import Cache
from foreshock.storage.workspace import Changes, Workspace, packed
from foreshock.studies.schema import Study

Outcomes = dict[str, Changes | str]
"""By study, what to commit, or else why it could not be run."""


@dataclass(frozen=True)
class _Due:
    study: Study
    live: date
    notes: list[str]


def update(
    workspace: Workspace,
    studies: Sequence[Study],
    live: date,
    notes: Mapping[str, list[str]],
    jobs: int,
    progress: Progress,
    second: SecondProcess | None = None,
) -> dict[str, str]:
    """A study that lacks data does not stop the others: its name is returned, with the reason."""
    due, receipts = [], dict[str, StudyReceipt]()
    for study in (without_absent(each, workspace) for each in studies):
        own = notes.get(study.name, [])
        day = min(live, simulated.LAST_DAY) if of_the_demo(workspace, study) else live
        receipt = StudyReceipt(workspace, study, day, own)
        if study.events.includes in receipts or not receipt.holds():
            due.append(_Due(study, day, own))
            receipts[study.name] = receipt
    try:
        outcomes = _shared_out(workspace, due, jobs, progress, second)
        outcomes = {name: outcomes[name] for name in receipts}
        not_run = {name: why for name, why in outcomes.items() if isinstance(why, str)}
        changes = _changes(outcomes)
        workspace.commit({**changes, **any_crisis_changes(Stored(workspace, changes))})
        for name in receipts.keys() - not_run:
            receipts[name].issue()
    finally:
        Cache.of(workspace.root).trim()
    return not_run


def of_the_demo(workspace: Workspace, study: Study) -> bool:
    return study.events.chronology == simulated.NAME and simulated.OWNER in workspace.owners()


def _shared_out(
    workspace: Workspace,
    due: list[_Due],
    jobs: int,
    progress: Progress,
    second: SecondProcess | None,
) -> Outcomes:
    here, there = _halves(due)
    if not (second and there):
        return _in_turn(workspace, due, jobs, progress)
    theirs = second.start(partial(_in_turn, workspace, there, second.cores, silent))
    for each in there:
        progress(each.study.title, 0, 1)
    outcomes = _in_turn(workspace, here, cores(jobs) - second.cores, progress) | theirs()
    for each in there:
        progress(each.study.title, 1, 1)
    return outcomes


def _halves(due: list[_Due]) -> tuple[list[_Due], list[_Due]]:
    """A study stays with the one that it includes, which comes before it."""
    first: dict[str | None, str] = {}
    chains: dict[str, list[_Due]] = {}
    for each in due:
        name = each.study.name
        first[name] = first.get(each.study.events.includes, name)
        chains.setdefault(first[name], []).append(each)
    halves: tuple[list[_Due], list[_Due]] = [], []
    for chain in sorted(chains.values(), key=len, reverse=True):
        min(halves, key=len).extend(chain)
    return halves


def _in_turn(workspace: Workspace, due: list[_Due], jobs: int, progress: Progress) -> Outcomes:
    outcomes: Outcomes = {}
    shared: Shared = {}
    for each in due:
        return_freed_memory()
        try:
            made = run_study(
                workspace,
                each.study,
                each.live,
                Included.of(each.study, Stored(workspace, _changes(outcomes))),
                notes=each.notes,
                shared=shared,
                jobs=jobs,
                progress=progress,
            )
        except (MissingDataError, CrisisTypeError) as error:
            outcomes[each.study.name] = str(error)
        else:
            outcomes[each.study.name] = {
                owner: {name: packed(table) for name, table in made.pop(owner).items()}
                for owner in list(made)
            }
    return_freed_memory()
    return outcomes


def _changes(outcomes: Outcomes) -> Changes:
    made = (each for each in outcomes.values() if not isinstance(each, str))
    return {owner: tables for each in made for owner, tables in each.items()}
