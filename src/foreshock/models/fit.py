"""From a specification and a training set to a frozen model."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from foreshock.errors import StudyError
from foreshock.models.arrays import Array
from foreshock.models.cores import Core, Linear
from foreshock.models.frozen import Frozen
from foreshock.models.learners import core_of, make_learner
from foreshock.models.linear import POST_CRISIS
from foreshock.models.preparation import Preparation, learn_preparation
from foreshock.models.selection import select_columns
from foreshock.models.training import TrainingSet
from foreshock.models.tuning import search_grid
from foreshock.models.weights import balanced, by_recency
from foreshock.studies.model_spec import ModelSpec

_BACKGROUND_ROWS = 16
_BACKGROUND_POOL = 512
_SMOTE_NEIGHBOURS = 5


def fit_model(spec: ModelSpec, training: TrainingSet, seed: int) -> Frozen:
    """Fit on one thread, with the same result for the same seed.

    A training set with one class, or no predictor that varies, gives its smoothed base rate.
    """

    def fit(params: dict[str, Any], rows: TrainingSet) -> Frozen:
        chosen = spec.model_copy(update={"params": spec.params | params})
        return replace(_fit(chosen, rows, seed), tuned=params)

    with threadpool_limits(1):
        return fit(search_grid(spec.grid, training, fit), training)


def _fit(spec: ModelSpec, training: TrainingSet, seed: int) -> Frozen:
    X, y = np.asarray(training.X, dtype=float), training.y.astype(int)
    if len(np.unique(y)) < 2:
        X = X[:0]
    preparation = learn_preparation(X, cap=spec.capping, scale=spec.scaling, impute=spec.imputation)
    core: Core
    if len(preparation.columns):
        if spec.select:
            preparation = preparation.keep(
                select_columns(
                    spec.select,
                    len(preparation.columns),
                    lambda kept: _importance(spec, training, preparation.keep(kept), seed),
                )
            )
        core = core_of(spec.kind, _train(spec, training, preparation, seed))
    else:
        log_odds = np.log((y.sum() + 0.5) / (len(y) - y.sum() + 0.5))
        core = Linear(float(log_odds), np.empty(0), np.empty(0))
    names, families = tuple(training.names), tuple(training.families)
    background = _background(core, preparation, X, seed)
    return Frozen(spec.kind, names, families, {}, preparation, core, background)


def _train(spec: ModelSpec, training: TrainingSet, preparation: Preparation, seed: int) -> Any:
    """The fitted estimator."""
    Z, y = preparation.apply(training.X), training.y.astype(int)
    weight = by_recency(training.origin, spec.half_life_years)
    if spec.balance == "weights":
        weight = balanced(y, weight)
    if spec.balance == "smote":
        Z, y, weight = _smote(Z, y, weight, seed)
    if spec.kind == "multinomial" and len(training.post_crisis):
        count = len(training.post_crisis)
        Z = np.vstack([Z, preparation.apply(training.post_crisis)])
        y, weight = np.append(y, np.full(count, POST_CRISIS)), np.append(weight, np.ones(count))

    learner = make_learner(spec, np.asarray(training.signs, dtype=int)[preparation.columns], seed)
    weighted = spec.balance == "weights" or spec.half_life_years is not None
    if weighted and not has_fit_parameter(learner, "sample_weight"):
        raise StudyError(
            f'{spec.kind} takes no row weights. Remove `half_life_years` and balance = "weights".'
        )
    try:
        with warnings.catch_warnings():
            if spec.kind == "neural-net":  # stopped early on purpose
                warnings.simplefilter("ignore", ConvergenceWarning)
            return learner.fit(Z, y, **({"sample_weight": weight} if weighted else {}))
    except MemoryError:
        raise
    except Exception as error:  # libraries check parameters only now, each with its own errors
        reason = str(error).strip().partition("\n")[0]
        raise StudyError(f"{spec.kind} could not be fitted; check its params: {reason}") from error


def _smote(Z: Array, y: Array, weight: Array, seed: int) -> tuple[Array, Array, Array]:
    from imblearn.over_sampling import SMOTE  # slow to import

    neighbours = min(_SMOTE_NEIGHBOURS, int(np.bincount(y).min()) - 1)
    if not neighbours:
        return Z, y, weight
    more_Z, more_y = SMOTE(k_neighbors=neighbours, random_state=seed).fit_resample(Z, y)
    # Synthetic rows follow the real ones and have no date, so they get their class's mean weight.
    class_means = np.bincount(y, weight) / np.bincount(y)
    return more_Z, more_y, np.append(weight, class_means[more_y[len(y) :]])


def _importance(
    spec: ModelSpec, training: TrainingSet, preparation: Preparation, seed: int
) -> Array:
    """The learner's own importances; those of extra trees where it has none."""
    learner = _train(spec, training, preparation, seed)
    if not hasattr(learner, "feature_importances_"):
        stand_in = spec.model_copy(update={"kind": "extra-trees", "params": {}})
        learner = _train(stand_in, training, preparation, seed)
    return np.asarray(np.nan_to_num(learner.feature_importances_), dtype=float)


def _background(core: Core, preparation: Preparation, X: Array, seed: int) -> Array:
    """Training rows spread evenly from the safest to the riskiest."""
    pool = preparation.apply(X[np.random.default_rng(seed).permutation(len(X))[:_BACKGROUND_POOL]])
    if len(pool) <= _BACKGROUND_ROWS:
        return pool
    middles = (np.arange(_BACKGROUND_ROWS) + 0.5) / _BACKGROUND_ROWS * len(pool)
    return np.take(pool, np.argsort(core.score(pool), kind="stable")[middles.astype(int)], axis=0)
