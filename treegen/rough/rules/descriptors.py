"""AQ15's descriptors: the tests of one column that hold for a seed row and not for a negative one."""

from __future__ import annotations

import math

import numpy as np

from treegen.jit import kernel
from treegen.model.conditions import Condition
from treegen.rough.rules.examples import Examples

NEGATIVE, COVERED, WANTED, TWIN = range(4)  # what a row is to the search for one rule


class Descriptors:
    """Two places for each column: "like the seed" and, if it is nominal, "unlike the negative".

    Each is a closed interval of values, or all that lies outside one. A gap is outside every interval.
    """

    def __init__(self, examples: Examples, nominal: np.ndarray, seed: int, negative: int) -> None:
        self._examples, self._nominal, self._x = examples, nominal, examples.table.x
        own, other = self._x[seed], self._x[negative]
        own_gap, other_gap = np.isnan(own), np.isnan(other)
        self._cuts = examples.model.input_type.halfway(np.minimum(own, other), np.maximum(own, other))
        self._low, self._high = np.full((2, 2, len(own)), [[[-np.inf]], [[np.inf]]])
        np.copyto(self._low[0], np.nextafter(self._cuts, np.inf), where=own > other)
        np.copyto(self._high[0], self._cuts, where=own < other)
        for ends in (self._low, self._high):
            np.copyto(ends[0], own, where=nominal & ~own_gap)
            np.copyto(ends[1], other, where=~other_gap)
        self._outside = np.array([own_gap, ~other_gap])
        differs = (own != other) & ~(own_gap & other_gap)
        self.columns, self._places = np.nonzero(np.array([differs, differs & nominal]).T)

    def counts(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """(groups, descriptors): how many of the rows meet each."""
        inside, sizes = _count_inside(self._x, rows, groups, self._low, self._high)
        return np.where(self._outside, sizes[:, None, None] - inside, inside)[:, self._places, self.columns]

    def meeting(self, number: int, rows: np.ndarray) -> np.ndarray:
        where = self._places[number], self.columns[number]
        return _rows_meeting(
            self._x, where[1], rows, self._low[where], self._high[where], self._outside[where]
        )

    def condition(self, number: int) -> Condition:
        where = self._places[number], (at := int(self.columns[number]))
        low, high, outside = self._low[where], self._high[where], bool(self._outside[where])
        if self._nominal[at]:
            every = frozenset(range(len(self._examples.table.schema.inputs[at].levels or ())))
            inside = frozenset([int(low)]) if low == high else every
            found = Condition(at, levels=every - inside if outside else inside, missing=outside)
        elif outside:
            found = Condition(at, low=math.inf, missing=True)
        else:
            found = Condition(at, low=float(self._cuts[at]) if low > -math.inf else None, high=float(high))
        return self._examples.condition(found)


@kernel
def _count_inside(
    x: np.ndarray, rows: np.ndarray, groups: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    width = x.shape[1]
    inside, sizes = np.zeros((TWIN + 1, 2, width), np.int64), np.zeros(TWIN + 1, np.int64)
    for row in rows:
        group = groups[row]
        sizes[group] += 1
        for place in range(2):
            for at in range(width):
                inside[group, place, at] += (low[place, at] <= x[row, at]) & (x[row, at] <= high[place, at])
    return inside, sizes


@kernel
def _rows_meeting(
    x: np.ndarray, at: int, rows: np.ndarray, low: float, high: float, outside: bool
) -> np.ndarray:
    kept, count = np.empty(len(rows), np.uint32), 0
    for row in rows:
        kept[count] = row
        count += ((low <= x[row, at]) & (x[row, at] <= high)) != outside
    return kept[:count]
