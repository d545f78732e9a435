"""Telling from a table itself whether its rows are readings in time order.

Such rows resemble their neighbours more than their class explains, which autocorrelation measures.
"""

from __future__ import annotations

import math

import numpy as np

from treegen.data.table import Table

ALIKE = 0.3  # an autocorrelation above this makes rows alike
SIGMAS = 3.5  # and it must be this many standard errors from zero
FEWEST_ROWS = 20
MOST_ROWS = 20_000  # of a longer table, the middle is examined
MOST_COLUMNS = 64
FOLLOWS = 0.8  # a column with this correlation to a sorted one is in order only because that one is
TARGET_BINS = 10


def memory(table: Table) -> int:
    """Return for how many rows a reading stays like the ones after it, or 0 if neighbours are not alike."""
    start = max(0, len(table) - MOST_ROWS) // 2
    table = table.take(slice(start, start + MOST_ROWS))
    if len(table) < FEWEST_ROWS or _is_grid(table.x[:, :MOST_COLUMNS]):
        return 0
    residuals = _residuals(table)
    spectrum = np.fft.rfft(residuals, 2 * len(table), axis=0)
    covariance = np.fft.irfft(np.abs(spectrum) ** 2, axis=0)[: len(table)]
    correlation = covariance / np.maximum(covariance[0], 1e-9)
    in_order = correlation[1] > max(ALIKE, SIGMAS / math.sqrt(len(table)))
    return int(np.argmax(correlation[:, in_order] < ALIKE, axis=0).max(initial=0))


def _is_grid(x: np.ndarray) -> bool:
    """Nested loops over the inputs also make neighbours alike."""
    counts = [count for values in x.T if (count := len(np.unique(values))) > 1]
    return len(counts) > 1 and math.prod(counts) <= 2 * len(np.unique(x, axis=0)) > 1.8 * len(x)


def _residuals(table: Table) -> np.ndarray:
    """Return the ranks of the numeric columns that no sorting explains, less their means by class."""
    numeric = [at for at, column in enumerate(table.schema.inputs) if not column.is_nominal]
    ranks = _ranks(table.x[:, numeric[:: math.ceil(len(numeric) / MOST_COLUMNS) or 1]])
    keys = ranks
    classes = table.y
    if not table.schema.target.is_nominal:
        target = _ranks(table.y[:, None])
        keys = np.c_[ranks, target]
        classes = (target[:, 0] * TARGET_BINS).astype(int)
    for key in keys.T:
        if _is_sorted(key, table):
            ranks = ranks[:, np.abs(_standard(key) @ _standard(ranks)) < FOLLOWS]
    for label in np.unique(classes):
        ranks[classes == label] -= ranks[classes == label].mean(axis=0)
    return ranks


def _is_sorted(values: np.ndarray, table: Table) -> bool:
    """Say whether a column is sorted, in the whole table or within each run of a class."""
    steps = np.diff(values)
    if table.schema.target.is_nominal and np.mean(np.diff(table.y) == 0) > 0.9:
        steps = steps[np.diff(table.y) == 0]
    return bool(np.ptp(values) > 0 and ((steps >= 0).all() or (steps <= 0).all()))


def _ranks(x: np.ndarray) -> np.ndarray:
    """Return ranks from 0 up to 1, which spikes cannot distort. A missing value is in the middle."""
    ranks = np.empty(x.shape)
    for at, values in enumerate(x.T):
        ranks[:, at] = np.searchsorted(np.sort(values), values) / len(x)
    return np.where(np.isnan(x), 0.5, ranks)


def _standard(x: np.ndarray) -> np.ndarray:
    centred = x - x.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
