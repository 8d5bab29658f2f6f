"""Predictors whose values, or whose gaps, mark out the crises themselves.

AUC cannot tell a copy from a strong warning: a bank's capital can reach 0.997. A copy differs in
that almost every row on its side of one cut is a crisis row, where a warning raises false alarms.
"""

from dataclasses import dataclass

import numpy as np

from foreshock.models.arrays import Array

FEWEST_ROWS = 4
MOST_FALSE_ALARMS = 0.1
"""As a share of the other rows: precision alone is cheap where most rows are crises."""


@dataclass(frozen=True)
class Bar:
    recall: float
    precision: float
    episodes: int


FLAG = Bar(recall=0.7, precision=0.85, episodes=2)
MEASURE = Bar(recall=0.9, precision=0.95, episodes=8)
"""Higher, because an honest measure can put a handful of crises on top."""
GAPS = Bar(recall=0.5, precision=0.85, episodes=4)
GAPS_SEPARATION, GAPS_EPISODES = 0.8, 10
"""Gaps also give the outcome away if this much more common in crisis rows than in the others."""


@dataclass(frozen=True)
class Target:
    """Rows that a predictor might mark out."""

    name: str
    rows: Array
    """Row numbers."""
    starts: Array
    """Which of those rows are the first of an episode."""
    past: bool = False
    """Already known at the origin, so that to copy it is honest."""


@dataclass(frozen=True)
class Match:
    target: Target
    hits: int
    positives: int
    false_alarms: int

    @property
    def agreement(self) -> float:
        return self.hits / (self.positives + self.false_alarms)

    def __str__(self) -> str:
        return (
            f"{self.hits:,} of the {self.positives:,} rows {self.target.name}, "
            f"and {self.false_alarms:,} of the other rows"
        )


def copied_values(X: Array, targets: list[Target], calm_weight: float) -> dict[int, Match]:
    """By column, the target that one end of its values marks out.

    Where calm rows were sampled, each false alarm stands for `calm_weight` of them.
    """
    ordered = np.sort(X.T, axis=1)
    known = len(X) - np.isnan(ordered).sum(axis=1)
    flag = _is_flag(ordered, known)
    recall, precision, episodes = (
        np.where(flag, getattr(FLAG, name), getattr(MEASURE, name))
        for name in ("recall", "precision", "episodes")
    )
    found: list[tuple[int, Match]] = []
    for target in targets:
        if len(target.rows) < FEWEST_ROWS:
            continue
        values = X[target.rows].T
        positives = (~np.isnan(values)).sum(axis=1)
        enough = (~np.isnan(values[:, target.starts])).sum(axis=1) >= episodes
        needed = np.maximum(np.ceil(recall * positives).astype(int), FEWEST_ROWS)
        for sign in (1, -1):
            # The cut that marks just enough of the target's rows.
            cut = -_nth(np.sort(-sign * values, axis=1), needed - 1)
            hits = (sign * values >= cut[:, None]).sum(axis=1)
            allowed = (hits / precision - hits) / calm_weight
            allowed = np.minimum(allowed, MOST_FALSE_ALARMS * (known - positives))
            beyond = hits + allowed.astype(int)
            first_unmarked = _nth(ordered, known - 1 - beyond if sign > 0 else beyond)
            clear = enough & (hits >= needed) & (sign * first_unmarked < cut)
            for j in np.flatnonzero(clear):
                marked = int((sign * X[:, j] >= cut[j]).sum())
                found.append((int(j), Match(target, hits[j], positives[j], marked - hits[j])))
    return _best(found)


def telling_gaps(
    X: Array, targets: list[Target], calm_weight: float, *, missing: bool
) -> dict[int, Match]:
    """By column, the target that is marked out by its being missing, or by its being present."""
    marked = np.isnan(X) == missing
    total = marked.sum(axis=0)
    found = []
    for target in targets:
        positives, episodes = len(target.rows), target.starts.sum()
        if episodes < GAPS.episodes or positives == len(X):
            continue
        hits = marked[target.rows].sum(axis=0)
        recall, false_rate = hits / positives, (total - hits) / (len(X) - positives)
        alarms = hits + calm_weight * (total - hits)
        precise = (recall >= GAPS.recall) & (hits >= GAPS.precision * alarms)
        precise &= false_rate <= MOST_FALSE_ALARMS
        precise &= marked[target.rows[target.starts]].sum(axis=0) >= GAPS.episodes
        separating = (recall - false_rate >= GAPS_SEPARATION) & (episodes >= GAPS_EPISODES)
        for j in np.flatnonzero(precise | separating):
            found.append((int(j), Match(target, hits[j], positives, total[j] - hits[j])))
    return _best(found)


def _best(found: list[tuple[int, Match]]) -> dict[int, Match]:
    """A predictor that resembles the past at least as much as the future is honest."""
    best = dict(sorted(found, key=lambda pair: (pair[1].agreement, pair[1].target.past)))
    return {column: match for column, match in sorted(best.items()) if not match.target.past}


def _is_flag(ordered: Array, known: Array) -> Array:
    """Whether a column falls into two clumps, or mostly sits at one of its ends."""
    low, middle, high = (_nth(ordered, place) for place in (0 * known, known // 2, known - 1))
    jump = np.fmax.reduce(np.diff(ordered, axis=1), axis=1, initial=0.0)
    return (middle == low) | (middle == high) | (2 * jump > high - low)


def _nth(ordered: Array, place: Array) -> Array:
    return ordered[np.arange(len(ordered)), np.clip(place, 0, ordered.shape[1] - 1)]
