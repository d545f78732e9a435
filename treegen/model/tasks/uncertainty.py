"""How far a score could be from what new data would give.

Rows of one recording or person are right or wrong together, so they count for less than their number. That is
the design effect of cluster sampling (Kish), and it widens Wilson's interval for a share.
"""

from __future__ import annotations

import math

import numpy as np

Z = 1.96  # for 95%


def standard_error(values: np.ndarray, clusters: np.ndarray) -> float:
    """Return that of the mean, widened as Student's t is for few clusters. One cluster gives infinity."""
    places = np.unique(clusters, return_inverse=True)[1]
    count = places.max() + 1
    if count < 2:
        return math.inf
    totals = np.bincount(places, values - values.mean())
    student = 1 + 1.25 / (count - 1.5)  # near t / Z from 3 clusters on
    return float(student * math.sqrt(count / (count - 1) * (totals**2).sum()) / len(values))


def share_interval(hits: np.ndarray, clusters: np.ndarray) -> tuple[float, float]:
    share = float(hits.mean())
    count = len(np.unique(clusters))
    error = standard_error(hits.astype("f8"), clusters)
    rows = math.sqrt(count * len(hits))  # where nothing shows how alike a cluster's rows are, go halfway
    if 1e-12 < error < math.inf:
        rows = min(max(share * (1 - share) / error**2, count), len(hits))
    centre = (share + Z**2 / (2 * rows)) / (1 + Z**2 / rows)
    half = Z * math.sqrt(share * (1 - share) / rows + (Z / (2 * rows)) ** 2) / (1 + Z**2 / rows)
    return min(share, max(0.0, centre - half)), max(share, min(1.0, centre + half))


def root_mean_interval(squares: np.ndarray, clusters: np.ndarray) -> tuple[float, float]:
    """Return an interval for a root mean square. It is symmetric in the logarithm, and so never negative."""
    mean = float(squares.mean())
    factor = math.exp(min(Z * standard_error(squares / mean, clusters), math.log(100))) if mean else 1
    return math.sqrt(mean / factor), math.sqrt(mean * factor)
