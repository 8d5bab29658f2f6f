"""Predictors that say when, or about whom, a row is. Rows come sorted by unit and then time."""

import re
from collections.abc import Sequence

import numpy as np

from foreshock.models.arrays import Array

SAME_LINE = 1 - 1e-5
FEWEST_VALUES = 4
FEWEST_UNITS = 5
SPARSEST_CODES = 10
"""Whole numbers that are spread more thinly than this may be a measure, such as an area."""
ONE_WAY = 0.95
FEWEST_PAIRS = 10
_CODE_NAME = re.compile(r"(^|_)(id|code|case|cert|ifs|key|no)(_|$)|^(unnamed|index$|row$)")


def is_time(X: Array, month: Array) -> Array:
    """Whether each column is the date: a count of periods, or a code such as 2020 or 202003."""
    year, within = np.divmod(month, 12)
    clocks = np.stack([month, year, 100 * year + within, 10 * year + within // 3]).astype(float)
    found = np.zeros(X.shape[1], dtype=bool)
    # Only a column that is level within each origin, and moves one way, needs a closer look.
    order = np.argsort(month, kind="stable")
    steps = np.diff(X[order], axis=0)
    level = ~(np.abs(steps[np.diff(month[order]) == 0]) > 0).any(axis=0)
    for j in np.flatnonzero(level & ((steps > 0).any(axis=0) ^ (steps < 0).any(axis=0))):
        has = ~np.isnan(X[:, j])
        if len(np.unique(X[has, j])) >= FEWEST_VALUES:
            with np.errstate(all="ignore"):
                found[j] = (np.abs(np.corrcoef(X[has, j], clocks[:, has])[0, 1:]) > SAME_LINE).any()
    return found


def is_identifier(X: Array, unit: Array, month: Array, names: Sequence[str], units: int) -> Array:
    """Whether each column numbers the units or the rows. `units` counts all, sampled or not."""
    found = np.zeros(X.shape[1], dtype=bool)
    same_unit = unit[1:] == unit[:-1]
    for j in np.flatnonzero((np.round(X) == X).all(axis=0)).tolist():
        values = X[:, j]
        steps = np.diff(values)[same_unit] / np.diff(month)[same_unit]
        distinct = len(np.unique(values))
        named = bool(_CODE_NAME.search(names[j]))
        if not steps.any():
            dense = distinct >= FEWEST_UNITS and np.ptp(values) <= SPARSEST_CODES * units
            found[j] = 1 < distinct == len(unit) - same_unit.sum() and (named or dense)
        elif distinct == len(values):
            found[j] = named or np.mean(steps == np.median(steps)) >= 0.8
    return found


def is_trend(X: Array, unit: Array) -> Array:
    """Whether each column nearly always moves one way over a quarter of a unit's history."""
    _, first, length = np.unique(unit, return_index=True, return_counts=True)
    later = np.arange(len(unit)) + np.repeat(np.maximum(length // 4, 1), length)
    paired = later < np.repeat(first + length, length)
    change = X[later[paired]] - X[paired]
    rises, falls = (change > 0).sum(axis=0), (change < 0).sum(axis=0)
    moving = rises + falls >= np.maximum((~np.isnan(change)).sum(axis=0) / 2, FEWEST_PAIRS)
    return moving & (np.maximum(rises, falls) >= ONE_WAY * (rises + falls))
