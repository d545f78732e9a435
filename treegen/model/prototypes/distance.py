"""Two derived inputs: the distance to the nearest prototype, and that prototype's class."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, TypeVar

import numpy as np

from treegen.boards import Board
from treegen.data.derived import Price
from treegen.data.input_types import InputType
from treegen.data.table import Column
from treegen.model.prototypes import packing
from treegen.model.prototypes.metric import Metric, require
from treegen.model.row_input import Render, RowInput, highest_computed
from treegen.words import counted

WEIGHT_BITS = 4
MAX_PROTOTYPES = 4096
MAX_HANDICAP = 32767
BLOCK_CELLS = 1 << 21

Kind = TypeVar("Kind", bound="OnPrototypes")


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


@dataclass(frozen=True)
class OnPrototypes(RowInput):
    """What the two derived inputs share."""

    prototypes: Prototypes

    @property
    def labels(self) -> tuple[int, ...]:
        return ()

    @property
    def sources(self) -> tuple[int, ...]:
        return tuple(sorted({axis.column for axis in self.prototypes.metric.axes}))

    def renumbered(self: Kind, places: Mapping[int, int]) -> Kind:
        metric = self.prototypes.metric
        axes = tuple(replace(axis, column=places[axis.column]) for axis in metric.axes)
        return replace(self, prototypes=replace(self.prototypes, metric=replace(metric, axes=axes)))

    def c_code(
        self, name: str, function: str, inputs: Sequence[Column], input_type: InputType, render: Render
    ) -> list[str]:
        values = packing.template_values(self.prototypes, self.labels, input_type)
        highest = highest_computed(input_type)
        return [render("header/prototypes.h.j2", name=name, f=function, own=self, highest=highest, **values)]

    def price(self, board: Board, input_type: InputType) -> Price:
        return packing.price(self.prototypes, self.labels, board, input_type)


@dataclass(frozen=True)
class Distance(OnPrototypes):
    kind: ClassVar[str] = "distance"
    limit: int  # the most that is still ordinary
    shift: int = 0  # low bits that are dropped, where the inputs' type is narrow

    def title(self, inputs: Sequence[Column]) -> str:
        return f"distance to the nearest of {counted(len(self.prototypes), 'prototype')}"

    def values(self, x: np.ndarray, input_type: InputType, shifts: np.ndarray | int = 0) -> np.ndarray:
        distances = self.prototypes.nearest(self.prototypes.metric.points(x, input_type, shifts))[1]
        return np.minimum(distances >> self.shift, highest_computed(input_type))

    def axis_terms(self, x: np.ndarray, input_type: InputType, shifts: np.ndarray | int = 0) -> np.ndarray:
        """Return (rows, axes): how far each axis is from the nearest prototype, with no slack."""
        metric = self.prototypes.metric
        points = metric.points(x, input_type, shifts)
        which = self.prototypes.nearest(points)[0]
        return replace(self.prototypes, slack=0).terms(points, which)[:, : len(metric.axes)]

    def blame(self, x: np.ndarray, input_type: InputType, shifts: np.ndarray | int = 0) -> np.ndarray:
        """Return the input that is furthest from the nearest prototype, the first on a tie."""
        columns = np.array([axis.column for axis in self.prototypes.metric.axes])
        return columns[self.axis_terms(x, input_type, shifts).argmax(axis=1)]

    def check(self, inputs: Sequence[Column], input_type: InputType) -> None:
        self.prototypes.check(inputs, input_type)
        require(0 <= self.shift < 16 and 0 < self.limit < highest_computed(input_type), "a limit")


@dataclass(frozen=True)
class NearestClass(OnPrototypes):
    kind: ClassVar[str] = "nearest"
    classes: tuple[int, ...]  # by prototype

    @property
    def labels(self) -> tuple[int, ...]:
        return self.classes

    def title(self, inputs: Sequence[Column]) -> str:
        return f"class number of the nearest of {counted(len(self.prototypes), 'prototype')}"

    def values(self, x: np.ndarray, input_type: InputType) -> np.ndarray:
        return np.array(self.classes)[
            self.prototypes.nearest(self.prototypes.metric.points(x, input_type))[0]
        ]

    def check(self, inputs: Sequence[Column], input_type: InputType) -> None:
        self.prototypes.check(inputs, input_type)
        require(len(self.classes) == len(self.prototypes), "classes")
        require(
            0 <= min(self.classes) <= max(self.classes) <= min(255, highest_computed(input_type)), "classes"
        )
