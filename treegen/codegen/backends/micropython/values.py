"""The list of values that a module's trees test, and how a float is compared with no float constant.

Ports read a decimal such as 2.45 in their own ways, and some are a bit out. But every port multiplies by a
power of two exactly, and converts an integer of 24 significant bits. So `x <= 7.5` is written `x * 2 <= 15`.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable

from treegen.codegen.ir.program import Program, Test
from treegen.model.sums import TERM_LIMIT

SMALL_BITS = 30  # a port's small integers hold these and a sign


class Values:
    """The slots are the row's inputs, second copies of some, the sums, and then the level codes.

    A whole number whose missing value goes both ways has two slots: a gap is above every limit in its own,
    and below in the copy. A float needs none, since NaN fails `<=` and `>` alike.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.is_float = program.input_type.is_float
        tests = {node.test for node in program.splits if node.test}
        diverting = [] if self.is_float else [test for test in tests if program.diverts_missing(test)]
        self.optional = sorted({test.feature for test in diverting})
        limits = [test.limit for test in tests if test.feature in self.optional]
        self.below_all = min(limits, default=0)
        self.above_all = max(limits, default=0) + 1
        self.sums = sorted({test.feature for test in tests if test.feature >= program.inputs})
        self.levels: dict[int, int] = {}  # by nominal input: a code above all those that its tests name
        for test in sorted(
            (test for test in tests if test.levels is not None), key=lambda test: test.feature
        ):
            top = max(test.levels or (), default=-1) + 1
            self.levels[test.feature] = max(self.levels.get(test.feature, 0), top)
        added = [*self.optional, *self.sums, *self.levels]
        self._added = {feature: slot for slot, feature in enumerate(added, program.inputs)}
        self.count = program.inputs + len(added)

    def slot(self, test: Test) -> int:
        if test.feature in self.optional and not test.missing:
            return test.feature
        return self._added.get(test.feature, test.feature)

    def is_on_float(self, test: Test) -> bool:
        return self.is_float and test.levels is None and test.feature < self.program.inputs

    def sum_texts(self) -> list[str]:
        return [self._sum_text(feature) for feature in self.sums]

    def _sum_text(self, feature: int) -> str:
        words = []
        for column, sign, exponent in self.program.terms(feature):
            if self.is_float:
                term = f"_whole(x[{column}], {exponent}, {TERM_LIMIT})"
            else:
                term = f"x[{column}] * {2**exponent}" if exponent else f"x[{column}]"
            words.append(f"+ {term}" if sign > 0 else f"- {term}")
        return " ".join(words).removeprefix("+ ")


def threshold(test: Test) -> float:
    """Return the float32 whose rank is the test's limit."""
    bits = test.limit if test.limit >= 0 else test.limit ^ 0x7FFFFFFF
    return float(struct.unpack("<f", struct.pack("<i", bits))[0])


def whole_exponents(thresholds: Iterable[float]) -> dict[float, int]:
    """Give each finite threshold a power of two that makes it a small integer, using few different powers."""
    exponents = {0.0: 0}
    shared = None
    for value in sorted(set(thresholds) - {0.0}, key=_least_exponent, reverse=True):
        if shared is None or abs(value) * 2.0**shared >= 2**SMALL_BITS:
            least = _least_exponent(value)
            shared = 0 if least <= 0 and abs(value) < 2**SMALL_BITS else least
        exponents[value] = shared
    return exponents


def scaled(value: str, exponent: int) -> str:
    """Return Python for `value` times two to the `exponent`."""
    whole_steps, rest = divmod(abs(exponent), SMALL_BITS - 1)
    factors = [2 ** (SMALL_BITS - 1)] * whole_steps + ([2**rest] if rest else [])
    return (" * " if exponent > 0 else " / ").join([value, *map(str, factors)])


def _least_exponent(value: float) -> int:
    numerator, denominator = value.as_integer_ratio()
    return int(math.log2(denominator)) - int(math.log2(numerator & -numerator))
