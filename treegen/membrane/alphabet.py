"""The objects that stand for a row: one for each feature's level, interval or missing value."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import compress, pairwise

import numpy as np

from treegen.membrane.rules import CLASS, MISSING, Symbol
from treegen.model import predictor
from treegen.model.conditions import Condition, feature_name, threshold_text
from treegen.model.model import Model


class Alphabet:
    """`cuts` holds the features in use, each numeric one with its sorted thresholds."""

    def __init__(self, model: Model, cuts: Mapping[int, np.ndarray]) -> None:
        self.model = model
        self.cuts = cuts
        # Each object with a value that stands for all of its values. The missing one is last, so that
        # its code, -1, finds it.
        self._values = {feature: self._spell_out(feature) for feature in cuts}
        self.symbols = {feature: list(values) for feature, values in self._values.items()}

    def is_nominal(self, feature: int) -> bool:
        inputs = self.model.schema.inputs
        return feature < len(inputs) and inputs[feature].is_nominal

    def _spell_out(self, feature: int) -> dict[Symbol, float]:
        if self.is_nominal(feature):
            levels = self.model.schema.inputs[feature].levels or ()
            named = [(str(level), float(code)) for code, level in enumerate(levels)]
        else:
            edges = [-math.inf, *self.cuts[feature].tolist(), math.inf]
            named = [(self._interval(feature, low, high), high) for low, high in pairwise(edges)]
        name = self.name(feature)
        values = {Symbol(feature, code, f"{name}_{text}"): value for code, (text, value) in enumerate(named)}
        return values | {Symbol(feature, MISSING, f"{name}_missing"): math.nan}

    def _interval(self, feature: int, low: float, high: float) -> str:
        ends = [
            threshold_text(self.model, feature, end) if math.isfinite(end) else end for end in (low, high)
        ]
        return f"({ends[0]},{ends[1]}{']' if high < math.inf else ')'}"

    def name(self, feature: int) -> str:
        return feature_name(self.model, feature).replace(" ", "")

    def meeting(self, condition: Condition) -> frozenset[Symbol]:
        values = self._values[condition.feature]
        return frozenset(compress(values, condition.holds(np.fromiter(values.values(), "f8"))))

    def answer(self, code: int) -> Symbol:
        """The object for a class, or for a regressor's value."""
        return Symbol(CLASS, code, str(self.model.labels(np.array([code]))[0]))

    def encode(self, x: np.ndarray) -> list[list[Symbol]]:
        """The objects of each coded row."""
        values = predictor.feature_values(self.model, x)
        rows = [list[Symbol]() for _ in x]
        for feature, symbols in self.symbols.items():
            cells = values[:, feature]
            codes = cells if self.is_nominal(feature) else np.searchsorted(self.cuts[feature], cells)
            for row, code in zip(rows, np.where(np.isnan(cells), MISSING, codes).astype(int).tolist()):
                row.append(symbols[code])
        return rows
