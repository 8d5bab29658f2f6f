"""One study, from the workspace's data to its result tables."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import date
from importlib.metadata import version

import numpy as np
import polars as pl

from foreshock.api.related import Included, range_above
from foreshock.backtest.alerts import no_better_than_chance
from foreshock.backtest.audit import audit
from foreshock.backtest.fitting import fit_folds
from foreshock.backtest.held_out import shuffled_against_walk_forward
from foreshock.backtest.horizons import horizon_tables
from foreshock.backtest.runner import walk
from foreshock.backtest.scheduler import cores
from foreshock.backtest.splits import FEWEST_OF_A_CLASS, LATEST, walk_forward
from foreshock.backtest.tables import (
    channel_scores,
    inputs_seen,
    refit_summary,
    result_tables,
    rival_choices,
)
from foreshock.crises.episodes import caveats, covered_years, episodes, old_arrears, spans
from foreshock.crises.outcomes import label
from foreshock.errors import MissingDataError, StudyError, did_you_mean
from foreshock.explain.contributions import Contributions
from foreshock.explain.records import data_records, records
from foreshock.indicators.inputs import EDITIONS_OF, Inputs, gather, sources_needed
from foreshock.indicators.panel import Panel, build_panel, origins_of, read_rows
from foreshock.indicators.scope import Shared
from foreshock.models.arrays import Array
from foreshock.models.storage import to_table
from foreshock.progress import Progress, silent
from foreshock.storage.cache import Cache
from foreshock.storage.owners import STUDY, VARIANT, current_name
from foreshock.storage.schemas import FLOORS, VARIANTS
from foreshock.storage.workspace import Workspace
from foreshock.studies.load import taken_names
from foreshock.studies.schema import Study
from foreshock.studies.trust import check_allowed
from foreshock.studies.vocabulary import NO_BETTER_THAN_CHANCE
from foreshock.tables import Tables, conform
from foreshock.threads import one_thread

_DEFINITION = pl.Schema({"definition": pl.String()})


@one_thread()
def run_study(
    workspace: Workspace,
    study: Study,
    live: date,
    included: Included | None = None,
    *,
    notes: Sequence[str] = (),
    shared: Shared | None = None,
    jobs: int = -1,
    progress: Progress = silent,
) -> dict[str, Tables]:
    """What to commit, by owner. `live` is the latest origin, and the last day that is known."""
    check_study(study)
    progress(study.title, 0, 1)
    jobs = cores(jobs)
    inputs = gather(workspace, study, shared)
    panel = build_panel(study, inputs, live, jobs)
    floors = included.floors(panel.rows) if included else {}
    floor = floors.get(study.protocol.window_months, pl.DataFrame())
    if included:
        panel = panel.with_column(
            included.column, floor["probability"].to_numpy(), included.study.name
        )
    if unknown := sorted(set(study.audit.keep) - set(panel.names)):
        hint = did_you_mean(unknown[0], panel.names)
        raise StudyError(f"audit.keep names `{unknown[0]}`, no predictor.{hint}")
    folds = walk_forward(panel.rows, study.protocol)
    if not folds or folds[-1].day.year < study.protocol.first_origin:
        raise MissingDataError(
            f"The study {study.name} cannot be trained: no origin from "
            f"{study.protocol.first_origin} to {live} has {FEWEST_OF_A_CLASS} earlier rows before "
            f"a crisis, and as many calm ones, with data and a known outcome. {' '.join(notes)}"
        )
    seen = data_records(workspace, inputs) | {"inputs": inputs_seen(study, panel, folds)}
    seen["breaks"] = inputs.breaks(live)
    timing = _timing(study, inputs, panel)
    # From here on a wide panel needs the memory for its folds.
    inputs, panel = replace(inputs, releases={}), panel.values_only()
    folds, findings = audit(study, inputs, panel, folds, jobs)
    cache = Cache.of(workspace.root)
    made, refits, choices, channels = [], [], [], []
    explained: list[Future[pl.DataFrame]] = []
    contributions = Contributions(study, panel)
    fits = fit_folds(study, panel, folds, jobs, cache)
    # Nothing is known of a classifier of no built-in kind, so it is called by one thread only.
    at_once = 1 if study.has_imported_model else jobs
    with ThreadPoolExecutor(at_once) as beside, closing(fits):
        for refit in walk(study, panel, folds, fits):
            made.append(range_above(refit.forecasts, floor) if included else refit.forecasts)
            refits.append(refit_summary(refit))
            choices.append(rival_choices(study, panel, refit))
            channels.append(channel_scores(study, panel, refit))
            # Earlier refits are explained while the next is calibrated, if there are cores for it.
            if len(explained) >= at_once:
                explained[-at_once].result()
            explained.append(beside.submit(contributions.of, refit))
            if jobs == 1:
                explained[-1].result()
            progress(study.title, sum(f.day <= refit.fold.day for f in folds), len(folds) + 1)
    onsets = spans(inputs.chronology, study.events).filter("dated", pl.col("available") <= live)
    tables = result_tables(study, panel, pl.concat(made), onsets, jobs) | seen
    if no_better_than_chance(tables["scores"], study.protocol):
        notes = [*notes, NO_BETTER_THAN_CHANCE]
    labels = {
        months: _labels(study, inputs, panel, months, live) for months in study.horizon_months
    }
    tables |= horizon_tables(study, panel, pl.concat(made), labels, timing, floors)
    tables |= {
        "refits": pl.concat(refits),
        "rival_choices": pl.concat(choices),
        "channels": pl.concat(channels),
        "audit": findings,
        "floors": conform(panel.keys.hstack(floor).filter(LATEST), FLOORS).drop_nulls(),
        "contributions": pl.concat(each.result() for each in explained),
        "models": to_table(refit.forecaster),
        "study_events": inputs.chronology.events.filter(pl.col("available") <= live),
        "study_episodes": episodes(inputs.chronology, study.events, live),
        "study_coverage": covered_years(inputs.chronology, live),
    }
    tables["study_arrears"] = old_arrears(inputs.chronology, tables["study_episodes"], live)
    if study.audit.shuffled_folds:
        tables["shuffled"] = shuffled_against_walk_forward(
            study, panel, folds[-1], tables["forecasts"], jobs, cache
        )
    tables |= records(workspace, study.name, panel, refit.fold.train, tables)
    if (newest := tables["forecasts"]["origin"].max()) != origins_of(study, live)[-1].item():
        notes = [*notes, f"No data is recent enough for a forecast after {newest!s}."]
    tables["studies"] = _description(study, inputs, panel, tables["forecasts"], notes)
    progress(study.title, 1, 1)
    name = pl.lit(study.name).alias("study")
    named = {table: frame.select(name, pl.all()) for table, frame in tables.items()}
    return {STUDY + study.name: named} | _variants(study, workspace)


def check_study(study: Study) -> None:
    """What can be refused before any data is read."""
    for spec in study.models.values():
        if not spec.built_in and spec.estimator is None:
            check_allowed(spec.kind)
    if study.protocol.real_time and not {*EDITIONS_OF.values()} & {*sources_needed(study)}:
        raise StudyError(
            f"`real_time` would have no effect on {study.name}: none of its predictors or rivals "
            "reads the World Economic Outlook, which alone has past editions."
        )


def _timing(study: Study, inputs: Inputs, panel: Panel) -> Array:
    signs = study.horizons.timing if study.horizon_months else {}
    if not signs:
        return np.empty((panel.rows.height, 0))
    return np.asarray(read_rows(inputs, list(signs), panel.rows) * list(signs.values()))


def _labels(study: Study, inputs: Inputs, panel: Panel, months: int, live: date) -> pl.DataFrame:
    if months == study.protocol.window_months:
        return panel.rows
    protocol = study.protocol.model_copy(update={"horizon_months": months})
    return label(inputs.chronology, panel.rows, study.events, protocol, live)


def _description(
    study: Study, inputs: Inputs, panel: Panel, forecasts: pl.DataFrame, notes: Sequence[str]
) -> pl.DataFrame:
    origin = forecasts["origin"].sort()[-1]
    absent = [] if study.wide else _absent_columns(panel)
    settled = panel.rows.filter(pl.col("outcome").is_not_null())
    description = {
        "title": study.title,
        "crisis": study.events.crisis,
        "chronology": study.events.chronology,
        "origin": origin,
        "horizon_years": study.protocol.window_months // 12,
        "horizon_months": study.protocol.window_months,
        "outcomes_known_through": settled["window_end"].dt.year().max(),
        "simulated": (inputs.chronology.events["basis"] == "simulated").any(),
        "caveats": [*notes, *caveats(inputs.chronology, origin), *inputs.notes, *absent],
        "dating_notes": list(inputs.chronology.notes),
        "definition": study.model_dump_json(exclude_unset=True),
        "release": version("foreshock"),
    }
    texts = dict.fromkeys(("caveats", "dating_notes"), pl.List(pl.String))
    return pl.DataFrame([description], schema_overrides=texts)


def _absent_columns(panel: Panel) -> list[str]:
    """Columns that no unit has. They lower no unit's share of data, so nothing else tells."""
    never = np.isnan(panel.readings.values).all(axis=0)
    now = np.flatnonzero(panel.rows.select(LATEST).to_series().to_numpy())
    lapsed = ~panel.fresh(now, range(len(panel.columns))).any(axis=0) & ~never
    return [
        f"{words}: {'; '.join(panel.columns[at].name for at in np.flatnonzero(marked))}."
        for words, marked in (("No data at all for", never), ("No recent data for", lapsed))
        if marked.any()
    ]


def variant_owner(study: Study) -> str:
    """Forecasts as of a past day are of the same design, though they include another study's."""
    if included := study.events.includes:
        events = study.events.model_copy(update={"includes": current_name(included)})
        study = study.model_copy(update={"events": events})
    return f"{VARIANT}{study.original}/{study.fingerprint}"


def _variants(study: Study, workspace: Workspace) -> dict[str, Tables]:
    """Trying many designs and showing the best flatters a verdict, so each is counted.

    A built-in study changes only with the release or the data at hand, which is no such trial.
    """
    owner, earlier = variant_owner(study), []
    if study.name in taken_names() and workspace.is_intact(STUDY + study.name):
        stored = workspace.read("studies", STUDY + study.name, empty=_DEFINITION)["definition"]
        earlier = [variant_owner(Study.model_validate_json(each)) for each in stored]
    row = study.original, owner.rpartition("/")[2]
    counted = {"variants": pl.DataFrame([row], VARIANTS, orient="row")}
    return {**{each: {} for each in earlier}, owner: counted}
