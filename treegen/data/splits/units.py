"""Units: the sets of rows that are so alike that a split must keep each on one side."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from treegen.data.splits.repeats import exact_repeats, repeats
from treegen.data.splits.stretches import MOST_HELD, number_stretches, runs
from treegen.data.splits.time_order import memory
from treegen.data.table import Table
from treegen.words import plain

Kind = Literal["rows", "repeats", "stretches", "recordings", "groups"]
DESCRIPTIONS = {
    "rows": "rows drawn at random",
    "repeats": "rows drawn at random, with repeats kept together",
    "stretches": "long stretches of time",
    "recordings": "whole recordings",
}
DRIFT = 0.04  # readings drift if they stay alike for this share of a run
FEW_RUNS = 3  # a class with more has been met often enough for drift to average out
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly round a circle


@dataclass(frozen=True, eq=False)
class Units:
    table: Table
    kind: Kind
    numbers: np.ndarray  # by row, from 0; -1 for samples that fill no window
    is_stretch: np.ndarray  # by row: its unit was cut out of a longer recording
    gap: int = 0  # training rows this near to a tested stretch would give its answers away
    twins: np.ndarray | None = None  # by row: a number that it shares with its copies in other units
    from_start: bool = False  # test on the earliest stretches rather than the latest
    shortest: int = 1  # the fewest rows in a row that can be learned from

    def __len__(self) -> int:
        return int(self.numbers.max(initial=-1)) + 1

    @property
    def description(self) -> str:
        """What a split keeps together, in the user's words."""
        if self.kind == "groups":
            return f"whole groups of {plain(self.table.group)!r}"
        if self.kind == "recordings" and self.is_stretch.any():
            return "whole recordings or long stretches"
        return DESCRIPTIONS[self.kind]

    @property
    def drifts(self) -> bool:
        """Whether the rows are a log whose readings wander for a good part of each class's longest run."""
        if self.kind != "stretches" or not self.table.schema.target.is_nominal:
            return False
        lengths = np.diff(runs(self.table)).ravel()
        return len(lengths) <= FEW_RUNS * len(np.unique(self.table.y)) and self.gap > DRIFT * lengths.max()

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.numbers[self.numbers >= 0])

    def queues(self, seed: int, repeat: int = 0) -> list[np.ndarray]:
        """List each class's units in the order in which they are taken for testing.

        Neighbours in time go together, since they often share a person or a day. The latest stretch is
        first, because that is most like what the model will meet, unless this is a later `repeat`.
        """
        rng = np.random.default_rng([seed, repeat])
        start = rng.random()
        strata = self._strata()
        stretches = np.zeros(len(self), bool)
        stretches[self.numbers[self.is_stretch & (self.numbers >= 0)]] = True
        found = []
        for stratum in np.unique(strata):
            queue = np.flatnonzero(strata == stratum)[:: 1 if self.from_start else -1]
            if self._is_sweep():
                turns = (np.arange(len(queue)) + repeat) * GOLDEN % 1
                turns[[0, -1]] += 1
                found.append(queue[np.argsort(turns)])
            elif self.kind in ("stretches", "recordings"):
                turn = repeat * GOLDEN % 1 if stretches[queue].all() else start
                found.append(np.roll(queue, -int(turn * len(queue))))
            else:
                found.append(rng.permutation(queue))
        return found

    def share(self, fraction: float, seed: int, repeat: int = 0) -> np.ndarray:
        """Mark the units that come as near as they can to a `fraction` of each class."""
        tested = np.zeros(len(self), bool)
        sizes = self.sizes
        for queue in self.queues(seed, repeat):
            total = sizes[queue].sum()
            candidates = queue[sizes[queue] <= max(fraction, MOST_HELD) * total]
            if len(candidates):
                count = np.abs(np.cumsum(sizes[candidates]) - fraction * total).argmin() + 1
                tested[candidates[: min(count, len(queue) - 1)]] = True
        if not tested.any():  # no two units have the same rarest class
            tested[sizes.argmin()] = True
        return tested

    def sides(self, tested: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the training and the test rows, given a mask of the units to test.

        Units are given back where a class would have no training rows. A few rows may be on neither side.
        """
        classes = _classes(self.table)
        in_unit = self.numbers >= 0
        is_test = in_unit & tested[self.numbers]
        for label in np.setdiff1d(classes[is_test], classes[in_unit & ~is_test]):
            is_test &= self.numbers != self.numbers[in_unit & (classes == label)][0]
        is_train = ~is_test & ~self._too_near(is_test)
        if self.twins is not None:
            is_test &= ~np.isin(self.twins, self.twins[is_train])
        return np.flatnonzero(is_train), np.flatnonzero(is_test)

    def _is_sweep(self) -> bool:
        """Say whether the target rises or falls throughout. Its end must then stay in training."""
        y = self.table.y
        if self.kind != "stretches" or self.table.schema.target.is_nominal:
            return False
        earlier, last = np.split(y, [len(y) * 4 // 5])
        return bool(np.mean((last < earlier.min()) | (last > earlier.max())) > 0.5)

    def _strata(self) -> np.ndarray:
        """Give each unit the rarest of its classes."""
        classes = _classes(self.table)
        in_unit = self.numbers >= 0
        rarity = np.bincount(classes).argsort(kind="stable").argsort()
        strata = np.full(len(self), len(rarity))
        np.minimum.at(strata, self.numbers[in_unit], rarity[classes[in_unit]])
        return strata

    def _too_near(self, is_test: np.ndarray) -> np.ndarray:
        """Mark the training rows beside a tested stretch of their class. This is known as purging."""
        near = np.zeros(len(is_test), bool)
        classes = _classes(self.table)
        overlap = _overlap(self.table)
        for label in np.unique(classes[is_test & self.is_stretch]) if self.gap else ():
            tested = np.flatnonzero(is_test & (classes == label))
            others = np.flatnonzero(~is_test & (classes == label))
            after = np.searchsorted(tested, others).clip(max=len(tested) - 1)
            distances = np.minimum(abs(tested[after] - others), abs(tested[after - 1] - others))
            gap = max(overlap, min(self.gap, len(tested), np.quantile(distances, 0.25)))
            near[others] = distances <= min(gap, distances.max() - self.shortest)
        return near


def find_units(table: Table, window: int | None = None) -> Units:
    """Find a table's units. Given the size of a `window`, its rows are samples to cut windows from."""
    nowhere = np.zeros(len(table), bool)
    usable = _fills_window(table, window or 1)
    if table.groups is not None:
        return Units(table, "groups", _renumbered(np.where(usable, table.groups, -1)), nowhere)
    is_signal = bool(window or table.schema.window)
    is_stretch = _in_lone_recording(table, usable)
    gap = max(_overlap(table), memory(table)) if is_stretch.any() else 0
    if is_stretch.all() and not (is_signal or gap):
        numbers = _renumbered(repeats(table))
        kind: Kind = "repeats" if numbers.max(initial=0) + 1 < len(table) else "rows"
        return Units(table, kind, numbers, nowhere)
    numbers = number_stretches(table, window or 1)
    if table.recordings is not None:
        numbers = np.where(is_stretch, numbers, len(table) + _without_copies(table))
    # In a slow log equal rows are usual, so here chance must be ruled out far more firmly.
    twins = None if window else exact_repeats(table, len(table))
    kind = "stretches" if is_stretch.all() else "recordings"
    return Units(
        table, kind, _renumbered(np.where(usable, numbers, -1)), is_stretch, gap, twins, shortest=window or 1
    )


def _classes(table: Table) -> np.ndarray:
    return table.y if table.schema.target.is_nominal else np.zeros(len(table), int)


def _overlap(table: Table) -> int:
    """Count the later windows that share samples with each row of a table of windows."""
    window = table.schema.window
    return math.ceil(window.size / window.stride) - 1 if window else 0


def _fills_window(table: Table, size: int) -> np.ndarray:
    lengths = np.diff(runs(table)).ravel()
    return np.repeat(lengths >= size, lengths)


def _in_lone_recording(table: Table, usable: np.ndarray) -> np.ndarray:
    """Mark the rows of the classes that have no second recording to be tested on."""
    if table.recordings is None:
        return np.ones(len(table), bool)
    classes = _classes(table)
    several = [c for c in np.unique(classes[usable]) if np.ptp(table.recordings[usable & (classes == c)])]
    return ~np.isin(classes, several)


def _without_copies(table: Table) -> np.ndarray:
    """Number the recordings by row, giving one that was saved twice the number of its first copy."""
    assert table.recordings is not None
    order = np.argsort(table.recordings, kind="stable")
    numbers = table.recordings.copy()
    first_with: dict[bytes, int] = {}
    for rows in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
        numbers[rows] = first_with.setdefault(table.x[rows].tobytes(), numbers[rows[0]])
    return numbers


def _renumbered(numbers: np.ndarray) -> np.ndarray:
    """Number the units from 0 in the order of their first rows, keeping -1."""
    in_unit = numbers >= 0
    _, first, places = np.unique(numbers[in_unit], return_index=True, return_inverse=True)
    result = np.full(len(numbers), -1)
    result[in_unit] = first.argsort().argsort()[places]
    return result
