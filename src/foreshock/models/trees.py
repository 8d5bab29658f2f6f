"""Tree ensembles as flat arrays: one form for every library, for prediction and explanation."""

from dataclasses import dataclass

import numpy as np

from foreshock.models.arrays import Array, batches, logistic, row_sums
from foreshock.models.cores import Core

LEAF = -1


@dataclass(frozen=True, eq=False)
class Trees(Core):
    """The score is `offset` plus the value of the leaf that a row reaches in each tree."""

    roots: Array
    # One entry for each node of every tree:
    feature: Array  # LEAF at a leaf
    threshold: Array  # a row goes left if its value is at most this
    missing_left: Array
    children: Array  # left and right; a leaf points to itself
    value: Array
    cover: Array  # weight of the training rows that reached the node

    offset: float
    width: int  # number of input columns
    single_precision: bool  # the library rounds inputs to float32 before it compares them
    log_odds: bool  # otherwise the score is already a probability

    def rounded(self, Z: Array) -> Array:
        """The inputs as the library would see them."""
        with np.errstate(over="ignore"):
            return Z.astype(np.float32).astype(float) if self.single_precision else Z

    def score(self, Z: Array) -> Array:
        sums = [self._leaf_sums(rows) for rows in batches(self.rounded(Z), len(self.roots))]
        return np.asarray(self.offset + np.concatenate(sums))

    def link(self, score: Array) -> Array:
        return logistic(score) if self.log_odds else np.clip(score, 0.0, 1.0)

    def _leaf_sums(self, Z: Array) -> Array:
        # NumPy rather than Numba, whose import alone would take most of a scenario's second.
        count, cells, children = len(self.roots), Z.ravel(), self.children.ravel()
        nodes = np.tile(self.roots, len(Z)).astype(np.intp)
        moving = np.flatnonzero(self.feature[nodes] != LEAF)
        while len(moving):
            at = nodes[moving]
            x = cells[moving // count * self.width + self.feature[at]]
            right = (x > self.threshold[at]) | (np.isnan(x) & ~self.missing_left[at])
            nodes[moving] = at = children[2 * at + right]
            moving = moving[self.feature[at] != LEAF]
        return row_sums(self.value[nodes].reshape(len(Z), count))
