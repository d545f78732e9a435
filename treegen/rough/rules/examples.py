"""Training rows as a rule learner sees them, and conditions that hold on the board's raw readings."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.data.complete import learn_completion
from treegen.data.discretize import apply_cuts
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.grow.bins import board_cuts
from treegen.learn.grow.targets import empty_model, row_weights
from treegen.learn.options import Options
from treegen.model.conditions import Condition
from treegen.model.predictor import feature_values
from treegen.rough.objects import GAP, value_codes


class Examples:
    """The rows, completed if asked, and the model that they are to fill."""

    def __init__(self, table: Table, options: Options, kind: str) -> None:
        if not table.schema.target.is_nominal:
            raise InputError(
                f"Rules need classes, and the target {table.schema.target.name!r} is numeric. "
                "Use --task classification, or --model tree."
            )
        self.model = empty_model(table, options, kind)
        self.weights = row_weights(table, options)
        self.table = replace(table, x=feature_values(self.model, table.x))
        completion = learn_completion(self.table, options.complete or "common")
        # By column, what a missing reading counts as on the board; NaN where it is a value of its own.
        self.stand_ins = feature_values(self.model, completion.usual[None])[0]
        if options.complete:
            self.table = replace(table, x=feature_values(self.model, completion.apply(self.table).x))
        else:
            self.stand_ins[np.isnan(self.table.x).any(axis=0)] = np.nan
        self.classes = len(table.schema.classes)

    def condition(self, condition: Condition) -> Condition:
        """Fold completion into the condition: a missing value meets it if its stand-in does."""
        stand_in = self.stand_ins[[condition.feature]]
        if np.isnan(stand_in[0]):
            return condition
        return replace(condition, missing=bool(condition.holds(stand_in)[0]))


class Grid:
    """The examples with numeric columns cut into intervals."""

    def __init__(self, examples: Examples, discretizer: str | None) -> None:
        self.cuts = board_cuts(examples.table, examples.model.input_type, discretizer)
        self.table = apply_cuts(examples.table, self.cuts)
        self.codes = value_codes(self.table)
        self._examples = examples

    def condition(self, feature: int, codes: Sequence[int]) -> Condition:
        """The value is one of `codes`, which for a numeric column are neighbours, and perhaps GAP."""
        levels = [code - 1 for code in codes if code != GAP]
        missing = GAP in codes
        if feature not in self.cuts:
            return self._examples.condition(Condition(feature, levels=frozenset(levels), missing=missing))
        if not levels:
            return Condition(feature, low=math.inf, missing=True)
        edges: list[Any] = [None, *self.cuts[feature].tolist(), math.inf]
        return self._examples.condition(
            Condition(feature, edges[min(levels)], edges[max(levels) + 1], None, missing)
        )
