"""How much each training row counts. Weights average one, so that penalties keep their meaning."""

import numpy as np

from foreshock.models.arrays import Array

_DAYS_A_YEAR = 365.25
_MAX_HALVINGS = 40  # keeps the oldest events from vanishing, and their class with them


def by_recency(origin: Array, half_life_years: float | None) -> Array:
    if half_life_years is None:
        return np.ones(len(origin))
    age = (origin.max() - origin) / np.timedelta64(1, "D") / _DAYS_A_YEAR
    weight = 0.5 ** np.minimum(age / half_life_years, _MAX_HALVINGS)
    return np.asarray(weight / weight.mean())


def balanced(y: Array, weight: Array) -> Array:
    """`weight`, scaled so that both classes count the same."""
    return np.asarray(weight / np.bincount(y, weight)[y] * len(y) / 2)
