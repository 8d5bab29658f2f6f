"""Capping, scaling and imputation, learned from training rows and kept as numbers.

Each step works on one column at a time, so a prepared column explains exactly one raw column.
"""

from dataclasses import dataclass, fields, replace

import numpy as np

from foreshock.models.arrays import Array

# Tree libraries work in single precision, which overflows not far beyond this.
_LARGEST = 1e30
_RANK_KNOTS = 101
_CELLS_AT_ONCE = 2**16  # so that working copies stay in the CPU's cache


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
        Z = np.empty((len(X), len(self.columns)))
        for block in _blocks(*Z.shape):
            own = self.keep(block)
            scaled = own._scaled(_by_column(X[:, own.columns]))
            Z[:, block] = np.where(np.isnan(scaled), own.fill[:, None], scaled).T
        return Z

    def _scaled(self, by_column: Array) -> Array:
        """Gaps stay gaps, and a sorted column stays sorted."""
        Z = np.clip(by_column, self.low[:, None], self.high[:, None])
        if self.knots.size:
            for j, column in enumerate(Z):
                Z[j] = np.interp(column, self.knots[j], self.ranks[j])
        Z -= self.centre[:, None]
        Z /= self.spread[:, None]
        return Z

    def keep(self, chosen: Array | slice) -> "Preparation":
        return Preparation(*(getattr(self, part.name)[chosen] for part in fields(self)))


def learn_preparation(X: Array, *, cap: float, scale: str, impute: str) -> Preparation:
    """Columns that are empty or constant in `X` teach nothing, and are dropped."""
    parts = [_learn(X, block, cap, scale, impute) for block in _blocks(*X.shape)]
    names = [each.name for each in fields(Preparation)]
    return Preparation(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))


def _learn(X: Array, block: slice, cap: float, scale: str, impute: str) -> Preparation:
    ordered = np.clip(_by_column(X[:, block]), -_LARGEST, _LARGEST)
    ordered.sort(axis=1)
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
    learned = Preparation(block.start + columns, low, high, knots, ranks, zeros, zeros + 1, gaps)
    if not width or (scale, impute) == ("none", "none"):
        return learned
    Z = learned._scaled(ordered)
    if scale != "none":
        centre, spread = np.nanmean(Z, axis=1), np.nanstd(Z, axis=1)
        spread[spread == 0] = 1.0
        learned = replace(learned, centre=centre, spread=spread)
        Z = (Z - centre[:, None]) / spread[:, None]
    if impute == "mean":
        return replace(learned, fill=np.nanmean(Z, axis=1))
    if impute == "median":
        return replace(learned, fill=_quantiles(Z, np.array([0.5]))[:, 0])
    return learned


def _blocks(rows: int, width: int) -> list[slice]:
    step = max(_CELLS_AT_ONCE // max(rows, 1), 8)
    return [slice(start, start + step) for start in range(0, max(width, 1), step)]


def _by_column(X: Array) -> Array:
    """A copy with a row for each column. An infinity comes from dividing by zero, and is a gap."""
    turned = np.array(X.T, dtype=float, order="C")
    turned[np.isinf(turned)] = np.nan
    return turned


def _quantiles(ordered: Array, levels: Array) -> Array:
    """Quantiles of each sorted row, NaN last: `np.nanquantile` without its loop over rows."""
    if not ordered.shape[1]:
        return np.full((len(ordered), len(levels)), np.nan)
    last = np.maximum((~np.isnan(ordered)).sum(axis=1, keepdims=True) - 1, 0)
    position = last * levels
    below = np.take_along_axis(ordered, np.floor(position).astype(int), axis=1)
    above = np.take_along_axis(ordered, np.ceil(position).astype(int), axis=1)
    return np.asarray(below + (above - below) * (position % 1))
