"""Sharing the move between two rows of inputs among the groups of columns that differ."""

from collections.abc import Callable
from functools import cache
from itertools import permutations

import numpy as np

from foreshock.models.arrays import Array

EXACT_UP_TO = 3
ORDERS = 2
"""Of more groups; each is walked both ways, which is exact where groups interact only in pairs."""
_CELLS = 2**21
STILL = -1


def differs(before: Array, after: Array) -> Array:
    return (before != after) & ~(np.isnan(before) & np.isnan(after))


def share_move(
    predict: Callable[[Array], Array], before: Array, after: Array, groups: Array
) -> tuple[Array, Array, Array]:
    """Row, group and effect. A row's effects sum to `predict(after) - predict(before)`.

    `groups` numbers each cell's group, or is `STILL` where a cell does not matter. Groups are
    switched one at a time, and each gets its mean step over the orders: its Shapley value.
    """
    row, group, effect = [np.empty(0, int)], [np.empty(0, int)], [np.empty(0)]
    counts = np.array([len(set(line) - {STILL}) for line in groups.tolist()], dtype=int)
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)
        numbers = np.array([np.unique(line[line != STILL]) for line in groups[rows]])
        local = np.array(
            [np.searchsorted(n, g) for n, g in zip(numbers, groups[rows], strict=True)]
        )
        row.append(np.repeat(rows, count))
        group.append(numbers.ravel())
        effect.append(_walk(predict, before[rows], after[rows], local, int(count)).ravel())
    return np.concatenate(row), np.concatenate(group), np.concatenate(effect)


def _walk(
    predict: Callable[[Array], Array], before: Array, after: Array, groups: Array, count: int
) -> Array:
    coalitions, path, turns = _plan(count)
    row, coalition = np.divmod(np.arange(len(before) * len(coalitions)), len(coalitions))
    worth = np.empty(len(row))
    size = max(1, _CELLS // before.shape[1])
    for start in range(0, len(row), size):
        at, part = row[start : start + size], slice(start, start + size)
        switched = coalitions[coalition[part, None], groups[at]]
        worth[part] = predict(np.where(switched, after[at], before[at]))
    steps = np.diff(worth.reshape(len(before), -1)[:, path], axis=2)
    return np.take_along_axis(steps, turns[None], axis=2).mean(axis=1)


@cache
def _plan(count: int) -> tuple[Array, Array, Array]:
    """The distinct sets of switched groups; each walk's path through them; each group's turn."""
    if count <= EXACT_UP_TO:
        turns = np.array(list(permutations(range(count))))
    else:
        drawn = np.array([np.random.default_rng(seed).permutation(count) for seed in range(ORDERS)])
        turns = np.vstack([drawn, count - 1 - drawn])
    switched = turns[:, None, :] < np.arange(count + 1)[:, None]
    coalitions, path = np.unique(switched.reshape(-1, count), axis=0, return_inverse=True)
    return coalitions, path.reshape(len(turns), count + 1), turns
