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
        self.rank = rank[rows]
        self.group = group[rows]
        # For each row: how many rows of its group are below it, and how many there are in all.
        self.below, self.size = _places(self.group)
        # The same two counts among its kin, which are the rows of its own group and class.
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
    """Take the cut of least entropy while it pays for its description: Fayyad and Irani's MDLP."""
    counts = np.arange(len(y) + 1)
    n_log_n = np.rint(counts * np.log2(np.maximum(counts, 1)) * BIT).astype("i8")
    step = np.diff(n_log_n)

    def criterion(sweep: Sweep) -> tuple[np.ndarray, np.ndarray]:
        n = sweep.size
        n_left = sweep.below + 1
        kin_above = sweep.kin_size - sweep.kin_below - 1
        # Rows times entropy is n log n less the sum over classes of c log c, to which each row adds one step.
        class_terms = sweep.total(step[sweep.kin_below])
        whole = n_log_n[n] - class_terms
        left = n_log_n[n_left] - sweep.running(step[sweep.kin_below])
        right = n_log_n[n - n_left] - class_terms + sweep.running(step[kin_above])
        # The minimum description length test, in which k counts the classes that are present.
        k = sweep.total(sweep.kin_below == 0)
        k_left = sweep.running(sweep.kin_below == 0)
        k_right = k - sweep.running(kin_above == 0)
        saved = k * (whole / n) - k_left * (left / n_left) - k_right * (right / np.maximum(n - n_left, 1))
        cost = np.log2(np.maximum(n - 1, 1)) + k * np.log2(3) + np.log2(1 - 2 * 3.0**-k) - saved / BIT
        gain = whole - left - right
        return gain, gain / BIT > cost

    return _split_locally(x, y, criterion)


def local_discernibility(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """In each group take the cut that discerns most pairs of different classes: Nguyen's local MD."""
    return _split_locally(x, y, lambda sweep: (pairs := sweep.running(sweep.pair_steps()), pairs > 0))


def global_discernibility(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """Take the cut that discerns the most pairs that no earlier cut does: Nguyen's MD heuristic."""
    groups = _Groups(x, y)
    while groups.count:
        most = 0
        best = None
        for column, sweep in groups.sweeps():
            pairs = np.cumsum(np.bincount(sweep.rank, sweep.pair_steps()))
            if pairs.max() > most:
                most = pairs.max()
                best = (column, int(pairs.argmax()))
        if best is None:
            break
        column, rank = best
        groups.cuts[column].append(groups.values[column][rank : rank + 2].mean())
        groups.split(np.full(groups.count, column), np.full(groups.count, rank))
    return [np.unique(cuts) for cuts in groups.cuts]


def _split_locally(x: np.ndarray, y: np.ndarray, criterion: Criterion) -> list[np.ndarray]:
    """Give every open group its best cut over all columns, until the criterion allows no more."""
    groups = _Groups(x, y)
    while groups.count:
        # By group: the gain of the best cut so far, where that cut is, and whether it may be made.
        most, columns, ranks = np.zeros((3, groups.count), "i8")
        middles = np.zeros(groups.count)
        allowed = np.zeros(groups.count, bool)
        for column, sweep in groups.sweeps():
            gain, worthwhile = criterion(sweep)
            # A cut can lie only between two different values of one group.
            at = np.flatnonzero((np.diff(sweep.group) == 0) & (np.diff(sweep.rank) > 0))
            top = most.copy()
            np.maximum.at(top, sweep.group[at], gain[at])
            # In each group where this column beats the earlier ones, keep the lowest of its best cuts.
            at = at[(gain[at] == top[sweep.group[at]]) & (gain[at] > most[sweep.group[at]])]
            won, first = np.unique(sweep.group[at], return_index=True)
            at = at[first]
            values = groups.values[column]
            most = top
            columns[won] = column
            ranks[won] = sweep.rank[at]
            allowed[won] = worthwhile[at]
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
        side = np.where(own < 0, 2, own > ranks[group])  # below the cut, above it, or missing
        self._regroup(3 * group + side, columns[group] >= 0)

    def _regroup(self, group: np.ndarray, keep: np.ndarray) -> None:
        """Keep the chosen rows whose new group has several classes, and number those groups from 0."""
        some_class = np.zeros(group.max(initial=0) + 1, "i8")
        some_class[group] = self._y
        keep = keep & (np.bincount(group, self._y != some_class[group]) > 0)[group]
        names, self._group = np.unique(group[keep], return_inverse=True)
        self._ranks = self._ranks[:, keep]
        self._y = self._y[keep]
        self.count = len(names)


def _places(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each sorted key's place in its run of equals, and the length of that run."""
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    sizes = np.diff(starts, append=len(keys))
    return np.arange(len(keys)) - np.repeat(starts, sizes), np.repeat(sizes, sizes)
