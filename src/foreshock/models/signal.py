"""The signal approach of Kaminsky, Lizondo and Reinhart, on percentiles pooled over units."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from foreshock.models.arrays import Array
from foreshock.models.learner import Learner, check_signs
from foreshock.models.scorers import Signals

_CANDIDATES = 11
_TIE_BREAK = 1e-6


@dataclass(eq=False)
class SignalLearner(Learner):
    """Each indicator signals beyond the threshold with the lowest noise-to-signal ratio."""

    min_tail: float = 0.1
    max_tail: float = 0.2
    min_hit_rate: float = 0.2
    bands: int = 8
    signs: Array | None = None

    def _learn(self, X: Array, y: Array, weight: Array) -> Signals:
        if not (0 < self.min_tail <= self.max_tail < 1 and self.bands >= 1):
            raise ValueError("0 < min_tail <= max_tail < 1 must hold, and bands be at least 1")
        check_signs(self.signs, X)
        signs = np.zeros(X.shape[1]) if self.signs is None else self.signs
        best = [self._best(x, sign, y, weight) for x, sign in zip(X.T, signs, strict=True)]
        side, threshold, hit_rate, ratio = np.array(best).T.copy()
        useful = (hit_rate >= self.min_hit_rate) & (ratio < 1)
        self.feature_importances_ = strength = np.where(useful, 1 / ratio, 0.0)
        signals = X * side > threshold * side
        frequency = signals.mean(axis=0)
        bands = self._bands(signals @ strength, strength.sum(), y, weight)
        base = float(frequency @ strength)
        return Signals(base, side, threshold, hit_rate, ratio, strength, frequency, *bands)

    def _best(self, x: Array, sign: float, y: Array, weight: Array) -> tuple[float, ...]:
        """One indicator's side, threshold, hit rate and noise ratio, on the rows that have it."""
        seen = ~np.isnan(x)
        order = np.flatnonzero(seen)[x[seen].argsort()]
        x, risky, calm = x[order], (weight * y)[order], (weight * (1 - y))[order]
        if not (risky.any() and calm.any()):
            return sign or 1, np.nan, 0.0, np.inf
        places = (len(x) - 1) * (1 - np.linspace(self.min_tail, self.max_tail, _CANDIDATES))
        tried = []
        for way in [int(sign)] if sign else [1, -1]:
            rising = way * x[::way]
            cuts = np.interp(places, np.arange(len(x)), rising)
            fired = len(x) - rising.searchsorted(cuts, "right")
            rates = (_share_of_first(part[::-way], fired) for part in (risky, calm))
            tried.append((np.full(_CANDIDATES, way), cuts, *rates))
        side, cuts, hit_rate, false_rate = np.hstack(tried)
        # No false alarm counts as one, so that no indicator gets an infinite weight.
        false_rate = np.maximum(false_rate, 1 / np.count_nonzero(calm))
        with np.errstate(divide="ignore"):
            ratio = false_rate / hit_rate
        best = np.lexsort((ratio, hit_rate < self.min_hit_rate))[0]
        return side[best], side[best] * cuts[best], hit_rate[best], ratio[best]

    def _bands(self, composite: Array, top: float, y: Array, weight: Array) -> tuple[Array, Array]:
        """The centre of each band of the composite, and its frequency of pre-crisis rows."""
        edges = np.quantile(composite, np.linspace(0, 1, self.bands + 1)[1:-1])
        band = np.unique(np.searchsorted(edges, composite), return_inverse=True)[1]
        size = np.bincount(band, weight)
        centres = np.bincount(band, weight * composite) / size
        # One imagined row at the base rate keeps a band without events above zero.
        rates = (np.bincount(band, weight * y) + np.average(y, weights=weight)) / (size + 1)
        rates = isotonic_regression(rates, weights=size).x
        # A faint slope over the whole range keeps the composite's order where bands are level.
        knots = np.unique([0.0, *centres, top])
        slope = _TIE_BREAK * knots / (top or 1.0)
        return knots, np.interp(knots, centres, rates) * (1 - _TIE_BREAK) + slope


def _share_of_first(weights: Array, counts: Array) -> Array:
    sums = np.append(0.0, weights.cumsum())
    return np.asarray(sums[counts] / sums[-1])
