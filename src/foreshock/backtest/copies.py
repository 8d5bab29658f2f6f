"""Predictors whose values, or whose missing values, mark out the crises themselves.

AUC cannot tell a copy from a strong warning: a bank's capital can reach 0.997. A copy differs in
that almost every row on its side of one cut is a crisis row, where a warning raises false alarms.
"""

from dataclasses import dataclass

import numpy as np

from foreshock.models.arrays import Array, count_marked, take

FEWEST_ROWS = 4
MOST_FALSE_ALARMS = 0.1
"""As a share of the other rows: precision alone is cheap where most rows are crises."""


@dataclass(frozen=True)
class Bar:
    recall: float
    precision: float
    episodes: int

    def hits(self, positives: Array | int) -> Array:
        return np.maximum(np.ceil(self.recall * positives).astype(int), FEWEST_ROWS)


FLAG = Bar(recall=0.7, precision=0.85, episodes=2)
MEASURE = Bar(recall=0.9, precision=0.95, episodes=8)
"""Higher, because an honest measure can put a handful of crises on top."""
ABSENCE = Bar(recall=0.5, precision=0.85, episodes=4)
ABSENCE_SEPARATION, ABSENCE_EPISODES = 0.8, 10
"""Missing values also give the outcome away if this much more common in crisis rows."""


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
    targets = [each for each in targets if len(each.rows) >= FEWEST_ROWS]
    # A few times as many rows as a target has are enough to rule out most columns.
    every = len(X) // (8 * max((len(each.rows) for each in targets), default=1)) or 1
    ordered = np.sort(X[::every].T, axis=1)
    known = count_marked((ordered == ordered).T)
    found = []
    # Taken together, so that each column is fetched from memory once.
    starts = np.cumsum([len(each.rows) for each in targets])
    taken = take(X, np.concatenate([[], *(each.rows for each in targets)]), range(X.shape[1]))
    for target, values in zip(targets, np.split(taken, starts), strict=False):
        positives = count_marked(values == values)
        # Only a column that has enough of the target's rows at one end needs a closer look.
        end, needed = np.ceil(positives / FLAG.precision).astype(int), FLAG.hits(positives)
        above, below = values > _nth(ordered, known - 1 - end), values < _nth(ordered, end)
        for sign, at_end in ((1, above), (-1, below)):
            suspect = (count_marked(at_end) >= needed) | (end >= known)
            for j in np.flatnonzero(suspect & (positives >= needed)).tolist():
                bar = FLAG if _is_flag(X[:, j]) else MEASURE
                if match := _marked_out(sign * X[:, j], target, bar, calm_weight):
                    found.append((j, match))
    return _best(found)


def _marked_out(x: Array, target: Target, bar: Bar, calm_weight: float) -> Match | None:
    """By the cut that puts just enough of the target's rows at or above it."""
    seen = ~np.isnan(x[target.rows])
    own = np.sort(x[target.rows[seen]])
    others = np.count_nonzero(x == x) - len(own)
    cut = own[-bar.hits(len(own))]
    if seen[target.starts].sum() < bar.episodes or cut == np.nanmin(x):
        return None
    hits = int((own >= cut).sum())
    false_alarms = int((x >= cut).sum()) - hits
    allowed = min((hits / bar.precision - hits) / calm_weight, MOST_FALSE_ALARMS * others)
    return Match(target, hits, len(own), false_alarms) if false_alarms <= allowed else None


def telling_absence(marked: Array, targets: list[Target], calm_weight: float) -> dict[int, Match]:
    """By column, the target that is marked out. `marked` says where values are, or are not."""
    total = count_marked(marked)
    found = []
    for target in targets:
        positives, episodes = len(target.rows), target.starts.sum()
        if episodes < ABSENCE.episodes or positives == len(marked):
            continue
        own = marked[target.rows]
        hits = count_marked(own)
        recall, false_rate = hits / positives, (total - hits) / (len(marked) - positives)
        alarms = hits + calm_weight * (total - hits)
        precise = (recall >= ABSENCE.recall) & (hits >= ABSENCE.precision * alarms)
        precise &= false_rate <= MOST_FALSE_ALARMS
        precise[precise] = own[:, precise][target.starts].sum(axis=0) >= ABSENCE.episodes
        separating = (recall - false_rate >= ABSENCE_SEPARATION) & (episodes >= ABSENCE_EPISODES)
        for j in np.flatnonzero(precise | separating):
            found.append((int(j), Match(target, hits[j], positives, total[j] - hits[j])))
    return _best(found)


def _best(found: list[tuple[int, Match]]) -> dict[int, Match]:
    """A predictor that resembles the past at least as much as the future is honest."""
    best = dict(sorted(found, key=lambda pair: (pair[1].agreement, pair[1].target.past)))
    return {column: match for column, match in sorted(best.items()) if not match.target.past}


def _is_flag(x: Array) -> bool:
    """Whether a column falls into two clumps, or mostly sits at one of its ends."""
    ordered = np.sort(x[~np.isnan(x)])
    low, middle, high = ordered[[0, len(ordered) // 2, -1]]
    return middle in (low, high) or 2 * np.diff(ordered).max() > high - low


def _nth(ordered: Array, place: Array) -> Array:
    return ordered[np.arange(len(ordered)), np.clip(place, 0, ordered.shape[1] - 1)]
