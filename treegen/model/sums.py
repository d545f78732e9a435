"""Sums of inputs, such as `left - right`, that a tree can test as it tests an input."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from treegen.data.input_types import InputType

# These keep a sum within 32 bits and most within 24, and so cheap on an 8-bit chip.
MAX_TERMS = 16
MAX_INTEGER_EXPONENT = 4
MAX_FLOAT_EXPONENT = 100
TERM_LIMIT = 32767


class Term(NamedTuple):
    """sign * whole(input * 2**exponent). int32 inputs and nominal or optional columns have no terms."""

    column: int
    sign: int = 1
    exponent: int = 0  # 0 to MAX_INTEGER_EXPONENT for integer inputs, of either sign for floats


Sum = tuple[Term, ...]


def sum_values(terms: Sum, x: np.ndarray, input_type: InputType) -> np.ndarray:
    """The sum on each row. A float term is cut toward zero and saturates; NaN counts as the largest."""
    total = np.zeros(len(x))
    for column, sign, exponent in terms:
        values = x[:, column]
        if input_type.is_float:
            values = np.trunc(values.astype("f4").astype("f8") * 2.0**exponent)
            total += sign * np.maximum(np.fmin(values, TERM_LIMIT), -TERM_LIMIT)
        else:
            total += sign * np.fmin(values, input_type.high).astype("f8") * 2**exponent
    return total
