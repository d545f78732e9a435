"""A linear classifier for more features than rows, and how much each feature matters to it.

This is linear discriminant analysis, with the covariance shrunk toward its diagonal (Friedman, 1989). The
features are thinned by recursive elimination (Guyon and others, 2002): the weakest go a few at a time, and
the rest are refitted. That keeps features that work together, which picking them singly misses on few rows.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.linalg

CLIP = 4  # standard deviations
NOISE = 0.02  # of a feature's variance is added within each class, so that none looks perfect
SHRINKAGE = 1 / 270  # for each feature; in thinning it is half of this
FEW_ROWS = 100  # the covariance is shrunk as if this many more rows had no correlations
MOST_PAIRS = 300  # of classes; the closest are weighed


class Discriminant(NamedTuple):
    weights: np.ndarray  # (features, classes); 0 for a class with no rows
    means: np.ndarray  # (classes, features)
    spreads: np.ndarray  # within a class

    @property
    def bias(self) -> np.ndarray:
        return -(self.means * self.weights.T).sum(axis=1) / 2


def standardized(x: np.ndarray) -> np.ndarray:
    x = x.astype("f8")
    return np.clip((x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-9), -CLIP, CLIP).astype("f4")


def solve_ridge(z: np.ndarray, right: np.ndarray, strength: float) -> np.ndarray:
    """Solve (z'z + strength) w = right, through the smaller of the two Gram matrices."""
    is_wide = len(z) < z.shape[1]
    gram = z @ z.T if is_wide else z.T @ z
    gram[np.diag_indices_from(gram)] += strength
    factor = scipy.linalg.cho_factor(gram, overwrite_a=True, check_finite=False)
    if is_wide:
        return (right - z.T @ scipy.linalg.cho_solve(factor, z @ right)) / strength
    return scipy.linalg.cho_solve(factor, right)


def fit_discriminant(
    z: np.ndarray, y: np.ndarray, classes: int, shrinkage: float = SHRINKAGE
) -> Discriminant:
    """`z` has columns with a mean near 0 and a variance near 1."""
    members = np.eye(classes, dtype="f4")[y]
    means = members.T @ z / np.maximum(members.sum(axis=0), 1)[:, None]
    offsets = z - means[y]
    spreads = np.sqrt((offsets**2).mean(axis=0) + NOISE)
    strength = shrinkage * z.shape[1] * len(z) + FEW_ROWS
    weights = solve_ridge(offsets / spreads, (means / spreads).T, strength)
    return Discriminant(weights * len(z) / spreads[:, None], means, spreads)


def importances(z: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each feature's part in telling pairs of classes apart. Pairs that are close count most."""
    labels, y = np.unique(y, return_inverse=True)
    weights, means, spreads = fit_discriminant(z, y, len(labels), SHRINKAGE / 2)
    first, second = np.triu_indices(len(labels), 1)
    products = means @ weights
    gaps = products[first, first] + products[second, second] - 2 * products[first, second]
    closest = np.argsort(gaps)[:MOST_PAIRS]
    parts = (weights[:, first[closest]] - weights[:, second[closest]]) / np.maximum(gaps[closest], 1e-3)
    return (parts**2).sum(axis=1) * spreads**2
