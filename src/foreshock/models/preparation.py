"""Capping, scaling and imputation, learned from training rows and kept as numbers.

Each step works on one column at a time, so a prepared column explains exactly one raw column.
"""

from dataclasses import dataclass, fields, replace

import numpy as np

from foreshock.models.arrays import Array

# Tree libraries work in single precision, which overflows not far beyond this.
_LARGEST = 1e30
_RANK_KNOTS = 101


@dataclass(frozen=True, eq=False)
class Preparation:
    """Every field has one entry for each column that the model reads."""

    columns: Array  # positions in the raw input
    low: Array
    high: Array
    knots: Array  # training quantiles; of width zero unless values are ranked
    ranks: Array  # the rank of each knot
    centre: Array
    spread: Array
    fill: Array  # NaN leaves a gap as it is

    def apply(self, X: Array) -> Array:
        Z = np.clip(_finite(X[:, self.columns]), self.low, self.high)
        if self.knots.size:
            for j in range(Z.shape[1]):
                Z[:, j] = np.interp(Z[:, j], self.knots[j], self.ranks[j])
        Z = (Z - self.centre) / self.spread
        return np.ascontiguousarray(np.where(np.isnan(Z), self.fill, Z))

    def keep(self, chosen: Array) -> "Preparation":
        return Preparation(*(getattr(self, part.name)[chosen] for part in fields(self)))


def learn_preparation(X: Array, *, cap: float, scale: str, impute: str) -> Preparation:
    """Columns that are empty or constant in `X` teach nothing, and are dropped."""
    ordered = np.sort(np.clip(_finite(X), -_LARGEST, _LARGEST).T, axis=1)
    low, high = _quantiles(ordered, np.array([0.0, 1.0])).T
    columns = np.flatnonzero(low < high)
    ordered, width = ordered[columns], len(columns)

    low, high = _quantiles(ordered, np.array([cap, 1 - cap])).T
    # A cap would flatten a rare dummy to a constant.
    capped = (low < high) & (cap > 0)
    low, high = np.where(capped, low, -_LARGEST), np.where(capped, high, _LARGEST)

    knots = ranks = np.empty((width, 0))
    if scale == "rank":
        knots = _quantiles(ordered, np.linspace(0, 1, _RANK_KNOTS))
        ranks = np.empty_like(knots)
        for j, (column, points) in enumerate(zip(ordered, knots, strict=True)):
            # Tied values share their middle rank.
            ranks[j] = (column.searchsorted(points) + column.searchsorted(points, "right")) / 2

    zeros, gaps = np.zeros(width), np.full(width, np.nan)
    learned = Preparation(columns, low, high, knots, ranks, zeros, zeros + 1, gaps)
    if scale != "none":
        Z = learned.apply(X)
        spread = np.nanstd(Z, axis=0)
        spread[spread == 0] = 1.0
        learned = replace(learned, centre=np.nanmean(Z, axis=0), spread=spread)
    if impute == "mean":
        return replace(learned, fill=np.nanmean(learned.apply(X), axis=0))
    if impute == "median":
        ordered = np.sort(learned.apply(X).T, axis=1)
        return replace(learned, fill=_quantiles(ordered, np.array([0.5]))[:, 0])
    return learned


def _finite(X: Array) -> Array:
    """An infinity comes from dividing by zero, and is no more a value than NaN is."""
    return np.where(np.isfinite(X), X, np.nan)


def _quantiles(ordered: Array, levels: Array) -> Array:
    """Quantiles of each sorted row, NaN last: `np.nanquantile` without its loop over rows."""
    if not ordered.shape[1]:
        return np.full((len(ordered), len(levels)), np.nan)
    last = np.maximum((~np.isnan(ordered)).sum(axis=1, keepdims=True) - 1, 0)
    position = last * levels
    below = np.take_along_axis(ordered, np.floor(position).astype(int), axis=1)
    above = np.take_along_axis(ordered, np.ceil(position).astype(int), axis=1)
    return np.asarray(below + (above - below) * (position % 1))
