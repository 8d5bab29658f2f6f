"""Choosing predictors by their importance to a learner."""

from collections.abc import Callable

import numpy as np

from foreshock.models.arrays import Array
from foreshock.studies.model_spec import Selection


def select_columns(rule: Selection, width: int, importance: Callable[[Array], Array]) -> Array:
    """Positions of the columns to keep. `importance` fits a learner on the columns it is given.

    scikit-learn's selectors cannot be used: they do not thin the signs along with the columns.
    """
    columns = np.arange(width)
    if rule.method == "importance":
        weights = importance(columns)
        passing = int(np.sum(weights >= rule.threshold * weights.mean()))
        return _strongest(weights, min(max(passing, 1), rule.keep))
    while len(columns) > rule.keep:
        survivors = max(rule.keep, min(int(len(columns) * (1 - rule.step)), len(columns) - 1))
        columns = columns[_strongest(importance(columns), survivors)]
    return columns


def _strongest(weights: Array, count: int) -> Array:
    return np.sort(np.argsort(-weights, kind="stable")[:count])
