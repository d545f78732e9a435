"""More rows, made by nudging each row among its neighbours. They smooth the borders between classes."""

from __future__ import annotations

import numpy as np

from treegen.data.table import Table
from treegen.jit import kernel
from treegen.learn.boosting.features import Inputs

NEIGHBOURS = 12
CANDIDATES = 1500  # rows of its class among which a row's neighbours are sought


def find_neighbours(table: Table, inputs: Inputs, seed: int) -> np.ndarray:
    """(rows, NEIGHBOURS): near rows of the same class, or the row itself where there are too few."""
    random, found = np.random.default_rng(seed), np.empty((len(table), NEIGHBOURS), "i8")
    z = ((inputs.tamed - inputs.tamed.mean(axis=0)) / inputs.tamed.std(axis=0)).astype("f4")
    for label in np.unique(table.y):
        rows = np.flatnonzero(table.y == label)
        others = random.permutation(rows)[:CANDIDATES]
        _nearest(z, rows, others, np.ascontiguousarray(z[others].T), found)
    return found


@kernel
def _nearest(
    z: np.ndarray, rows: np.ndarray, others: np.ndarray, theirs: np.ndarray, found: np.ndarray
) -> None:
    distances, best = np.empty(len(others), np.float32), np.empty(NEIGHBOURS, np.float32)
    for row in rows:
        distances[:], best[:], found[row] = 0, np.inf, row
        for column in range(len(theirs)):
            value = z[row, column]
            for at in range(len(others)):
                distances[at] += (theirs[column, at] - value) * (theirs[column, at] - value)
        for at in range(len(others)):
            if distances[at] < best[-1] and others[at] != row:
                place = NEIGHBOURS - 1
                while place and best[place - 1] > distances[at]:
                    best[place], found[row, place] = best[place - 1], found[row, place - 1]
                    place -= 1
                best[place], found[row, place] = distances[at], others[at]


def jittered(
    table: Table, inputs: Inputs, neighbours: np.ndarray, copies: int, strength: float, seed: int
) -> Table:
    """The table, followed by `copies` nudged copies of it."""
    random, own = np.random.default_rng(seed), inputs.tamed
    x = np.asfortranarray(np.tile(inputs.x, (copies + 1, 1)))
    whole = np.array([inputs.columns[at].whole or not inputs.input_type.is_float for at in inputs.summable])
    for copy in range(1, copies + 1):
        # Differences between neighbours keep to the shape of the data, which independent noise would not.
        a, b, c = own[np.take_along_axis(neighbours, random.integers(NEIGHBOURS, size=(len(own), 3)), 1).T]
        nudge = (a - b) * 0.8 + (c - own) * (random.random((len(own), 1)) + random.normal(0, 0.15, own.shape))
        moved = np.clip(own + strength * nudge, own.min(axis=0), own.max(axis=0))
        moved[:, whole] = np.floor(moved[:, whole] + random.random((len(own), whole.sum())))
        x[copy * len(own) : (copy + 1) * len(own), inputs.summable] = moved
    return Table(table.schema, x, np.tile(table.y, copies + 1))
