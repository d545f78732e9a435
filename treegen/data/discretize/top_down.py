"""Discretizers that split groups of rows until a rule stops them. All groups are split in one pass.

Every tie goes to the leftmost column and the lowest cut. A cut says nothing of rows that miss its
column: they go on as a group of their own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

BIT = 2**28  # entropies are in fixed point, so that equal gains are equal


class Sweep:
    """One column's known values, sorted within each group, as a cut that moves upward passes them."""

    def __init__(self, rank: np.ndarray, group: np.ndarray, y: np.ndarray) -> None:
        rows = np.flatnonzero(rank >= 0)
        rows = rows[np.argsort(group[rows] * (rank.max() + 1) + rank[rows])]
        self.rank, self.group = rank[rows], group[rows]
        # For each row: the rows of its group below it and in all, then the same for its class alone.
        self.below, self.size = _places(self.group)
        kin = self.group * (y.max() + 1) + y[rows]
        by_class = np.argsort(kin, kind="stable")
        self.kin_below, self.kin_size = np.empty((2, len(rows)), "i8")
        self.kin_below[by_class], self.kin_size[by_class] = _places(kin[by_class])

    def running(self, steps: np.ndarray) -> np.ndarray:
        """The sum of `steps` over each row and those below it in its group."""
        sums = np.cumsum(steps)
        return sums - (sums - steps)[np.arange(len(steps)) - self.below]

    def total(self, steps: np.ndarray) -> np.ndarray:
        """The sum of `steps` over each row's group."""
        return self.running(steps)[np.arange(len(steps)) - self.below + self.size - 1]

    def pair_steps(self) -> np.ndarray:
        """How many more pairs of different classes a cut discerns once it has passed each row."""
        return (self.size - 2 * self.below) - (self.kin_size - 2 * self.kin_below)


# For a cut above each row: its gain, and whether it may be made.
Criterion = Callable[[Sweep], tuple[np.ndarray, np.ndarray]]


def entropy(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """Fayyad and Irani: the cut of least entropy, while it pays for its description."""
    counts = np.arange(len(y) + 1)
    n_log_n = np.rint(counts * np.log2(np.maximum(counts, 1)) * BIT).astype("i8")
    step = np.diff(n_log_n)

    def criterion(sweep: Sweep) -> tuple[np.ndarray, np.ndarray]:
        n, n_left, kin_above = sweep.size, sweep.below + 1, sweep.kin_size - sweep.kin_below - 1
        terms = sweep.total(step[sweep.kin_below])
        whole = n_log_n[n] - terms  # each of these three is rows times entropy
        left = n_log_n[n_left] - sweep.running(step[sweep.kin_below])
        right = n_log_n[n - n_left] - terms + sweep.running(step[kin_above])
        k, k_left = sweep.total(sweep.kin_below == 0), sweep.running(sweep.kin_below == 0)
        k_right = k - sweep.running(kin_above == 0)
        saved = k * (whole / n) - k_left * (left / n_left) - k_right * (right / np.maximum(n - n_left, 1))
        cost = np.log2(np.maximum(n - 1, 1)) + k * np.log2(3) + np.log2(1 - 2 * 3.0**-k) - saved / BIT
        gain = whole - left - right
        return gain, gain / BIT > cost

    return _split_locally(x, y, criterion)


def local_discernibility(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """Nguyen: in each group, the cut that discerns the most pairs of different classes."""
    return _split_locally(x, y, lambda sweep: (pairs := sweep.running(sweep.pair_steps()), pairs > 0))


def global_discernibility(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """Nguyen: the cut that discerns the most pairs that no earlier cut does, over all groups."""
    groups = _Groups(x, y)
    while groups.open:
        most, best = 0, None
        for column, sweep in groups.sweeps():
            pairs = np.cumsum(np.bincount(sweep.rank, sweep.pair_steps()))
            if pairs.max() > most:
                most, best = pairs.max(), (column, int(pairs.argmax()))
        if best is None:
            break
        column, rank = best
        groups.cuts[column].append(groups.values[column][rank : rank + 2].mean())
        groups.split(np.full(groups.open, column), np.full(groups.open, rank))
    return [np.unique(cuts) for cuts in groups.cuts]


def _split_locally(x: np.ndarray, y: np.ndarray, criterion: Criterion) -> list[np.ndarray]:
    groups = _Groups(x, y)
    while groups.open:
        most, columns, ranks = np.zeros((3, groups.open), "i8")
        middles, allowed = np.zeros(groups.open), np.zeros(groups.open, bool)
        for column, sweep in groups.sweeps():
            gain, worthwhile = criterion(sweep)
            at = np.flatnonzero((np.diff(sweep.group) == 0) & (np.diff(sweep.rank) > 0))
            top = most.copy()
            np.maximum.at(top, sweep.group[at], gain[at])
            at = at[(gain[at] == top[sweep.group[at]]) & (gain[at] > most[sweep.group[at]])]
            won, first = np.unique(sweep.group[at], return_index=True)
            at, values, most = at[first], groups.values[column], top
            columns[won], ranks[won], allowed[won] = column, sweep.rank[at], worthwhile[at]
            middles[won] = (values[sweep.rank[at]] + values[sweep.rank[at + 1]]) / 2
        for column, middle in zip(columns[allowed], middles[allowed]):
            groups.cuts[column].append(middle)
        groups.split(np.where(allowed, columns, -1), ranks)
    return [np.unique(cuts) for cuts in groups.cuts]


class _Groups:
    """The rows that are still in a group of mixed classes, and the cuts so far."""

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self.values = [np.unique(column[~np.isnan(column)]) for column in x.T]
        self.cuts: list[list[float]] = [[] for _ in self.values]
        self._ranks = np.empty(x.T.shape, "i8")
        for ranks, values, column in zip(self._ranks, self.values, x.T):
            ranks[:] = np.where(np.isnan(column), -1, np.searchsorted(values, column))
        self._y = y.astype("i8")
        self._regroup(np.zeros(len(y), "i8"), np.full(len(y), bool(self.values)))

    def sweeps(self) -> Iterator[tuple[int, Sweep]]:
        for column, ranks in enumerate(self._ranks):
            if ranks.max() > 0:
                yield column, Sweep(ranks, self._group, self._y)

    def split(self, columns: np.ndarray, ranks: np.ndarray) -> None:
        """Cut each group above a rank of a column. A column of -1 closes the group."""
        group = self._group
        own = self._ranks[columns[group], np.arange(len(group))]
        self._regroup(3 * group + np.where(own < 0, 2, own > ranks[group]), columns[group] >= 0)

    def _regroup(self, group: np.ndarray, keep: np.ndarray) -> None:
        some_class = np.zeros(group.max(initial=0) + 1, "i8")
        some_class[group] = self._y
        keep = keep & (np.bincount(group, self._y != some_class[group]) > 0)[group]
        names, self._group = np.unique(group[keep], return_inverse=True)
        self._ranks, self._y, self.open = self._ranks[:, keep], self._y[keep], len(names)


def _places(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For sorted keys: each one's place in its run of equals, and the length of that run."""
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    sizes = np.diff(starts, append=len(keys))
    return np.arange(len(keys)) - np.repeat(starts, sizes), np.repeat(sizes, sizes)
