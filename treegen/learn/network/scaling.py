"""Choosing how each input becomes a signed byte."""

from __future__ import annotations

import math

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Table
from treegen.model.network import FLOAT_EXPONENTS, INTEGER_EXPONENTS, MAX_FLOAT_CENTRE, Scaling, centre_range

SPREAD = 32  # steps in a standard deviation, so a byte holds four of them either way
OUTLIERS = 0.002  # the share of a column's values, at each end, that its scale ignores


def choose_scalings(table: Table, input_type: InputType, close_ups: bool) -> list[Scaling]:
    """Standardise each column that varies.

    With `close_ups`, a column whose values crowd round its median is offered a second time, magnified so that
    its tails saturate. A tree sees such fine differences by itself, and a weighted sum does not.
    """
    scalings = []
    for column, values in enumerate(table.x.T):
        values = values[np.isfinite(values)]
        if not len(values) or values.min() == values.max():
            continue
        low, high = np.quantile(values, [OUTLIERS, 1 - OUTLIERS])
        if low < high:
            values = np.clip(values, low, high)
        whole = _scaling(column, float(values.mean()), float(values.std()), input_type)
        scalings.append(whole)
        if close_ups:
            middle = float(np.median(values))
            distances = np.abs(values[values != middle] - middle)
            close = _scaling(column, middle, float(np.median(distances)) / 2, input_type)
            if close.exponent > whole.exponent + 1:
                scalings.append(close)
    return scalings


def _scaling(column: int, centre: float, spread: float, input_type: InputType) -> Scaling:
    exponents = INTEGER_EXPONENTS
    if input_type.size == 1:  # a byte loses nothing as it is
        exponents = range(0, INTEGER_EXPONENTS.stop)
    if input_type.is_float:
        exponents = FLOAT_EXPONENTS
        spread = max(spread, 2 * SPREAD * abs(centre) / MAX_FLOAT_CENTRE)
    exponent = int(np.clip(round(math.log2(SPREAD / max(spread, 1e-40))), exponents[0], exponents[-1]))
    lowest, highest = centre_range(exponent, input_type)
    return Scaling(column, exponent, max(lowest, min(round(centre * 2.0**exponent), highest)))
