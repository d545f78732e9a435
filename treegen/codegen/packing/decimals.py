"""Float edges stored as decimal fixed-point numbers, for models that were learned from readings like 4.687.

Such a model splits halfway between two readings, so each edge is close to a whole count of half digits.
The count takes far fewer bits than the float. The chip turns it into a float's rank with integers, and
adds a stored correction of a bit or two, which makes the edge exact.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from treegen.codegen.ir.program import float_of_rank

MOST_DIGITS = 5
MOST_COUNT = 2**21  # beyond this, a count is hardly shorter than a float
MOST_CORRECTION = 128  # ranks; an edge that is further from its count is no such decimal
FRACTION_BITS = 23  # of a float
BIAS = 127  # of its exponent
GUARD_BITS = 8  # a word has room for these below a float's significand


@dataclass(frozen=True)
class DecimalScale:
    """The arithmetic from a count of half digits to a rank, as `header/walker.h.j2` does it.

    The count is doubled until it is from `least` up to twice that, which gives the exponent. Multiplying by
    the reciprocal of `least`, in a high and a low part, then gives the significand.
    """

    digits: int
    doublings: int  # from 5 ** digits to `least`

    @property
    def counts_in_one(self) -> int:
        return 2 * 10**self.digits

    @cached_property
    def least(self) -> int:
        return 5**self.digits << self.doublings

    @cached_property
    def top(self) -> int:
        """The exponent of `least`, in place. It is one short, because the significand's top bit adds one."""
        return BIAS + self.doublings - self.digits - 2 << FRACTION_BITS

    @cached_property
    def low_bits(self) -> int:
        return 32 - (2 * self.least - 1).bit_length()

    @cached_property
    def reciprocal(self) -> tuple[int, int]:
        return divmod(2 ** (FRACTION_BITS + GUARD_BITS + self.low_bits) // self.least, 2**self.low_bits)

    def rank(self, count: int) -> int:
        if not count:
            return 0
        size = abs(count)
        rank = self.top
        while size < self.least:
            size *= 2
            rank -= 1 << FRACTION_BITS
        high, low = self.reciprocal
        rank += size * high + (size * low >> self.low_bits) >> GUARD_BITS
        return rank if count > 0 else ~rank


@dataclass(frozen=True)
class Decimals:
    scale: DecimalScale
    counts: Mapping[int, int]  # both are by edge
    corrections: Mapping[int, int]

    @property
    def correction_bits(self) -> int:
        return _bits(self.corrections.values())


def find_decimals(edges: Collection[int]) -> Decimals | None:
    """The number of digits that holds these edges, which are ranks, in the fewest bits; if any does."""
    values = {edge: float_of_rank(edge - 1) for edge in edges}
    largest = max(map(abs, values.values()))
    found: list[Decimals] = []
    for digits in range(MOST_DIGITS + 1):
        most = largest * 2 * 10**digits
        if most < MOST_COUNT:
            scale = DecimalScale(digits, doublings=(math.ceil(most) // (2 * 5**digits)).bit_length())
            found += filter(None, [_on_scale(scale, values)])
    return min(found, key=lambda own: _bits(own.counts.values()) + own.correction_bits, default=None)


def _on_scale(scale: DecimalScale, values: Mapping[int, float]) -> Decimals | None:
    counts = {}
    corrections = {}
    for edge, value in values.items():
        counts[edge] = round(value * scale.counts_in_one)
        corrections[edge] = edge - scale.rank(counts[edge])
        if abs(corrections[edge]) > MOST_CORRECTION:
            return None
    return Decimals(scale, counts, corrections)


def _bits(numbers: Collection[int]) -> int:
    return (max(numbers) - min(numbers)).bit_length()
