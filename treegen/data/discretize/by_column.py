"""Discretizers that look at one column's known values at a time."""

from __future__ import annotations

import heapq

import numpy as np

from treegen.data.input_types import FLOAT_MAX


def equal_width(values: np.ndarray, intervals: int) -> np.ndarray:
    finite = values[np.abs(values) < FLOAT_MAX]
    if not len(finite):
        return np.empty(0)
    low, high = finite.min(), finite.max()
    cuts = np.unique(low + np.arange(1, intervals) * ((high - low) / intervals))
    return cuts[(cuts > low) & (cuts <= high)]


def equal_frequency(values: np.ndarray, intervals: int) -> np.ndarray:
    ordered = np.sort(values)
    cuts = np.unique(ordered[np.arange(1, intervals) * len(values) // intervals])
    return cuts[cuts > ordered[0]]


def one_rule(values: np.ndarray, y: np.ndarray, min_frequency: int) -> np.ndarray:
    """Holte's 1R: an interval grows until a class has `min_frequency` rows, then while that class goes on."""
    _, first_row, y = np.unique(y, return_index=True, return_inverse=True)
    middles, counts = _class_counts(values, first_row[y])  # a tie goes to the class seen first
    sole_class = np.where((counts > 0).sum(axis=1) == 1, counts.argmax(axis=1), -1)
    cuts = []
    seen = np.zeros(counts.shape[1], int)
    for at, middle in enumerate(middles):
        seen += counts[at]
        leader = seen.argmax()
        if seen[leader] >= min_frequency and sole_class[at + 1] != leader:
            cuts.append(middle)
            seen[:] = 0
    return np.array(cuts)


def chi_merge(values: np.ndarray, y: np.ndarray, confidence: float, min_intervals: int) -> np.ndarray:
    """Kerber's ChiMerge: join the most alike neighbours, leftmost first, until all differ significantly."""
    from scipy.special import chdtri

    middles, table = _class_counts(values, y)
    threshold = chdtri(max(1, table.shape[1] - 1), 1 - confidence)
    counts = table.tolist()
    last = len(middles)
    before, after = list(range(-1, last)), list(range(1, last + 2))
    # By interval: how it differs from the next one. None once it is merged away, and for the last.
    scores: list[float | None] = [*map(_chi_square, counts, counts[1:]), None]
    queue = [(score, at) for at, score in enumerate(scores) if score is not None]
    heapq.heapify(queue)
    kept = np.ones(last, bool)
    remaining = last + 1
    while queue and remaining > min_intervals and queue[0][0] < threshold:
        score, at = heapq.heappop(queue)
        if score != scores[at]:
            continue
        gone = after[at]
        counts[at] = [a + b for a, b in zip(counts[at], counts[gone])]
        after[at] = after[gone]
        scores[at] = scores[gone] = None
        kept[gone - 1] = False
        remaining -= 1
        for left, right in ((before[at], at), (at, after[at])):
            if left >= 0 and right <= last:
                before[right] = left
                scores[left] = score = _chi_square(counts[left], counts[right])
                heapq.heappush(queue, (score, left))
    return middles[kept]


def _chi_square(left: list[int], right: list[int]) -> float:
    """Rounded, so that the order of a sum never breaks a tie."""
    m, n = sum(left), sum(right)
    return round(sum((a * n - b * m) ** 2 / (a + b) for a, b in zip(left, right) if a or b) / (m * n), 9)


def _class_counts(values: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The midpoints between distinct values, and each value's rows by class."""
    distinct, rank = np.unique(values, return_inverse=True)
    classes, y = np.unique(y, return_inverse=True)
    counts = np.bincount(rank * len(classes) + y, minlength=len(distinct) * len(classes))
    return (distinct[:-1] + distinct[1:]) / 2, counts.reshape(len(distinct), -1)
