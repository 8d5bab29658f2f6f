"""Extremely randomised trees for complete, unweighted rows: the slowest part of most studies.

The random draws follow scikit-learn's, so a seed gives its trees, node for node. It is quicker
because a trial cut is only counted, where scikit-learn reorders the rows for each.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from foreshock.compiled import compiled
from foreshock.models.arrays import Array
from foreshock.models.trees import LEAF, Trees

_LARGEST_DRAW = _LOW_BITS = 2**31 - 1
_ROWS_AT_ONCE = 64
_LEAST_RANGE = np.float32(1e-7)


@dataclass(frozen=True)
class Forest:
    trees: Trees
    feature_importances_: Array
    fitted: Array
    """The probability of each training row."""


def grow_forest(Z: Array, y: Array, count: int, leaf: int, tries: int, seed: int) -> Forest:
    """`count` trees with at least `leaf` rows in a leaf and `tries` trial cuts at a node."""
    columns, crisis = _keys(Z), y.astype(np.uint8)
    fitted, importances = np.zeros(len(y)), np.zeros(len(columns))
    grown = []
    for state in _states(seed, count):
        links, numbers = np.empty((2 * len(y), 3), np.int32), np.empty((2 * len(y), 3))
        size = _grow(columns, crisis, leaf, tries, state, links, numbers, fitted)
        grown.append((links[:size].copy(), numbers[:size].copy()))
    sizes = [len(links) for links, _ in grown]
    roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
    links, numbers = (np.concatenate(parts) for parts in zip(*grown, strict=True))
    feature, (threshold, cover, crises) = links[:, 0].copy(), numbers.T.copy()
    children, split = links[:, 1:] + np.repeat(roots, sizes)[:, None], feature != LEAF

    impurity = crises * (1 - crises / cover)
    gain = np.where(split, impurity - impurity[children].sum(axis=1), 0.0)
    totals = np.repeat(np.add.reduceat(gain, roots), sizes)
    np.add.at(importances, feature[split], gain[split] / np.maximum(totals[split], 1e-300))
    trees = Trees(
        roots=roots,
        feature=feature,
        threshold=threshold,
        missing_left=cover[children[:, 0]] > cover[children[:, 1]],
        children=children,
        value=np.where(split, 0.0, crises / cover * (1 / count)),
        cover=cover,
        offset=0.0,
        width=len(columns),
        single_precision=True,
        log_odds=False,
    )
    return Forest(trees, importances / (importances.sum() or 1.0), fitted / count)


def _keys(Z: Array) -> Array:
    """By column, integers in the order of the single-precision values: these vectorise."""
    keys = np.empty(Z.shape[::-1], np.int32)
    for start in range(0, len(Z), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        bits = (Z[rows].astype(np.float32) + np.float32(0)).view(np.int32)  # no negative zero
        keys[:, rows] = (bits ^ (bits >> 31) & _LOW_BITS).T
    return keys


@compiled
def _value_of(key: int) -> Any:
    return np.int32(key ^ (key >> 31) & _LOW_BITS).view(np.float32)


@compiled
def _key_up_to(cut: float) -> Any:
    """That of the largest single-precision value that is at most `cut`."""
    bits = np.float32(cut).view(np.int32)
    return np.int32((bits ^ (bits >> 31) & _LOW_BITS) - (np.float64(np.float32(cut)) > cut))


@cache
def _states(seed: int, count: int) -> list[int]:
    seeds = np.random.RandomState(seed).randint(_LARGEST_DRAW, size=count)
    return [int(np.random.RandomState(each).randint(_LARGEST_DRAW)) or 1 for each in seeds]


@compiled
def _next(state: int) -> int:
    """Marsaglia's 32-bit xorshift. A draw is the low 31 bits."""
    state ^= (state << 13) & 0xFFFFFFFF
    state ^= state >> 17
    return state ^ (state << 5) & 0xFFFFFFFF


@compiled
def _weighted_gini(rows: float, crises: float) -> float:
    return rows * (1.0 - ((rows - crises) * (rows - crises) + crises * crises) / (rows * rows))


@compiled
def _range(column: Array, rows: Array, x: Array) -> tuple[float, float]:
    """Gather the rows' keys into `x`."""
    for i in range(len(rows)):
        x[i] = column[rows[i]]
    low = high = x[0]
    for i in range(len(rows)):
        low, high = min(low, x[i]), max(high, x[i])
    return _value_of(low), _value_of(high)


@compiled
def _count(x: Array, key: int) -> Any:
    count = np.int32(0)
    for i in range(len(x)):
        count = np.int32(count + (x[i] <= key))
    return np.int64(count)


@compiled
def _grow(
    columns: Array,
    y: Array,
    leaf: int,
    tries: int,
    state: int,
    links: Array,
    numbers: Array,
    fitted: Array,
) -> int:
    """One tree, depth first. A node's `links` are its feature and children, and its `numbers`
    its threshold, rows and crises. Adds each row's leaf to `fitted`, and returns the size."""
    width, total = columns.shape
    # In every node the crises come first, so that counting them needs no look at `y`.
    order, spare = np.empty(total, np.uint32), np.empty(total, np.uint32)
    crises = 0
    for row in range(total):
        crises += y[row]
    ahead, behind = 0, crises
    for row in range(total):
        order[ahead if y[row] else behind] = row
        ahead, behind = ahead + y[row], behind + 1 - y[row]
    x = np.empty(total, np.int32)
    # Features that are constant in a node gather at the front, where its children skip them.
    features, constants = np.arange(width), np.arange(width)
    waiting, size = [(0, total, crises, 0, -1, 0)], 0
    while waiting:
        start, end, crises, known, parent, side = waiting.pop()
        rows, count, node, size = order[start:end], end - start, size, size + 1
        if parent >= 0:
            links[parent, side] = node
        chosen, threshold, least, best_left, best_crises = LEAF, 0.0, np.inf, 0, 0
        untried, skipped, found, visited = width, 0, 0, 0
        divisible = count >= 2 * leaf and 0 < crises < count
        while divisible and untried > known + found and (visited < tries or untried == width):
            visited, state = visited + 1, _next(state)
            at = skipped + (state & _LARGEST_DRAW) % (untried - found - skipped)
            if at < known:
                features[at], features[skipped] = features[skipped], features[at]
                skipped += 1
                continue
            at += found
            feature = features[at]
            low, high = _range(columns[feature], rows, x)
            if high <= low + _LEAST_RANGE:
                features[at], features[known + found] = features[known + found], feature
                found += 1
                continue
            untried, state = untried - 1, _next(state)
            features[at], features[untried] = features[untried], feature
            cut = (np.float64(high) - low) * (state & _LARGEST_DRAW) / _LARGEST_DRAW + low
            cut = np.float64(low) if cut == high else cut
            key = _key_up_to(cut)
            caught = _count(x[:crises], key)
            left = caught + _count(x[crises:count], key)
            if left >= leaf and count - left >= leaf:
                gini = _weighted_gini(count - left, crises - caught) + _weighted_gini(left, caught)
                if gini < least:
                    chosen, threshold, least = feature, cut, gini
                    best_left, best_crises = left, caught
        for i in range(known if divisible else 0):
            features[i] = constants[i]
        for i in range(known, known + found):
            constants[i] = features[i]

        links[node, 0], links[node, 1], links[node, 2] = chosen, node, node
        numbers[node, 0], numbers[node, 1], numbers[node, 2] = threshold, count, crises
        if chosen == LEAF:
            for row in rows:
                fitted[row] += crises / count
            continue
        ahead, behind, key = 0, best_left, _key_up_to(threshold)
        for row in rows:
            goes_left = columns[chosen, row] <= key
            spare[ahead if goes_left else behind] = row
            ahead, behind = ahead + goes_left, behind + 1 - goes_left
        for i in range(count):
            rows[i] = spare[i]
        middle = start + best_left
        waiting.append((middle, end, crises - best_crises, known + found, node, 2))
        waiting.append((start, middle, best_crises, known + found, node, 1))
    return size
