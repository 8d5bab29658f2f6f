"""The whole job: fetch, backtest, explain, forecast and publish."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import date
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from foreshock.api.related import with_related
from foreshock.api.report import Report
from foreshock.api.reuse import current_chronologies, current_debt_paths, current_site
from foreshock.api.second_process import SecondProcess, second_process
from foreshock.api.study import check_study
from foreshock.api.update import of_the_demo, update
from foreshock.backtest.scheduler import check_jobs, cluster
from foreshock.crises.inputs import STAND_INS
from foreshock.errors import InputError, MissingDataError, UnreachableError
from foreshock.indicators.inputs import PANEL_SOURCE, sources_needed
from foreshock.indicators.panel import month_end_before
from foreshock.progress import Progress, silent
from foreshock.results.report import Day, as_day, study_names
from foreshock.results.rounds.record import score_rounds
from foreshock.results.rounds.store import rounds
from foreshock.sources import simulated
from foreshock.sources.lateness import months_late
from foreshock.storage import owners
from foreshock.storage.memory import MemoryWorkspace
from foreshock.storage.refresh import refresh
from foreshock.storage.workspace import Place, Workspace
from foreshock.studies.load import BUILT_IN, DEFAULT_STUDIES, StudyLike, load_study, vary
from foreshock.studies.schema import Study
from foreshock.tables import NOT_RUN

DEMO_FOLDER = "foreshock-demo"


@dataclass(frozen=True, repr=False)
class Results:
    """What a run gives: a report for each study, by name."""

    reports: dict[str, Report]
    site: Path | None
    """The site's first page. A workspace in memory has none."""
    sources: pl.DataFrame
    """Each source's status, age, lateness and unmatched names."""
    not_run: dict[str, str]
    """Why, for each study that lacked data which it cannot do without."""

    @property
    def report(self) -> Report:
        """Of the only study."""
        if len(self.reports) != 1:
            raise InputError(f"Take one study's report from `reports`: {', '.join(self.reports)}.")
        return next(iter(self.reports.values()))

    @property
    def forecasts(self) -> pl.DataFrame:
        """The current headline forecasts, each with its verdict."""
        return pl.concat(report.ranking() for report in self.reports.values())

    @property
    def verdicts(self) -> pl.DataFrame:
        """Each study's models against its rivals."""
        return pl.concat(report.verdicts for report in self.reports.values())

    def __repr__(self) -> str:
        names = [*self.reports, *(f"{name} (not run)" for name in self.not_run)]
        return f"<Results: {', '.join(names)}>"

    def _repr_html_(self) -> str:
        told = {name: f"{each.heading}. {each.standing()}" for name, each in self.reports.items()}
        told |= {name: f"Not run. {why}" for name, why in self.not_run.items()}
        return "".join(f"<p><b>{name}</b>: {escape(text)}</p>" for name, text in told.items())


def run(
    studies: StudyLike | Iterable[StudyLike] = DEFAULT_STUDIES,
    *,
    as_of: Day | None = None,
    offline: bool = False,
    trust: Sequence[str] | str = (),
    jobs: int = -1,
    scheduler: str | None = None,
    workspace: Place = None,
    progress: Progress = silent,
) -> Results:
    """Fetch what the studies need, backtest, explain, forecast, and build the site.

    Parameters
    ----------
    studies : a study or several, optional
        Each is what `load_study` takes or gives. By default, the four types of crisis.
    as_of : date, str or year, optional
        Use only what had been published by then. The results of an earlier month are stored
        apart, under names like `debt.as-of-2021-12-31`.
    offline : bool, default False
        Use what is already downloaded.
    trust : str or sequence of str, optional
        Modules whose classifiers the studies may name by import path. They are imported.
    jobs : int, default -1
        Processes to use; -1 is one for each core.
    scheduler : str, optional
        The address of a Dask cluster, which then fits the folds.
    workspace : path or Workspace, optional
        By default FORESHOCK_WORKSPACE, or else ./foreshock-workspace.
    progress : callable, optional
        Called with a stage's name, the steps done and their total.

    Returns
    -------
    Results
        The `reports`, or the one `report`; the `site`; and the state of the `sources`.

    Examples
    --------
    >>> import foreshock
    >>> study = foreshock.Report("foreshock-demo", "debt").study.without_predictor("rainfall")
    >>> foreshock.run(study, workspace="foreshock-demo")
    <Results: debt.without-rainfall>
    """
    check_jobs(jobs)
    chosen = [studies] if isinstance(studies, Study | str | PathLike | Mapping) else studies
    live, place = _live_origin(as_of), Workspace.of(workspace)
    asked = _by_name(load_study(each, trust=trust) for each in chosen)
    asked = {name: _as_of(study, live) for name, study in asked.items()}
    loaded = with_related(place, list(asked.values()))
    # To fetch real data for a variant of the demo's study would end the demo.
    needed = {s.name: [] if of_the_demo(place, s) else sources_needed(s) for s in loaded}
    names = [name for each in needed.values() for name in each]
    demo_owners = _demo_to_drop(place) if names else []
    sources = refresh(place, names, offline=offline, progress=progress)
    _require_data(sources, offline)
    spare = [STAND_INS[name] for name in _missing(sources) if name in STAND_INS]
    if spare := [name for name in spare if name not in names]:
        sources = sources.vstack(refresh(place, spare, offline=offline, progress=progress))
    if demo_owners:
        place.commit({owner: {} for owner in demo_owners})
    causes = [f"{name} is missing: {problem}" for name, problem in _missing(sources).items()]
    notes = {study: _source_notes(sources, own, live) for study, own in needed.items()}
    with nullcontext() if scheduler else second_process(place, loaded, jobs) as second:
        current_chronologies(place, second)
        with cluster(scheduler):
            not_run = update(place, loaded, live, notes, jobs, progress, second)
        if not_run and all(study.name in not_run for study in asked.values()):
            if causes and study_names(place):  # the site must not pass for current
                _publish(place, loaded, sources, not_run, progress)
            raise MissingDataError("\n".join([*dict.fromkeys(not_run.values()), *causes]))
        if not not_run:  # nobody asked for the stand-ins, and the results say what was used
            sources = sources.remove(pl.col("source").is_in(spare), status="missing")
        results = _publish(place, loaded, sources, not_run, progress, second)
    # Callers find a report under the name that they asked for.
    made = results.reports
    return replace(results, reports={n: made[s.name] for n, s in asked.items() if s.name in made})


def demo(*, jobs: int = -1, workspace: Place = None, progress: Progress = silent) -> Results:
    """The same job on a simulated world, with no network; in ./foreshock-demo by default.

    Parameters
    ----------
    jobs, workspace, progress : optional
        As for `run`.

    Returns
    -------
    Results

    Examples
    --------
    >>> import foreshock
    >>> foreshock.demo()
    <Results: banking, currency, debt, fiscal>
    """
    check_jobs(jobs)
    place = Workspace.of(workspace or DEMO_FOLDER)
    if _holds_real_results(place):
        raise InputError(
            f"{place.root} holds real results, which the demo would replace. "
            "Give the demo a folder of its own with --workspace."
        )
    place.commit({simulated.OWNER: simulated.world()})
    studies = [load_study(BUILT_IN / "demo" / f"{name}.toml") for name in DEFAULT_STUDIES]
    not_run = update(place, studies, simulated.LAST_DAY, {}, jobs, progress)
    return _publish(place, studies, refresh(place, []), not_run, progress)


def _by_name(studies: Iterable[Study]) -> dict[str, Study]:
    """Each is checked before anything is downloaded."""
    named: dict[str, Study] = {}
    for study in studies:
        check_study(study)
        if named.setdefault(study.name, study).model_dump() != study.model_dump():
            raise InputError(f"Two different studies are called {study.name}. Rename one.")
    return named


def _publish(
    workspace: Workspace,
    studies: Sequence[Study],
    sources: pl.DataFrame,
    not_run: dict[str, str],
    progress: Progress,
    second: SecondProcess | None = None,
) -> Results:
    _record_not_run(workspace, studies, not_run)
    score_rounds(workspace)
    current_debt_paths(workspace)
    on_disk = not isinstance(workspace, MemoryWorkspace)
    site = current_site(workspace, progress, second) if on_disk else None
    names = (each.name for each in studies if each.name not in not_run)
    return Results({name: Report(workspace, name) for name in names}, site, sources, not_run)


def _record_not_run(
    workspace: Workspace, studies: Sequence[Study], not_run: Mapping[str, str]
) -> None:
    """For the site. A study that readers expect there stays on the list until it has run."""
    listed = dict(workspace.read("not_run", empty=NOT_RUN).rows())
    awaited = {*DEFAULT_STUDIES, *study_names(workspace)} - {study.name for study in studies}
    reasons = {name: reason for name, reason in listed.items() if name in awaited} | dict(not_run)
    if reasons != listed:
        table = pl.DataFrame(list(reasons.items()), NOT_RUN, orient="row")
        workspace.commit({owners.NOT_RUN: {"not_run": table} if reasons else {}})


def _live_origin(as_of: Day | None) -> date:
    day = as_day(as_of) or date.today()
    if day > date.today():
        raise InputError(f"The date {day} is in the future. Give today's date or an earlier one.")
    return month_end_before(day)


def _as_of(study: Study, live: date) -> Study:
    """Forecasts from a past month get a name of their own, so that the current ones stay."""
    if live == month_end_before(date.today()):
        return study
    suffix, includes = owners.as_of_suffix(live), study.events.includes
    return vary(study, suffix, {"events": {"includes": f"{includes}.{suffix}"}} if includes else {})


def _require_data(sources: pl.DataFrame, offline: bool) -> None:
    if sources.is_empty() or (sources["status"] != "missing").any():
        return
    demo_hint = "`foreshock demo` shows the whole job on simulated data, with no network."
    if offline:
        raise MissingDataError(
            f"The workspace has no downloads yet: run once without --offline. {demo_hint}"
        )
    raise UnreachableError(
        f"No data could be downloaded. {sources['source'][0]}: {sources['problem'][0]} Behind a "
        f"firewall, set HTTPS_PROXY, or FORESHOCK_MIRROR to a mirror's address. {demo_hint}"
    )


def _missing(sources: pl.DataFrame) -> dict[str, str]:
    """The problem, by source."""
    return dict(sources.filter(status="missing").select("source", "problem").rows())


def _source_notes(sources: pl.DataFrame, needed: Sequence[str], live: date) -> list[str]:
    held = dict(sources.remove(status="missing").select("source", "title").rows())
    used = sources.filter(pl.col("source").is_in(needed))
    lacking = "; ".join(used.filter(status="missing")["title"])
    notes = [f"Run without {lacking}, which could not be downloaded."] if lacking else []
    for source in used.iter_rows(named=True):
        if source["status"] == "missing":
            if stand_in := held.get(STAND_INS.get(source["source"])):
                notes.append(f"{stand_in} stands in, and some of its dates differ.")
        elif source["status"] == "stale":
            notes.append(f"{source['title']}: the copy used is {source['age_days']} days old.")
        if source["shortfalls"]:
            notes.append(f"{source['title']}: {' '.join(source['shortfalls'])}")
    if late := used.filter(months_late(live).is_not_null())["source"].sort().to_list():
        notes.append(f"Sources whose data are later than usual: {', '.join(late)}.")
    return notes


def _holds_real_results(workspace: Workspace) -> bool:
    """A user's own panel may stand beside the demo, if the demo was there first."""
    beside_demo = simulated.OWNER in workspace.owners()
    return any(
        not about["simulated"]
        and not (beside_demo and about["chronology"].startswith(PANEL_SOURCE))
        for about in _abouts(workspace)
    )


def _demo_to_drop(workspace: Workspace) -> list[str]:
    """Fictional economies must never stand beside real ones, and only the demo can be rebuilt."""
    if simulated.OWNER not in workspace.owners():
        return []
    studies = [about["study"] for about in _abouts(workspace) if about["simulated"]]
    kept = [f"the study {name}" for name in studies if name not in DEFAULT_STUDIES]
    kept += [f"the round {n}" for n in rounds(workspace).filter("simulated")["round"].unique()]
    if kept:
        raise InputError(
            f"{workspace.root} holds the demo's simulated world and {kept[0]}, which real data "
            "would replace. Give real data a workspace of its own."
        )
    counted = (owner for name in studies for owner in workspace.owners(f"{owners.VARIANT}{name}/"))
    results = (owners.STUDY + name for name in studies)
    return [simulated.OWNER, owners.ANY_CRISIS, *results, *counted]


def _abouts(workspace: Workspace) -> list[dict[str, Any]]:
    """Of the studies whose results are intact: the others are about to be made again."""
    intact = filter(workspace.is_intact, workspace.owners(owners.STUDY))
    return [workspace.read("studies", owner).row(0, named=True) for owner in intact]
