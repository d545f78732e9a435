"""Batches of rows to learn from, each nudged a little so that the network cannot learn them by heart.

This is vicinal risk minimisation. A row moves along the differences between its nearest neighbours of the
same class, as in SMOTE, which keeps to the shape of the data. Plain noise on top acts as a ridge penalty.
"""

from __future__ import annotations

import numpy as np

from treegen.jit import kernel

NEIGHBOURS = 12
CANDIDATES = 1500  # the rows of its class among which a row's neighbours are sought
BLOCK = 2000  # rows whose distances are held at once
NOISE_VALUES = 2**16  # noise is read from a table, as drawing it afresh would take longer than the learning


class Batches:
    def __init__(
        self,
        values: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        jitter: float,
        noise: float,
        random: np.random.Generator,
    ) -> None:
        """`values` are the scaled inputs. Neighbours share a label, and `weights` say how often."""
        self.values = values
        self.weights = weights / weights.mean()
        self.jitter = jitter
        self.random = random
        self.noise = noise * random.standard_normal(NOISE_VALUES + values.shape[1], "f4")
        self.neighbours = np.empty((len(values), NEIGHBOURS), "i4")
        for label in np.unique(labels):
            self._find_neighbours(np.flatnonzero(labels == label))
        self._waiting = np.zeros(0, "i8")

    def draw(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows that were drawn, and their nudged values as (columns, rows)."""
        while len(self._waiting) < count:
            self._waiting = np.append(self._waiting, self._epoch())
        rows = self._waiting[:count]
        self._waiting = self._waiting[count:]
        luck = self.random.random((count, 5), "f4")
        nudged = np.empty((self.values.shape[1], count), "f4")
        _nudge(self.values, rows, self.neighbours, np.float32(self.jitter), self.noise, luck, nudged)
        return rows, nudged

    def _epoch(self) -> np.ndarray:
        """Return every row about as many times as its weight says, in random order."""
        copies = (self.weights + self.random.random(len(self.weights))).astype(int)
        return self.random.permutation(np.repeat(np.arange(len(copies)), copies))

    def _find_neighbours(self, rows: np.ndarray) -> None:
        others = self.random.permutation(rows)[:CANDIDATES]
        count = min(NEIGHBOURS, 1 + len(others) // 4)  # a small class is not smeared over its whole extent
        theirs = self.values[others]
        for block in np.array_split(rows, len(rows) // BLOCK + 1):
            distances = np.sum(theirs**2, axis=1) - 2 * self.values[block] @ theirs.T
            nearest = others[np.argpartition(distances, count - 1, axis=1)[:, :count]]
            self.neighbours[block] = nearest[:, np.arange(NEIGHBOURS) % count]


@kernel
def _nudge(
    values: np.ndarray,
    rows: np.ndarray,
    neighbours: np.ndarray,
    jitter: np.float32,
    noise: np.ndarray,
    luck: np.ndarray,
    into: np.ndarray,
) -> None:
    for at, row in enumerate(rows):
        own = values[row]
        first = values[neighbours[row, int(luck[at, 0] * NEIGHBOURS)]]
        second = values[neighbours[row, int(luck[at, 1] * NEIGHBOURS)]]
        goal = values[neighbours[row, int(luck[at, 2] * NEIGHBOURS)]]
        share = luck[at, 3]
        shake = noise[int(luck[at, 4] * NOISE_VALUES) :]
        for column in range(len(own)):
            along = first[column] - second[column] + share * (goal[column] - own[column])
            into[column, at] = own[column] + jitter * along + shake[column]
