"""Shapley regressions: does a predictor's contribution go with the outcome on held-out rows?

They show association, not cause.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.special import ndtr

from foreshock.errors import InputError
from foreshock.models.arrays import Array, logistic

_MAX_STEPS = 60
_CONVERGED = 1e-9
_COLLINEAR = 1e-6  # of a column's length, left after the columns before it are taken out
_CERTAIN = 1e-10  # a fitted probability this near to 0 or 1
_TRACE = 0.01  # of a column's spread, left in the rows that are not fitted with certainty


def shapley_regression(
    values: ArrayLike,
    outcome: ArrayLike,
    inputs: ArrayLike,
    names: Sequence[str],
    clusters: ArrayLike,
) -> pl.DataFrame:
    """A logit of the outcome on a constant and the Shapley `values`, with clustered errors.

    One row for each of `names`, in order: `name, coefficient, standardised, error, z, p, share,
    direction, note`. `p` is the upper tail, as only a positive coefficient is evidence. `direction`
    is the sign of the raw input in the same regression on `inputs`. What cannot be estimated is
    null, and `note` says why. Rows whose outcome is NaN are left out.
    """
    phi, y, raw = (np.asarray(each, dtype=float) for each in (values, outcome, inputs))
    known = ~np.isnan(y)
    phi, y, raw, groups = phi[known], y[known], raw[known], np.asarray(clusters)[known]
    if not np.isfinite(phi).all():
        raise InputError("Shapley values must be finite. Leave out the rows that have none.")

    slope, error, notes = _regress(phi, y, np.unique(groups, return_inverse=True)[1])
    size = np.abs(phi)[phi.any(axis=1)]
    share = (size / size.sum(axis=1, keepdims=True)).sum(axis=0) / max(len(size), 1)
    spread = phi.std(axis=0, ddof=1) if len(phi) > 1 else np.nan
    table = {
        "name": pl.Series(names, dtype=pl.String),
        "coefficient": slope,
        "standardised": slope * spread,
        "error": error,
        "z": slope / error,
        "p": ndtr(-slope / error),
        "share": share,
        "direction": np.sign(_directions(raw, y)),
        "note": pl.Series(notes, dtype=pl.String),
    }
    return pl.DataFrame(table).fill_nan(None).cast({"direction": pl.Int8})


def _regress(columns: Array, y: Array, groups: Array) -> tuple[Array, Array, list[str | None]]:
    """Slopes, their clustered errors, and the reason for each that is missing."""
    width = columns.shape[1]
    slope, error = np.full((2, width), np.nan)
    if len(np.unique(y)) < 2:
        return slope, error, ["the outcome does not vary"] * width
    if not groups.any():
        return slope, error, ["only one cluster"] * width
    design, kept, spread = _design(columns)
    rows, terms = design.shape
    if rows <= terms:
        return slope, error, ["too few rows"] * width

    beta, residual, curvature, settled = _solve(design, y)
    scores = np.zeros((groups.max() + 1, terms))
    np.add.at(scores, groups, design * residual[:, None])
    correction = len(scores) / (len(scores) - 1) * (rows - 1) / (rows - terms)
    variance = correction * ((scores @ np.linalg.pinv(curvature, hermitian=True)) ** 2).sum(axis=0)
    slope[kept] = np.where(settled, beta, np.nan)[1:] / spread
    error[kept] = np.where(settled, np.sqrt(variance), np.nan)[1:] / spread

    notes = np.full(width, None)
    notes[np.isnan(slope)] = "separates the outcomes"
    notes[~kept] = "constant, or a sum of other columns"
    return slope, error, list(notes)


def _design(columns: Array) -> tuple[Array, Array, Array]:
    """A constant and the standard scores of the independent columns; which those are; their sd."""
    kept = np.ptp(columns, axis=0) > 1e-12 * np.abs(columns).max(axis=0)
    spread = np.where(kept, columns.std(axis=0), 1.0)
    scores = (columns - columns.mean(axis=0)) / spread
    basis, rank = np.empty((min(columns.shape), len(columns))), 0
    for j in np.flatnonzero(kept):
        rest = scores[:, j] - basis[:rank] @ scores[:, j] @ basis[:rank]
        length = np.linalg.norm(rest)
        kept[j] = length > _COLLINEAR * np.sqrt(len(columns))
        if kept[j]:
            basis[rank], rank = rest / length, rank + 1
    return np.column_stack([np.ones(len(columns)), scores[:, kept]]), kept, spread[kept]


def _solve(design: Array, y: Array) -> tuple[Array, Array, Array, Array]:
    """Coefficients, residuals, the loss's curvature, and which coefficients are finite."""

    def loss(beta: Array) -> float:
        return float(np.logaddexp(0.0, (1 - 2 * y) * (design @ beta)).sum())

    beta = np.zeros(design.shape[1])
    for _ in range(_MAX_STEPS):
        fitted = logistic(design @ beta)
        curvature = design.T * (fitted * (1 - fitted)) @ design
        step = np.linalg.lstsq(curvature, design.T @ (y - fitted))[0]
        if np.abs(step).max() < _CONVERGED:
            break
        allowed = loss(beta) * (1 + _CONVERGED)
        while loss(beta + step) > allowed:
            step /= 2
        beta += step
    # Separated rows end up fitted with certainty. A coefficient is finite if the other rows fix it.
    uncertain = design[fitted * (1 - fitted) > _CERTAIN]
    fixed = np.einsum("ij,ji->i", np.linalg.pinv(uncertain, rcond=1e-10), uncertain)
    # A mere trace of the column in those rows would fix it too, but at any size.
    enough = (uncertain.std(axis=0) if len(uncertain) else 0.0) > _TRACE
    return beta, y - fitted, curvature, (fixed > 1 - _COLLINEAR) & enough


def _directions(raw: Array, y: Array) -> Array:
    """Slopes of the outcome on the raw inputs, with each missing value at its column's median."""
    slopes = np.full(raw.shape[1], np.nan)
    if len(np.unique(y)) < 2:
        return slopes
    seen = np.isfinite(raw)
    medians = [
        np.median(x[has]) if has.any() else 0.0 for x, has in zip(raw.T, seen.T, strict=True)
    ]
    design, kept, _ = _design(np.where(seen, raw, medians))
    slopes[kept] = _solve(design, y)[0][1:]
    return slopes
