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
    below: str = ""  # what a reading under `low` becomes
    real_beyond: str = ""  # what a float becomes if it is not between `low` and `high`

    @property
    def helper(self) -> str:
        """The prefix of the two functions that the macro chooses between."""
        return self.macro.rstrip("_") + "_"


def saturation(macro: str, ctype: str, kind: InputType, is_level: bool = False) -> Saturation:
    """With `is_level`, a negative code becomes an unknown level, and not level 0."""
    if kind.is_float:
        return Saturation(macro, ctype, is_float=True)
    missing = c_text.integer(int(kind.missing))
    low = c_text.integer(int(kind.low) + (kind.low == kind.missing))
    high = c_text.integer(int(kind.high) - (kind.high == kind.missing and not is_level))
    below = missing if is_level else low
    # NaN fails every comparison, so it is missing.
    real_beyond = f"reading >= {high} ? {high} : reading <= {low} ? {low} : {missing}"
    if is_level:
        real_beyond = f"reading <= 0 && reading > -1 ? 0 : {missing}"
    return Saturation(macro, ctype, False, missing, low, high, below, real_beyond)
