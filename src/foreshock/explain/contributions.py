"""Contributions to published probabilities, through the combination and its calibration."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from foreshock.backtest.runner import Refit
from foreshock.backtest.splits import explained_origin
from foreshock.explain.shapley import Attribution, attribute, rescale
from foreshock.indicators.panel import Panel, coded
from foreshock.models.arrays import Array, logistic
from foreshock.models.headline import Forecaster, Member
from foreshock.studies.schema import Study
from foreshock.studies.vocabulary import BASE, HEADLINE, WITHOUT_CHANCE


def explain(
    forecaster: Forecaster,
    models: Iterable[str],
    given: Array,
    X: Array,
    recovering: Array,
    seed: int,
) -> dict[str, Attribution]:
    """For each model, a base and values by column of X that sum to its published probability.

    X is the rows that were `given`, as the forecaster has filled them. A member's Shapley values
    are rescaled to its log-odds, which combine linearly; the weighted sum is rescaled to the
    probability. An inferred value is never safer than the median, but trees can put the median
    below the average row. That is no news of the unit, and goes to its base.
    """
    inferred = np.isfinite(X) & ~np.isfinite(given)
    combinations = {model: forecaster.combinations[model] for model in models}
    needed = {name for each in combinations.values() for name in each.members}
    parts = {name: _evidence(forecaster.members[name], X, seed) for name in needed}
    explained = {}
    for model, combination in combinations.items():
        base = combination.odds({name: part.base for name, part in parts.items()}, recovering)
        own = list(zip(combination.weights, [parts[n] for n in combination.members], strict=True))
        odds = sum((weight * part.values for weight, part in own), np.zeros(X.shape))
        squares = [(weight * part.error) ** 2 for weight, part in own if part.error is not None]
        base, values = rescale(base, odds, logistic)
        error = np.sqrt(sum(squares)) * _stretch(odds, values) if np.any(squares) else None
        unearned = np.where(inferred & (values < 0), values, 0.0)
        explained[model] = Attribution(base + unearned.sum(axis=1), values - unearned, error)
    return explained


def _evidence(member: Member, X: Array, seed: int) -> Attribution:
    """By column of X."""
    own = attribute(member.model, X[:, member.columns], seed=seed)
    base, values = rescale(own.base, own.values, member.evidence)
    error = None if own.error is None else own.error * _stretch(own.values, values)
    return Attribution(base, values, error).widened(member.columns, X.shape[1])


def _stretch(before: Array, after: Array) -> Array:
    size = np.maximum(np.abs(before).sum(axis=1, keepdims=True), np.finfo(float).tiny)
    return np.asarray(np.abs(after).sum(axis=1, keepdims=True) / size)


class Contributions:
    """A table for each refit, of its explained origins. A contribution of zero has no row."""

    def __init__(self, study: Study, panel: Panel) -> None:
        self._panel, self._seed = panel, study.protocol.seed
        wanted = explained_origin(study.protocol) & ~pl.col("status").is_in(WITHOUT_CHANCE)
        self._wanted = panel.rows.select(wanted).to_series().to_numpy()
        self._models = [HEADLINE, *study.models]
        self._coded_models, self._names = coded(self._models), coded([BASE, *panel.names])

    def of(self, refit: Refit) -> pl.DataFrame:
        panel, wanted = self._panel, self._wanted[refit.fold.test]
        rows = refit.fold.test[wanted]
        explained = explain(
            refit.forecaster,
            self._models,
            panel.readings.values[rows],
            refit.filled[wanted],
            panel.rows["recovery"].to_numpy()[rows],
            self._seed,
        )
        frames = []
        for place, (model, (base, values, error)) in enumerate(explained.items()):
            cells = np.column_stack([base, values])
            if model == HEADLINE:
                cells[:, -1] += np.fmax(panel.floor[rows] - cells.sum(axis=1), 0)
            row, column = np.divmod(held := np.flatnonzero(cells), cells.shape[1])
            errors = pl.Series([None], dtype=pl.Float64).new_from_index(0, len(held))
            found = {
                "model": self._coded_models.new_from_index(place, len(held)),
                "indicator": self._names.gather(column),
                "value": cells.take(held),
                "error": errors if error is None else np.pad(error, ((0, 0), (1, 0))).take(held),
            }
            frames.append(panel.keys[rows[row]].hstack(pl.DataFrame(found)))
        return pl.concat(frames)
