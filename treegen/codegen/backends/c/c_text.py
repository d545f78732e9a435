"""Small pieces of C that the readable and the portable code share."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from treegen.codegen.packing.records import Field
from treegen.data.input_types import InputType
from treegen.model.sums import Sum

INFINITY = "TREEGEN_INFINITY"  # a header defines it if its code needs it


def integer(value: int) -> str:
    """A literal that means the same where `int` has 16 bits."""
    if value == -(2**31):
        return "(-2147483647L - 1)"
    return f"{value}UL" if value >= 2**31 else str(value)


def real(value: float) -> str:
    if math.isinf(value):
        return f"-{INFINITY}" if value < 0 else INFINITY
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
            term = times(f"(int32_t){inputs[column]}", 2**exponent)
        text += f" {'+' if sign > 0 else '-'} {term}"
    return text.removeprefix(" + ").strip()


def little_endian(name: str, pointer: str, first: int, count: int) -> str:
    """An unsigned number that is stored in flash, or nothing if it has no bytes."""
    cast = "(uint32_t)" if count > 2 else "(unsigned)"
    parts = [
        shifted_left(f"{cast}{name}_BYTE_({plus(pointer, first + at)})", str(8 * at)) for at in range(count)
    ]
    return grouped(" | ".join(parts))


def word_rows(words: Sequence[int]) -> list[str]:
    return [",".join(f"{word:#010x}" for word in words[at : at + 9]) for at in range(0, len(words), 9)]


def byte_rows(data: bytes) -> list[str]:
    return [",".join(map(str, data[at : at + 26])) for at in range(0, len(data), 26)]


def joined(operator: str, tests: Sequence[str]) -> str:
    """The tests with the operator between them, a few to a line."""
    lines = (f" {operator} ".join(tests[at : at + 3]) for at in range(0, len(tests), 3))
    return f" {operator}\n      ".join(lines)


def grouped(expression: str) -> str:
    """The expression in brackets, unless it is a single operand."""
    return f"({expression})" if " " in expression else expression


def plus(expression: str, constant: int) -> str:
    if constant == 0:
        return expression
    if constant == -(2**31):
        return f"{expression} - 0x80000000"
    return f"{expression} {'+' if constant > 0 else '-'} {integer(abs(constant))}"


def times(expression: str, constant: int) -> str:
    return expression if constant == 1 else f"{expression} * {constant}"


def shifted_left(expression: str, places: str) -> str:
    return expression if places == "0" else f"{expression} << {grouped(places)}"


def field_of(word: str, field: Field, word_bits: int) -> str:
    """The value of a field in an unsigned word of which `word_bits` bits may be set."""
    if not field.bits:
        return integer(field.low)
    value = f"{word} >> {field.offset}" if field.offset else word
    if field.offset + field.bits < word_bits:
        value += f" & {integer(2**field.bits - 1)}"
    return plus(grouped(value), field.low) if field.low else value


def mentions(lines: Sequence[str], variable: str) -> bool:
    return bool(re.search(rf"\b{variable}\b", "\n".join(lines)))
