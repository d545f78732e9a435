"""Post-pruning: turning splits that only fit noise back into leaves.

Each rule prices a node as a leaf, and charges for a split. The cheapest subtree is then found from the leaves
up. The functions here return flags for the splits to keep, which `Grown.keeping` takes.
"""

from __future__ import annotations

import math

import numpy as np

from treegen.learn.grow.grower import Grown

CONFIDENCE = 0.25  # C4.5's
DEVIATIONS = 0.6745  # its normal quantile
SPLIT_VARIANCES = 10  # what a regression split must gain, in variances of the noise


def lowering_errors(tree: Grown) -> np.ndarray:
    """Flag the splits that lower C4.5's pessimistic estimate of the errors."""
    rows = tree.totals.sum(axis=1)
    wrong = rows - tree.totals.max(axis=1)
    if_none = rows * (1 - CONFIDENCE ** (1 / rows))
    estimate = _upper_limit(np.maximum(wrong, 1), rows)
    return _cheapest(tree, np.where(wrong < 1, if_none + wrong * (estimate - if_none), estimate), 0.1)[0]


def _upper_limit(wrong: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the upper end of Wilson's interval for the number of errors."""
    share = np.minimum(1, (wrong + 0.5) / rows)
    squared = DEVIATIONS**2
    margin = DEVIATIONS * np.sqrt(share * (1 - share) / rows + squared / (4 * rows**2))
    return rows * (share + squared / (2 * rows) + margin) / (1 + squared / rows)


def saving_bits(tree: Grown, columns: int) -> tuple[np.ndarray, float]:
    """Flag the splits that give the classes the minimum description length, and return that length."""
    rows = tree.totals.sum(axis=1, keepdims=True)
    bits = np.sum(tree.totals * np.log2(rows / np.maximum(tree.totals, 1e-300)), axis=1)
    return _cheapest(tree, bits, math.log2(columns * tree.size[0]))


def changing_answers(tree: Grown, class_weights: np.ndarray) -> np.ndarray:
    """Flag the splits below which the leaves do not all give one answer."""
    weighted = tree.totals * class_weights
    return _cheapest(tree, weighted.sum(axis=1) - weighted.max(axis=1), 1e-6)[0]


def beating_noise(tree: Grown, squares: float) -> tuple[np.ndarray, float]:
    """Flag the regression splits that explain more than noise would, and return the cost of that tree.

    `squares` is the targets' sum of squares.
    """
    explained = tree.totals[:, 0] ** 2 / tree.totals[:, 1]
    leaves = tree.child == 0
    noise = max(0, squares - explained[leaves].sum()) / max(1, tree.size[0] - leaves.sum())
    keep, cost = _cheapest(tree, -explained, SPLIT_VARIANCES * noise)
    return keep, squares + cost


def _cheapest(tree: Grown, as_leaf: np.ndarray, split_cost: float) -> tuple[np.ndarray, float]:
    cost = as_leaf.copy()
    keep = np.zeros(len(tree), "?")
    for level in reversed(tree.levels()):
        as_split = cost[tree.child[level]] + cost[tree.child[level] + 1] + split_cost
        keep[level] = as_split < cost[level]
        cost[level] = np.minimum(cost[level], as_split)
    return keep, float(cost[0])
