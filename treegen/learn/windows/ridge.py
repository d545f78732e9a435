"""Thinning out the pool for a linear model: ridge regression with recursive feature elimination.

The weakest features are dropped a few at a time and the rest are refitted (Guyon and others, 2002). A wide
model that is thinned keeps features that work together, which picking them one by one would miss on few rows.
"""

from __future__ import annotations

import numpy as np
import scipy.linalg

CLIP = 4  # standard deviations
THINNING_RIDGE = 0.3  # for each feature
FINAL_RIDGE = 0.1


def standardized(x: np.ndarray) -> np.ndarray:
    x = x.astype("f8")
    return np.clip((x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-9), -CLIP, CLIP).astype("f4")


def ridge_weights(z: np.ndarray, targets: np.ndarray, strength: float) -> np.ndarray:
    """Return (features, targets). The smaller of the primal and dual problems is solved."""
    is_dual = len(z) < z.shape[1]
    gram = z @ z.T if is_dual else z.T @ z
    gram[np.diag_indices_from(gram)] += strength * z.shape[1] + 1e-4 * len(z)
    solved = scipy.linalg.cho_solve(
        scipy.linalg.cho_factor(gram, overwrite_a=True, check_finite=False),
        targets if is_dual else z.T @ targets,
    )
    return z.T @ solved if is_dual else solved


def importances(z: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return (ridge_weights(z, targets, THINNING_RIDGE) ** 2).sum(axis=1)


def thinned(z: np.ndarray, targets: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    """Return the `count` best of the columns `among`."""
    while len(among) > count:
        keep = max(count, int(len(among) * 0.6))
        among = among[np.sort(np.argsort(-importances(z[:, among], targets), kind="stable")[:keep])]
    return among
