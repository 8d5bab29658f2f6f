"""Fitting a study's models and rivals on each fold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from foreshock.backtest.splits import Fold
from foreshock.indicators.panel import Panel
from foreshock.models.arrays import Array
from foreshock.models.fit import fit_model
from foreshock.models.headline import Member
from foreshock.models.training import TrainingSet
from foreshock.studies.model_spec import ModelSpec
from foreshock.studies.schema import Study

RIVAL = ModelSpec(kind="logit", signed=True, scale="rank", params={"prior": 1.0, "C": 1e-4})
"""Turns a rival's reading into a probability. Its score remains the reading itself.

The slope is all but fixed: a fitted one would silence a rival that had failed in the training
years, and it is for the out-of-sample record to set its weight.
"""
FLOOR_SHARE_OF_BASE_RATE = 0.05


@dataclass(frozen=True)
class Candidate:
    name: str
    spec: ModelSpec
    columns: list[int]
    signs: list[int]
    best_column: bool = False


@dataclass(frozen=True)
class Fit:
    members: dict[str, Member]
    predictions: dict[str, Array]
    """Each member's own, uncalibrated probability for the fold's test rows."""
    signs: dict[str, int]
    """Each member's first sign: for a rival, its direction."""


def candidates_of(study: Study, panel: Panel) -> list[Candidate]:
    everything = [column.indicator for column in panel.columns if column.role == "predictor"]
    candidates = []
    for name, spec in study.models.items():
        columns = panel.index_of(spec.predictors or everything)
        candidates.append(Candidate(name, spec, columns, [panel.columns[i].sign for i in columns]))
    for name, rival in study.rivals.items():
        columns = panel.index_of(everything if rival.best_column else [study.column_of(name)])
        candidates.append(Candidate(name, RIVAL, columns, [rival.sign], rival.best_column))
    return candidates


def fit_folds(study: Study, panel: Panel, folds: list[Fold], jobs: int) -> Iterator[Fit]:
    candidates, values = candidates_of(study, panel), panel.readings.values
    tasks = (
        delayed(_fit)(candidates, training_set(panel, fold), values[fold.test], study.protocol.seed)
        for fold in folds
    )
    yield from Parallel(n_jobs=jobs, return_as="generator", max_nbytes=None)(tasks)


def training_set(panel: Panel, fold: Fold) -> TrainingSet:
    rows = panel.rows[fold.train]
    X = panel.readings.values[fold.train]
    # A column without data is ignored by every model, and the others keep their places.
    X[:, list(fold.left_out)] = np.nan
    return TrainingSet(
        X=X,
        y=fold.labels[fold.train].astype(np.int64),
        names=[column.indicator for column in panel.columns],
        signs=[column.sign for column in panel.columns],
        families=[column.family for column in panel.columns],
        origin=rows["origin"].to_numpy(),
        settled=rows["settled"].to_numpy(),
        unit=rows["unit"].rank("dense").to_numpy().astype(np.int64),
        post_crisis=panel.readings.values[fold.post_crisis],
    )


def _fit(candidates: list[Candidate], training: TrainingSet, test: Array, seed: int) -> Fit:
    # One thread, so that the result does not depend on the number of jobs or cores.
    with threadpool_limits(1):
        chosen = [_best_column(each, training) if each.best_column else each for each in candidates]
        members = {each.name: _member(each, training, seed) for each in chosen}
        predictions = {name: member.predict(test) for name, member in members.items()}
        return Fit(members, predictions, {each.name: each.signs[0] for each in chosen})


def _best_column(candidate: Candidate, training: TrainingSet) -> Candidate:
    """The column and sign with the highest AUC, where a gap counts as a tie with every row."""
    leads = []
    for column in candidate.columns:
        values = training.X[:, column]
        known = ~np.isnan(values)
        calm, crises = np.sort(values[known & (training.y == 0)]), values[known & (training.y == 1)]
        below, not_above = calm.searchsorted(crises), calm.searchsorted(crises, "right")
        leads.append((below + not_above - len(calm)).sum())
    best = int(np.abs(leads).argmax())
    sign = -1 if leads[best] < 0 else 1
    return replace(candidate, columns=[candidate.columns[best]], signs=[sign])


def _member(candidate: Candidate, training: TrainingSet, seed: int) -> Member:
    columns = candidate.columns
    own = replace(
        training,
        X=training.X[:, columns],
        names=[training.names[index] for index in columns],
        signs=candidate.signs,
        families=[training.families[index] for index in columns],
        post_crisis=training.post_crisis[:, columns],
    )
    floor = FLOOR_SHARE_OF_BASE_RATE * float(training.y.mean())
    member = Member(fit_model(candidate.spec, own, seed), columns, floor, centre=0.0)
    return replace(member, centre=float(member.evidence(member.predict(training.X)).mean()))
