"""Prototypes: points of whole numbers, and which of them is nearest by a weighted Manhattan distance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Column
from treegen.model.prototypes.metric import Metric, require

WEIGHT_BITS = 4
MAX_PROTOTYPES = 4096
MAX_HANDICAP = 32767
BLOCK_CELLS = 1 << 21


@dataclass(frozen=True)
class Prototypes:
    """A distance is a handicap plus a term for each coordinate: its difference, weighted, less the slack."""

    metric: Metric
    centres: tuple[tuple[int, ...], ...]  # bytes, by prototype and coordinate
    weights: tuple[tuple[int, ...], ...] = ()  # the same shape, in 2**-WEIGHT_BITS; none is all ones
    handicaps: tuple[int, ...] = ()  # by prototype: so that a wide one is not the nearest to everything
    slack: int = 0  # so that many small differences do not drown one large one

    def __len__(self) -> int:
        return len(self.centres)

    def terms(self, points: np.ndarray, which: np.ndarray | slice) -> np.ndarray:
        """Return the terms of the distances from `points` to the prototypes `which`, broadcast together."""
        centres, weights = self._arrays
        terms = np.abs(points.astype("i2") - centres[which]).astype("u2")
        if self.weights:
            terms = np.minimum(terms * weights[which] >> WEIGHT_BITS, 255)
        return np.maximum(terms, self.slack) - self.slack if self.slack else terms

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each point's nearest prototype, the first on a tie, and the distance to it."""
        blocks = np.array_split(points, points.size * len(self) // BLOCK_CELLS + 1)
        handicaps = np.array(self.handicaps or 0)
        which = []
        least = []
        for block in blocks:
            distances = self.terms(block[:, None], slice(None)).sum(axis=2, dtype="i4") + handicaps
            which.append(distances.argmin(axis=1))
            least.append(distances.min(axis=1))
        return np.concatenate(which), np.concatenate(least).astype("i8")

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self.centres, "i2"), np.array(self.weights, "u2")

    def check(self, inputs: Sequence[Column], input_type: InputType) -> None:
        self.metric.check(inputs, input_type)
        require(0 < len(self) <= MAX_PROTOTYPES and 0 <= self.slack <= 255, "size")
        require(len(self.weights) in (0, len(self)) and len(self.handicaps) in (0, len(self)), "size")
        for row in self.centres + self.weights:
            require(len(row) == self.metric.size and 0 <= min(row) <= max(row) <= 255, "coordinates")
        require(all(0 <= handicap <= MAX_HANDICAP for handicap in self.handicaps), "handicaps")
