"""The macros that turn a reading of any C type into an input without wrapping round."""

from __future__ import annotations

from dataclasses import dataclass

from treegen.codegen.backends.c import c_text
from treegen.data.input_types import InputType


@dataclass(frozen=True)
class Saturation:
    """The C constants of one macro. It never turns a real reading into the missing value."""

    macro: str
    type: str
    is_float: bool
    missing: str = ""
    low: str = ""
    high: str = ""


def saturation(macro: str, ctype: str, kind: InputType) -> Saturation:
    if kind.is_float:
        return Saturation(macro, ctype, is_float=True)
    missing = c_text.integer(int(kind.missing))
    low = c_text.integer(int(kind.low) + (kind.low == kind.missing))
    high = c_text.integer(int(kind.high) - (kind.high == kind.missing))
    return Saturation(macro, ctype, False, missing, low, high)
