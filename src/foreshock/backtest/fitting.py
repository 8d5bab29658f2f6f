"""Fitting a study's models and rivals on each fold."""

from collections.abc import Generator
from contextlib import closing
from functools import partial

import numpy as np

from foreshock.backtest.fit_cache import Keys, keep, recall
from foreshock.backtest.members import RIVAL, Candidate, Fit, fit_members
from foreshock.backtest.scheduler import in_order, on_cluster
from foreshock.backtest.splits import Fold
from foreshock.indicators.panel import Panel
from foreshock.models.training import TrainingSet
from foreshock.storage.cache import NO_CACHE, Cache
from foreshock.studies.schema import Study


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


def fit_folds(
    study: Study, panel: Panel, folds: list[Fold], jobs: int, cache: Cache = NO_CACHE
) -> Generator[Fit, None, None]:
    """A member that the cache holds for the same training set is not fitted again."""
    candidates, values = candidates_of(study, panel), panel.readings.values
    seed = study.protocol.seed

    # Threads share the panel and start at once.
    threads = all(each.spec.learner.in_threads for each in candidates)
    shared = threads and not on_cluster()

    def task(fold: Fold, wanted: list[Candidate]) -> partial[Fit]:
        training = training_set(panel, fold, study.channel_of)
        return partial(fit_members, wanted, training if shared else training.detached(), seed)

    def completed(fold: Fold, key: dict[str, str], made: Fit | None) -> Fit:
        """What was just made goes into the cache, and the rest comes out of it."""
        fit = Fit({}, {})
        for candidate in candidates:
            name = candidate.name
            if made and name in made.members:
                own = made
                keep(cache, key.get(name), own, name)
            else:
                # Another run may have dropped it from the cache meanwhile.
                own = recall(cache, key[name], name) or task(fold, [candidate])()
            fit.take(own, name)
        return fit

    cache_keys = Keys(candidates if cache.folder else [], values, seed)
    keys = [cache_keys.of(training_set(panel, fold, study.channel_of)) for fold in folds]
    absent = [[c for c in candidates if c.name not in k or k[c.name] not in cache] for k in keys]
    tasks = (task(fold, wanted) for fold, wanted in zip(folds, absent, strict=True) if wanted)
    with closing(in_order(tasks, sum(map(bool, absent)), jobs, threads=threads)) as fresh:
        for fold, key, wanted in zip(folds, keys, absent, strict=True):
            yield completed(fold, key, next(fresh) if wanted else None)
        next(fresh, None)  # lets the pool finish


def training_set(panel: Panel, fold: Fold, channel_of: dict[str, str] | None = None) -> TrainingSet:
    return TrainingSet(
        X=panel.readings.values,
        at=fold.train,
        places=np.arange(len(panel.columns)),
        left_out=frozenset(fold.left_out),
        y=fold.labels[fold.train].astype(np.int64),
        names=panel.names,
        signs=[column.sign for column in panel.columns],
        families=[column.family for column in panel.columns],
        origin=panel.rows["origin"].to_numpy()[fold.train],
        settled=panel.rows["settled"].to_numpy()[fold.train],
        unit=np.unique(panel.unit_numbers[fold.train], return_inverse=True)[1],
        post_crisis=fold.post_crisis,
        channel_of=channel_of or {},
    )
