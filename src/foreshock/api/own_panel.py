"""The whole job on a user's own panel, with no study file."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl
import tomli_w
from filelock import FileLock

from foreshock.api.panel_study import infer_study
from foreshock.api.report import Report
from foreshock.api.run import Results, run
from foreshock.atomic import write_atomically
from foreshock.backtest.scheduler import cluster
from foreshock.errors import InputError, WorkspaceError
from foreshock.fingerprint import digest
from foreshock.indicators.inputs import PANEL_OWNER, PANEL_SOURCE
from foreshock.periods import DateOrder
from foreshock.progress import Progress, silent
from foreshock.results.report import OWNER, study_names
from foreshock.sources.sheets import Readable, Table, read_table, snake_case
from foreshock.sources.user.panel import OwnPanel, read_panel
from foreshock.sources.user.request import MAX_LAG, as_frame, some
from foreshock.sources.user.timing import SAFE_LAGS
from foreshock.storage.memory import MemoryWorkspace
from foreshock.storage.schemas import PANELS
from foreshock.storage.workspace import Place, Workspace
from foreshock.studies.load import study_from, taken_names
from foreshock.studies.schema import Study
from foreshock.studies.vocabulary import span
from foreshock.tables import Frequency, Tables
from foreshock.words import as_list

LONGEST_NAME = 60
UNLAGGED = "Each row is taken as known when its period ends, with no lag for publication."


@dataclass(frozen=True, repr=False)
class PanelResults(Results):
    study_file: Path | None
    understood: pl.DataFrame
    """How the panel was read, and what was assumed."""


def backtest_panel(
    data: Readable,
    *,
    time: str,
    event: str,
    unit: str | None = None,
    rivals: Sequence[str] | str = (),
    name: str | None = None,
    replace: bool = False,
    horizon: int | None = None,
    lag: int | None = None,
    first_origin: int | None = None,
    keep: Sequence[str] | str = (),
    drop: Sequence[str] | str = (),
    shuffled: bool = False,
    sheet: str | None = None,
    decimal: str | None = None,
    dates: DateOrder | None = None,
    frequency: Frequency | None = None,
    missing: Sequence[str] = (),
    jobs: int = -1,
    scheduler: str | None = None,
    workspace: Place = None,
    progress: Progress = silent,
) -> PanelResults:
    """Backtest a file or a data frame with a row for each unit and period.

    Parameters
    ----------
    data : path, or Polars or pandas data frame
    time, event : str
        The columns of periods, and of onsets or flags on every crisis period.
    unit : str, optional
        The column of units, if there are several.
    rivals : str or sequence of str, optional
        Columns to beat; "-COL" if low values are risky. By default, the best column.
    name : str, optional
        The study's; by default the file's, or "panel".
    replace : bool, default False
        Give up a study of that name which was made from other data.
    horizon, lag : int, optional
        In the panel's periods: how far to look ahead (2 years, 4 quarters or 12 months), and how
        long predictors take to be published (as long as for `add`).
    first_origin : int, optional
        The year at whose end forecasts begin.
    keep, drop : str or sequence of str, optional
        Columns to use whatever the audit finds, and columns not to use.
    shuffled : bool, default False
        Also score on shuffled folds, to show what that shortcut is worth.
    sheet, decimal, dates, frequency, missing : optional
        As for `add`.
    jobs, scheduler, workspace, progress : optional
        As for `run`. With `workspace=MemoryWorkspace()` nothing is written.

    Returns
    -------
    Results
        With the `report`, what was `understood` of the data, and the `study_file`.

    Examples
    --------
    >>> import foreshock
    >>> memory = foreshock.MemoryWorkspace()
    >>> columns = {"unit": "country", "time": "year", "event": "crisis"}
    >>> foreshock.backtest_panel("panel.csv", **columns, workspace=memory).report.name
    'panel'
    """
    place = Workspace.of(workspace)
    file_name = Path(data).name if isinstance(data, str | os.PathLike) else None
    name = _free_name(place, name, file_name)
    whole = read_table(
        data,
        sheet=sheet,
        decimal=decimal,
        dates=dates,
        frequency=frequency,
        missing=as_list(missing),
    )
    table = _without(whole, as_list(drop), used=[unit, time, event, *as_list(keep)])
    panel = read_panel(table, source_of(name), unit, time, event)
    for option, periods in (("horizon", horizon), ("lag", lag)):
        if not 0 <= (periods or 0) <= (most := MAX_LAG // panel.months):
            raise InputError(f"--{option} must be from 0 to {most} periods, not {periods}.")
    kept = [_numeric(table, panel, each) for each in as_list(keep)]
    signs = _signs(table, panel, as_list(rivals))
    predictors = [c for c in panel.values if c != table.column(time) or c in (*kept, *signs)]
    if not predictors:
        raise InputError(f"{table.origin} has no numeric column to predict with. {table.listing()}")

    lag_months = SAFE_LAGS[panel.frequency] if lag is None else lag * panel.months
    lag = math.ceil(lag_months / panel.months)
    record = pl.DataFrame([(name, file_name, _checksum(whole))], PANELS, orient="row")
    tables = {**panel.tables(lag_months), "panels": record}
    about = {"name": name, "title": table.column(event), "caveats": [] if lag else [UNLAGGED]}
    settings = about | infer_study(
        panel, tables, predictors, signs, horizon=horizon, lag=lag, first_origin=first_origin
    )
    settings["audit"] = {"keep": [panel.keys[each] for each in kept], "shuffled_folds": shuffled}
    study = study_from(settings)
    understood = _understood(panel, study, predictors, lag_months)
    file = None if isinstance(place, MemoryWorkspace) else place.root / "studies" / f"{name}.toml"
    with _taking_turns(place, panel.source) if file else nullcontext():
        if not replace:
            _refuse_other_data(place.reopened(), name, record["checksum"][0])
        with cluster(scheduler):
            results = run_on_panel(place, tables, [study], jobs, progress)
        if file and (earlier := _write_study(file, settings)):
            understood["earlier study file"] = f"kept as {earlier.name}"
    return PanelResults(
        results.reports, results.site, results.sources, {}, file, as_frame(understood)
    )


def source_of(name: str) -> str:
    """The name of a panel's chronology, and the first part of its series' ids."""
    return PANEL_SOURCE + name


def run_on_panel(
    workspace: Workspace, tables: Tables, studies: list[Study], jobs: int, progress: Progress
) -> Results:
    """Store a panel and run its studies. If that fails, the earlier ones are put back."""
    owner = PANEL_OWNER + studies[0].events.chronology
    earlier = workspace.reopened()
    workspace.commit({owner: tables})
    try:
        return run(studies, offline=True, jobs=jobs, workspace=workspace, progress=progress)
    except BaseException:
        owners = [owner, *(OWNER + study.name for study in studies)]
        workspace.commit({each: earlier.held_by(each) for each in owners})
        raise


@contextmanager
def _taking_turns(workspace: Workspace, source: str) -> Iterator[None]:
    """Of two runs under one name, the second waits, and so sees what the first has stored."""
    lock = FileLock(workspace.root / f"{source}.lock")
    try:
        lock.acquire()
    except OSError as error:
        raise WorkspaceError(
            f"Could not write to the workspace {workspace.root}: {error}"
        ) from error
    try:
        yield
    finally:
        lock.release()


def _refuse_other_data(workspace: Workspace, name: str, checksum: str) -> None:
    owner = PANEL_OWNER + source_of(name)
    held = workspace.read("panels", owner, empty=PANELS)
    if owner in workspace.owners() and checksum not in held["checksum"]:
        origin = "".join(f" ({file} as it was then)" for file in held["file"].drop_nulls())
        raise InputError(
            f"The study {name!r} holds an earlier panel{origin}. Choose another --name to keep "
            "both, or pass --replace to give up that panel and its results."
        )


def _checksum(table: Table) -> str:
    """Of the cells, so that a file is the same under any path and with any options."""
    parts = [
        digest(cells.to_numpy() if cells.dtype.is_numeric() else cells.to_list())
        for cells in table.cells
    ]
    return digest(table.columns, parts)


def _free_name(workspace: Workspace, name: str | None, file_name: str | None) -> str:
    if name is None:
        stem = (file_name or "").partition(".")[0]
        name = "_".join(re.findall(r"[a-z0-9]+", snake_case(stem)))[:50] or "panel"
        name = f"{name}-panel" if name in taken_names() else name
    if not re.fullmatch(rf"[a-z0-9][a-z0-9_-]{{0,{LONGEST_NAME - 1}}}", name):
        raise InputError(
            f"{name!r} cannot be a name. Pass --name with up to {LONGEST_NAME} lower-case letters, "
            "digits, hyphens and underscores."
        )
    held = name in study_names(workspace)
    if name in taken_names() or (
        held and Report(workspace, name).about["chronology"] != source_of(name)
    ):
        raise InputError(f"{name!r} is the name of another study. Choose one with --name.")
    return name


def _without(table: Table, drop: Sequence[str], used: Sequence[str | None]) -> Table:
    dropped = {table.column(each) for each in drop}
    if needed := dropped & {table.column(each) for each in used if each}:
        raise InputError(f"--drop names {min(needed)!r}, which another option uses. Remove one.")
    rest = table.rewritten(table.cells.drop(dropped))
    rest.left_out = table.left_out
    return rest


def _numeric(table: Table, panel: OwnPanel, column: str) -> str:
    if (heading := table.column(column)) not in panel.values:
        raise InputError(
            f"{heading!r} is not a numeric predictor. Choose from: {some(list(panel.values))}."
        )
    return heading


def _signs(table: Table, panel: OwnPanel, rivals: Sequence[str]) -> dict[str, int]:
    signs: dict[str, int] = {}
    for rival in rivals:
        low_is_risky = rival.startswith("-") and rival not in table.columns
        heading, sign = _numeric(table, panel, rival[low_is_risky:]), -1 if low_is_risky else 1
        if signs.setdefault(heading, sign) != sign:
            raise InputError(f"--rival gives {heading!r} as risky both high and low. Choose one.")
    return signs


def _understood(
    panel: OwnPanel, study: Study, predictors: list[str], lag_months: int
) -> dict[str, str]:
    units, periods = panel.rows["unit"].unique().sort().to_list(), panel.rows["period"].sort()
    marks = "as onsets" if panel.marks_onsets else "flagged in every period"
    horizon = span(study.protocol.window_months) if study.protocol.window_months else "same period"
    return {
        "study": study.name,
        "units": f"{len(units):,}: {some(units)}",
        "rows": f"{panel.rows.height:,}, {panel.frequency}, {periods[0]} to {periods[-1]}",
        "episodes": f"{panel.spells.height:,}, {marks}",
        "predictors": f"{len(predictors):,}: {some(predictors)}",
        "rivals": ", ".join(study.rivals),
        "horizon (--horizon)": horizon,
        "publication lag (--lag)": span(lag_months) if lag_months else "none",
        "first origin (--first-origin)": f"the end of {study.protocol.first_origin}",
        "left out": "; ".join(panel.left_out) or "nothing",
    }


def _write_study(file: Path, settings: dict[str, Any]) -> Path | None:
    """A different file of that name may hold the user's edits, so it is set aside and returned."""
    heading = "# Edit this file, then repeat the study in the same workspace: foreshock run FILE\n"
    content, earlier = (heading + tomli_w.dumps(settings)).encode(), None
    try:
        if file.exists() and file.read_bytes() != content:
            spare = (file.with_suffix(f".{number}.toml") for number in count(1))
            earlier = file.rename(next(each for each in spare if not each.exists()))
        write_atomically(file, content)
    except OSError as error:
        raise WorkspaceError(f"Could not write the study file {file}: {error}") from error
    return earlier
