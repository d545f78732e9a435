"""Whether one value meets one condition."""

from __future__ import annotations

import math

from treegen.model.conditions import Condition


def meets(condition: Condition, value: float) -> bool:
    """`value` is one of `predictor.feature_values`."""
    if math.isnan(value):
        return condition.missing
    if condition.levels is not None:
        return int(value) in condition.levels
    return (condition.low is None or condition.low < value) and value <= condition.high
