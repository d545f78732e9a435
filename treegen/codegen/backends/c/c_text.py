"""Small pieces of C that the readable and the portable code share."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from treegen.codegen.packing.records import Field
from treegen.data.input_types import InputType
from treegen.model.sums import Sum


def integer(value: int) -> str:
    """A literal that means the same where `int` has 16 bits."""
    if value == -(2**31):
        return "(-2147483647L - 1)"
    return f"{value}UL" if value >= 2**31 else str(value)


def real(value: float) -> str:
    if math.isinf(value):
        return "-__builtin_inff()" if value < 0 else "__builtin_inff()"
    return f"{np.float32(value)!s}f"


def limit(value: float) -> str:
    """A float for the helpers `at_most_` and `above_`, which must not be given -0.0."""
    return real(float(value) + 0.0)


def unsigned_type(largest: int) -> str:
    return next(f"uint{bits}_t" for bits in (8, 16, 32) if largest < 2**bits)


def sum_expression(name: str, input_type: InputType, terms: Sum, inputs: Sequence[str]) -> str:
    """An int32_t expression; `inputs` spells each element of the row."""
    text = ""
    for column, sign, exponent in terms:
        if input_type.is_float:
            term = f"{name}_whole_({inputs[column]}, {exponent})"
        else:
            term = f"(int32_t){inputs[column]}" + f" * {2**exponent}" * (exponent > 0)
        text += f" {'+' if sign > 0 else '-'} {term}"
    return text.removeprefix(" + ").strip()


def little_endian(name: str, pointer: str, first: int, count: int) -> str:
    """An unsigned number that is stored in flash."""
    cast = "(uint32_t)" if count > 2 else "(unsigned)"
    parts = [
        f"{cast}{name}_BYTE_({pointer} + {first + at})" + f" << {8 * at}" * (at > 0) for at in range(count)
    ]
    return f"({' | '.join(parts)})" if parts else "0"


def byte_rows(data: bytes) -> list[str]:
    return [",".join(map(str, data[at : at + 26])) for at in range(0, len(data), 26)]


def joined(operator: str, tests: Sequence[str]) -> str:
    """A few to a line."""
    lines = (f" {operator} ".join(tests[at : at + 3]) for at in range(0, len(tests), 3))
    return f" {operator}\n      ".join(lines)


def plus_low(number: str, field: Field) -> str:
    """A field's value, given an expression for its bits."""
    if not field.bits:
        return integer(field.low)
    if field.low < 0:
        return f"((int){number} - {-field.low})"
    return f"((uint32_t){number} + {integer(field.low)})" if field.low else number
