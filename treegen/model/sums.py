"""Sums of inputs, such as `left - right`, that a tree can test as it tests an input."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Column
from treegen.errors import InputError
from treegen.model.row_input import RowInput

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


@dataclass(frozen=True)
class WeightedSum(RowInput):
    """A sum as a derived input. Back ends write and price it as a part of the test that needs it."""

    kind: ClassVar[str] = "sum"
    terms: Sum

    @property
    def sources(self) -> tuple[int, ...]:
        return tuple(term.column for term in self.terms)

    @property
    def _least_exponent(self) -> int:
        return min(term.exponent for term in self.terms)

    def title(self, inputs: Sequence[Column]) -> str:
        words = []
        for column, sign, exponent in self.terms:
            factor = 2 ** (exponent - self._least_exponent)
            words.append("+" if sign > 0 else "-")
            words.append(f"{factor}*{inputs[column].name}" if factor > 1 else inputs[column].name)
        return " ".join(words).removeprefix("+ ")

    def threshold_text(self, threshold: float) -> str:
        return f"{threshold / 2.0**self._least_exponent:.7g}"

    def values(self, x: np.ndarray, input_type: InputType) -> np.ndarray:
        return sum_values(self.terms, x, input_type)

    def renumbered(self, places: Mapping[int, int]) -> WeightedSum:
        return WeightedSum(tuple(term._replace(column=places[term.column]) for term in self.terms))

    def check(self, inputs: Sequence[Column], input_type: InputType) -> None:
        if not 0 < len(self.terms) <= MAX_TERMS:
            raise InputError(f"a sum must have 1 to {MAX_TERMS} terms")
        least = -MAX_FLOAT_EXPONENT if input_type.is_float else 0
        most = MAX_FLOAT_EXPONENT if input_type.is_float else MAX_INTEGER_EXPONENT
        for column, sign, exponent in self.terms:
            if not 0 <= column < len(inputs):
                raise InputError(f"column must be from 0 to {len(inputs) - 1}")
            if inputs[column].is_nominal or inputs[column].optional or input_type.name == "int32":
                raise InputError("column must be numeric, never missing, and not int32")
            if sign not in (-1, 1):
                raise InputError("sign must be 1 or -1")
            if not least <= exponent <= most:
                raise InputError(f"exponent must be from {least} to {most}")
