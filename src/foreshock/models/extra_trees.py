"""Extremely randomised trees for complete, unweighted rows: the slowest part of most studies.

The random draws follow scikit-learn's, so a seed gives its trees, node for node.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from foreshock.models.arrays import Array
from foreshock.models.tree_growth import LARGEST_DRAW, encode, grow_trees
from foreshock.models.trees import LEAF, Trees

_NODES_AT_ONCE = 2**20
_SAMPLED_ROWS = 64
_MANY_TRIES = 8
"""With fewer trial cuts at a node, screening them by grades costs more than it saves."""


@dataclass(frozen=True)
class Forest:
    trees: Trees
    feature_importances_: Array
    fitted: Array
    """The probability of each training row."""


def grow_forest(Z: Array, y: Array, count: int, leaf: int, tries: int, seed: int) -> Forest:
    """`count` trees with at least `leaf` rows in a leaf and `tries` trial cuts at a node."""
    keys = np.empty(Z.T.shape, np.int32)
    grades = np.empty((len(keys) if tries >= _MANY_TRIES else 0, len(y) + 1), np.uint8)
    # Gaps are filled with the median, and where they are many it is a sample's median too.
    sample = np.sort(Z[:: 1 + len(y) // _SAMPLED_ROWS].astype(np.float32), axis=0)
    encode(np.ascontiguousarray(Z.T, float), sample[len(sample) // 2].copy(), keys, grades)
    crisis, fitted = y.astype(np.uint8), np.zeros(len(y))
    most_nodes = 2 * len(y) // leaf + 1
    at_once = min(count, 1 + _NODES_AT_ONCE // most_nodes)
    room = np.empty((at_once * most_nodes, 3), np.int32), np.empty((at_once * most_nodes, 3))
    grown = []
    for states in np.split(_states(seed, count), range(at_once, count, at_once)):
        sizes = grow_trees(keys, grades, crisis, leaf, tries, states, *room, fitted)
        grown.append((sizes, *(part[: sizes.sum()].copy() for part in room)))
    sizes, links, numbers = (np.concatenate(parts) for parts in zip(*grown, strict=True))
    roots = (sizes.cumsum() - sizes).astype(np.int32)
    feature, (threshold, cover, crises) = links[:, 0].copy(), numbers.T.copy()
    children, split = links[:, 1:] + np.repeat(roots, sizes)[:, None], feature != LEAF
    left, right = children.T

    impurity = crises * (1 - crises / cover)
    gain = np.where(split, impurity - (impurity[left] + impurity[right]), 0.0)
    shares = gain / np.repeat(np.maximum(np.add.reduceat(gain, roots), 1e-300), sizes)
    importances = np.bincount(feature[split], shares[split], len(keys))
    trees = Trees(
        roots=roots,
        feature=feature,
        threshold=threshold,
        missing_left=cover[left] > cover[right],
        children=children,
        value=np.where(split, 0.0, crises / cover * (1 / count)),
        cover=cover,
        offset=0.0,
        width=len(keys),
        single_precision=True,
        log_odds=False,
    )
    return Forest(trees, importances / (importances.sum() or 1.0), fitted / count)


@cache
def _states(seed: int, count: int) -> Array:
    """Where each tree's random generator starts."""
    seeds = np.random.RandomState(seed).randint(LARGEST_DRAW, size=count)
    states = [np.random.RandomState(each).randint(LARGEST_DRAW) or 1 for each in seeds]
    return np.array(states, np.int64)
