"""Choosing how each input becomes a signed byte."""

from __future__ import annotations

import math

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Table
from treegen.model.network import (
    FLOAT_EXPONENTS,
    INTEGER_EXPONENTS,
    MAX_FLOAT_CENTRE,
    Scaling,
    centre_range,
)

SPREAD = 32  # steps in a standard deviation, so a byte holds four of them either way


def choose_scalings(table: Table, input_type: InputType, outliers: float) -> list[Scaling]:
    """Centre and scale each column that varies, ignoring the share `outliers` of its values at each end."""
    exponents = FLOAT_EXPONENTS if input_type.is_float else INTEGER_EXPONENTS
    scalings = []
    for column, values in enumerate(table.x.T):
        values = values[np.isfinite(values)]
        if not len(values) or values.min() == values.max():
            continue
        low, high = np.quantile(values, [outliers, 1 - outliers])
        if low < high:
            values = np.clip(values, low, high)
        mean = float(values.mean())
        spread = max(float(values.std()), 2.0**-120)
        if input_type.is_float:
            spread = max(spread, 2 * SPREAD * abs(mean) / MAX_FLOAT_CENTRE)
        exponent = int(np.clip(round(math.log2(SPREAD / spread)), exponents[0], exponents[-1]))
        centre = int(np.clip(round(mean * 2.0**exponent), *centre_range(exponent, input_type)))
        scalings.append(Scaling(column, exponent, centre))
    return scalings
