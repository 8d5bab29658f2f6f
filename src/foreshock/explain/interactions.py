"""Pairwise Shapley interactions among a few predictors."""

from collections.abc import Callable, Sequence
from itertools import combinations
from math import comb

import numpy as np

from foreshock.errors import InputError
from foreshock.models.arrays import Array

MAX_COLUMNS = 10


def interactions(
    predict: Callable[[Array], Array], X: Array, columns: Sequence[int], background: Array
) -> Array:
    """Exact interaction values, rows by `columns` by `columns`, on the scale of `predict`.

    An absent column takes the values of the `background` rows; columns not listed keep each row's
    own. A pair's interaction is split equally between its two cells, and the diagonal holds main
    effects, so a line sums to that column's Shapley value. `predict` is called on
    `len(X) * len(background) * 2 ** len(columns)` rows.
    """
    count = len(columns)
    if not 1 <= count == len(set(columns)) <= MAX_COLUMNS:
        raise InputError(f"Interactions need 1 to {MAX_COLUMNS} different columns, not {columns}.")
    if not len(background):
        raise InputError("Interactions need at least one background row.")
    # Coalition c holds the i-th column if bit i of c is set.
    members = np.arange(2**count)[:, None] >> np.arange(count) & 1 == 1
    worth = np.column_stack(
        [_worth(predict, X, np.asarray(columns)[~present], background) for present in members]
    )

    def effect(*players: int) -> Array:
        """The Shapley interaction index of a set; of a single player, its Shapley value."""
        inside = members[:, players].sum(axis=1)
        others, rest = members.sum(axis=1) - inside, count - len(players)
        weight = np.array([1 / ((rest + 1) * comb(rest, size)) for size in others])
        return np.asarray(worth @ (weight * (-1.0) ** (len(players) - inside)))

    result = np.zeros((len(X), count, count))
    for i, j in combinations(range(count), 2):
        result[:, i, j] = result[:, j, i] = effect(i, j) / 2
    for i in range(count):
        result[:, i, i] = effect(i) - result[:, i].sum(axis=1)
    return result


def _worth(predict: Callable[[Array], Array], X: Array, absent: Array, background: Array) -> Array:
    mixed = np.repeat(X.astype(float), len(background), axis=0)
    mixed[:, absent] = np.tile(background[:, absent], (len(X), 1))
    return np.asarray(predict(mixed).reshape(len(X), len(background)).mean(axis=1))
