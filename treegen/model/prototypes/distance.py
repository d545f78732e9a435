"""Two derived inputs: the distance to the nearest prototype, and that prototype's class."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, TypeVar

import numpy as np

from treegen.boards import Board
from treegen.data.derived import Price
from treegen.data.input_types import InputType
from treegen.data.table import Column
from treegen.model.prototypes import packing
from treegen.model.prototypes.centres import Prototypes
from treegen.model.prototypes.metric import require
from treegen.model.row_input import Render, RowInput, highest_computed
from treegen.words import counted

Kind = TypeVar("Kind", bound="OnPrototypes")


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
        return [
            render(
                "header/derived/prototypes.h.j2", name=name, f=function, own=self, highest=highest, **values
            )
        ]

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
