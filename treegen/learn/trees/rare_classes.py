"""Weights that let a tree answer a rare class, such as a fault, which is nowhere in the majority.

The most accurate tree would never give that answer, and so be of no use. Moving the decision threshold mends
that: the class gets the weight at which its F1 score, the balance of finding it and of false alarms, is best.
"""

from __future__ import annotations

import numpy as np

RARE = 0.25  # a rare class has under this share of the rows of the commonest
LEAST_ROWS = 5
NEGLECTED = 0.4  # a tree neglects a class if it finds less than this share of it
LEAST_F1 = 0.1  # and a weight must raise the F1 score by this much
LEAST_LIFT = 3  # where it is answered, the class must be this many times commoner than elsewhere


def rare_class_weights(usual: np.ndarray, detailed: np.ndarray) -> np.ndarray:
    """Return a weight for each class, which is 1 unless the class is rare and neglected.

    Both arguments are (leaves, classes) counts: of the most accurate tree, and of the tree that keeps every
    split that changes the shares of the classes.
    """
    sizes = usual.sum(axis=0)
    weights = np.ones(len(sizes))
    for rare in np.flatnonzero((sizes >= LEAST_ROWS) & (sizes < RARE * sizes.max())):
        answered = usual[usual.argmax(axis=1) == rare]
        found = answered[:, rare].sum()
        if found >= NEGLECTED * sizes[rare]:
            continue
        # A leaf answers the class once its weight passes these odds against it.
        odds = np.delete(detailed, rare, axis=1).max(axis=1) / np.maximum(detailed[:, rare], 1e-9)
        order = np.argsort(odds, kind="stable")
        hits = np.cumsum(detailed[order, rare])
        alarms = np.cumsum(detailed[order].sum(axis=1))
        is_telling = (
            detailed[order, rare] / detailed[order].sum(axis=1) > LEAST_LIFT * sizes[rare] / sizes.sum()
        )
        scores = np.where(is_telling, 2 * hits / (alarms + sizes[rare]), 0)
        best = int(scores.argmax())
        if scores[best] >= 2 * found / (answered.sum() + sizes[rare]) + LEAST_F1:
            passed, next_odds = odds[order[best : best + 2]]
            weights[rare] = np.floor(min(np.sqrt(passed * next_odds), 2 * passed)) + 1  # well clear of both
    return weights
