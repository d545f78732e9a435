"""The integer functions that features share. Their C is in templates/header/push/feature_helpers.h.j2."""

from __future__ import annotations

from typing import Any

from treegen.jit import helper

Samples = Any  # whole numbers by channel and then by time: an array, or lists in MicroPython


@helper
def logarithm(total: int) -> int:
    """It equals `total` up to 64, and from there rises by 32 for each doubling."""
    steps = 0
    while total >= 64:
        total >>= 1
        steps += 32
    return steps + total


def largest_total(steps: float) -> float:
    """The largest total whose `logarithm` is at most `steps`."""
    doublings, rest = divmod(min(int(steps), 2048) + 1, 32)
    return steps if doublings < 2 else (32 + rest) * 2.0 ** (doublings - 1) - 1


@helper
def sine(phase: int) -> int:
    """A sine wave made of two parabolas. A turn is 256 and the peak is 126."""
    place = phase & 127
    height = place * (127 - place) >> 5
    return -height if phase & 128 else height


@helper
def length(a: int, b: int) -> int:
    """About a 32nd of the length of a vector, by "alpha max plus beta min"."""
    a = abs(a) >> 5
    b = abs(b) >> 5
    return max(a, b) + (min(a, b) >> 1)
