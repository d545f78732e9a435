"""Choosing columns and clustering rows, for prototypes."""

from __future__ import annotations

import warnings

import numpy as np

from treegen.data.table import Table

MOST_ROWS = 6000  # of more, prototypes are learned from an even sample
FEWEST_MEMBERS = 2  # a prototype of one row would put that row into the model file


def thinned(table: Table, most: int = MOST_ROWS) -> Table:
    """Return about `most` rows at most, evenly spread, with every row of a rare class."""
    if len(table) <= most:
        return table
    kept = []
    for label in np.unique(table.y):
        rows = np.flatnonzero(table.y == label)
        count = max(len(rows) * most // len(table), min(len(rows), 100))
        kept.append(rows[np.arange(count) * len(rows) // count])
    return table.take(np.sort(np.concatenate(kept)))


def cluster(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Number the points by k-means cluster, from 0. Clusters that are too small join their neighbours."""
    from scipy.spatial.distance import cdist
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    count = min(count, len(points) // FEWEST_MEMBERS)
    if count < 2:
        return np.zeros(len(points), int)
    with warnings.catch_warnings(), threadpool_limits(1, "openmp"):  # threads would add in varying order
        warnings.simplefilter("ignore", ConvergenceWarning)
        found = KMeans(count, n_init=1, max_iter=30, random_state=seed).fit(points)
    large = np.flatnonzero(np.bincount(found.labels_, minlength=count) >= FEWEST_MEMBERS)
    members = found.labels_.copy()
    is_stray = ~np.isin(members, large)
    members[is_stray] = large[cdist(points[is_stray], found.cluster_centers_[large]).argmin(axis=1)]
    return np.unique(members, return_inverse=True)[1]


def cluster_by_class(points: np.ndarray, y: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Number the points by cluster, with about `count` in all. A class's share goes by its root size."""
    labels, sizes = np.unique(y, return_counts=True)
    shares = 1 + np.sqrt(sizes) / np.sqrt(sizes).sum() * max(0, count - len(labels))
    members = np.full(len(y), -1)
    for label, share in zip(labels, shares):
        members[y == label] = members.max() + 1 + cluster(points[y == label], int(share), seed)
    return members


def means(values: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Return the mean of each cluster's rows."""
    sums = np.zeros((members.max() + 1, values.shape[1]))
    np.add.at(sums, members, values)
    return sums / np.bincount(members)[:, None]


def representatives(scores: np.ndarray, worth: np.ndarray, most: int) -> list[int]:
    """Order columns so that the first few are together well correlated with all the others.

    This is greedy facility location. `worth` says how much each column is worth standing in for.
    """
    centred = scores - scores.mean(axis=0)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
    likeness = (unit.T @ unit) ** 2
    np.fill_diagonal(likeness, 1)
    covered = np.zeros(len(likeness))
    order: list[int] = []
    for _ in range(min(most, len(likeness))):
        gains = np.maximum(likeness - covered, 0) @ worth
        gains[order] = -1
        order.append(int(gains.argmax()))
        covered = np.maximum(covered, likeness[order[-1]])
    return order


def class_separation(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the share of each column's variance that lies between the classes."""
    members = np.unique(y, return_inverse=True)[1]
    return means(scores, members)[members].var(axis=0) / np.maximum(scores.var(axis=0), 1e-12)


def fisher_ratios(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return about each column's variance between the classes over that within them."""
    share = class_separation(scores, y)
    return (share + 0.01) / (1.05 - share)


def whitening(residuals: np.ndarray, shrinkage: float) -> np.ndarray:
    """Return the symmetric (ZCA) whitening matrix, which keeps each coordinate nearest to its own input.

    Principal components are magnified less where `shrinkage` is high or the rows are few.
    """
    covariance = residuals.T @ residuals / len(residuals)
    variances, components = np.linalg.eigh(covariance)
    floor = (shrinkage + len(covariance) / len(residuals)) * max(variances.mean(), 1e-6)
    return components / np.sqrt(variances + floor) @ components.T


def as_bytes(values: np.ndarray, low: int = 0, high: int = 255) -> tuple[tuple[int, ...], ...]:
    return tuple(map(tuple, np.clip(np.rint(values), low, high).astype(int).tolist()))
