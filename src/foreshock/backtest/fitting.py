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

RIVAL = ModelSpec(kind="logit", signed=True, scale="rank", params={"C": 10.0})
"""Turns a rival's reading into a probability. Its score remains the reading itself."""
FLOOR_SHARE_OF_BASE_RATE = 0.05


@dataclass(frozen=True)
class Candidate:
    name: str
    spec: ModelSpec
    columns: list[int]
    signs: list[int]


@dataclass(frozen=True)
class Fit:
    members: dict[str, Member]
    predictions: dict[str, Array]
    """Each member's own, uncalibrated probability for the fold's test rows."""


def candidates_of(study: Study, panel: Panel) -> list[Candidate]:
    everything = [column.indicator for column in panel.columns if column.role == "predictor"]
    candidates = []
    for name, spec in study.models.items():
        columns = panel.index_of(spec.predictors or everything)
        candidates.append(Candidate(name, spec, columns, [panel.columns[i].sign for i in columns]))
    for name, rival in study.rivals.items():
        columns = panel.index_of([study.column_of(name)])
        candidates.append(Candidate(name, RIVAL, columns, [rival.sign]))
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
    return TrainingSet(
        X=panel.readings.values[fold.train],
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
        members = {each.name: _member(each, training, seed) for each in candidates}
        return Fit(members, {name: member.predict(test) for name, member in members.items()})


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
