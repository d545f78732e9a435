"""Post-pruning: turning splits that only fit noise back into leaves."""

from __future__ import annotations

import numpy as np

from treegen.learn.grow.grower import Grown

CONFIDENCE, DEVIATIONS = 0.25, 0.6745  # C4.5's, and its normal quantile
SPLIT_COST = 10  # what a regression split must gain, in variances of the noise


def prune_classes(tree: Grown) -> Grown:
    """Keep the splits that lower C4.5's pessimistic estimate of the errors."""
    rows = tree.totals.sum(axis=1)
    wrong = rows - tree.totals.max(axis=1)
    if_none = rows * (1 - CONFIDENCE ** (1 / rows))
    estimate = _upper_limit(np.maximum(wrong, 1), rows)
    return _cheapest(tree, np.where(wrong < 1, if_none + wrong * (estimate - if_none), estimate), 0.1)


def _upper_limit(wrong: np.ndarray, rows: np.ndarray) -> np.ndarray:
    share, z2 = np.minimum(1, (wrong + 0.5) / rows), DEVIATIONS**2
    margin = DEVIATIONS * np.sqrt(share * (1 - share) / rows + z2 / (4 * rows**2))
    return rows * (share + z2 / (2 * rows) + margin) / (1 + z2 / rows)


def prune_values(tree: Grown, squares: float) -> Grown:
    """Keep the splits that explain more than noise would. `squares` is the targets' sum of squares."""
    explained = tree.totals[:, 0] ** 2 / tree.totals[:, 1]
    leaves = tree.child == 0
    noise = max(0, squares - explained[leaves].sum()) / max(1, tree.size[0] - leaves.sum())
    return _cheapest(tree, -explained, SPLIT_COST * noise)


def _cheapest(tree: Grown, as_leaf: np.ndarray, split_cost: float) -> Grown:
    cost, keep = as_leaf.copy(), np.zeros(len(tree), "?")
    for level in reversed(tree.levels()):
        as_split = cost[tree.child[level]] + cost[tree.child[level] + 1] + split_cost
        keep[level] = as_split < cost[level]
        cost[level] = np.minimum(cost[level], as_split)
    return tree.keeping(keep)
