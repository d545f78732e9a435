"""What a learner aims at: weighted classes, or a number in fixed point."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.data.input_types import choose_input_type
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.options import Options
from treegen.model.model import Model

LEAF_STEPS = 2**12  # a regression leaf is this fine, over the range of the target
TAILS = 8  # but that range counts as at most this many times the width of the bulk
MAX_TOTAL = 2**30


def empty_model(table: Table, options: Options, kind: str) -> Model:
    """A model with no trees yet, which remembers the limits that it was asked to keep."""
    if not len(table):
        raise InputError("There are no rows to learn from. Give more rows, or hold fewer out.")
    if not table.schema.inputs:
        raise InputError("The table has no column but its target. Add at least one input.")
    return Model(
        options.name,
        kind,
        table.schema,
        choose_input_type(table, options.input_type),
        (),
        (0,) * max(1, len(table.schema.classes)),
        board=options.board,
        flash=options.flash,
        max_cycles=options.max_cycles,
    )


def row_weights(table: Table, options: Options) -> np.ndarray:
    """Each row's weight. They average 1, so that they still read as numbers of rows."""
    if options.class_weight is None or not table.schema.classes:
        return np.ones(len(table))
    if isinstance(options.class_weight, str):
        weights = 1 / np.bincount(table.y)[table.y]
    else:
        by_class = np.array([options.class_weight.get(label, 1) for label in table.schema.classes], "f8")
        weights = by_class[table.y]
    weights /= weights.max()
    return weights / weights.mean()


class TrainingSet(NamedTuple):
    table: Table
    weights: np.ndarray  # by row
    empty: Model  # what a learner fills

    @classmethod
    def of(cls, table: Table, options: Options, kind: str = "tree") -> TrainingSet:
        return cls(table, row_weights(table, options), empty_model(table, options, kind))

    def take(self, rows: np.ndarray) -> TrainingSet:
        return TrainingSet(self.table.take(rows), self.weights[rows], self.empty)


class Standard:
    """A regression target, moved and scaled to a mean of 0 and a spread of 1."""

    def __init__(self, y: np.ndarray) -> None:
        self.largest = float(np.abs(y).max()) or 1.0
        self.centre = float(np.mean(y / self.largest)) * self.largest
        self.spread = float(np.std(y / self.largest)) * self.largest or self.largest
        self.values = (y - self.centre) / self.spread

    def scale(self, step: float) -> float:
        """The power of two at or below a step in standard units, unless totals would then overflow."""
        return 2.0 ** math.floor(math.log2(max(step * self.spread, 8 * self.largest / MAX_TOTAL)))

    def fixed_point(self, model: Model, trees: int) -> Model:
        """The model with its scale and bias set, for trees that each add a rounded part of the answer."""
        bulk = float(np.ptp(np.quantile(self.values, [0.1, 0.9])))
        scale = self.scale(
            (min(float(np.ptp(self.values)), TAILS * bulk or math.inf) or 1) / LEAF_STEPS / trees
        )
        return replace(
            model, scale=scale, bias=(round(self.centre / scale),), tolerance=(trees + 1) * scale / 2
        )

    def scores(self, model: Model, values: np.ndarray) -> np.ndarray:
        return np.rint(values * (self.spread / model.scale)).reshape(-1, 1)
