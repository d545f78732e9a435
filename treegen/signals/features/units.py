"""What the kinds of feature need to know of a window: its units for names, and its samples for candidates."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Units:
    """Turns a window's whole numbers and sample counts into the user's units, seconds and hertz."""

    names: tuple[str, ...]
    exponents: tuple[int, ...]
    rate: float | None

    def amount(self, value: float, channel: int) -> float:
        return value / 2.0 ** self.exponents[channel]

    def duration(self, samples: int) -> str:
        if self.rate:
            return f"{short(1000 * samples / self.rate)} ms"
        return "1 sample" if samples == 1 else f"{samples} samples"

    def part(self, first: int, last: int) -> str:
        if self.rate:
            return f"{short(1000 * first / self.rate)}-{short(1000 * last / self.rate)} ms"
        return f"samples {first + 1}-{last}"

    def band(self, low: float, high: float) -> str:
        """Both ends are in cycles for each sample."""
        if self.rate:
            return f"{short(low * self.rate)}-{short(high * self.rate)} Hz"
        return f"periods of {short(1 / high)}-{short(1 / low)} samples"


def short(value: float, digits: int = 3) -> str:
    """A number to a few digits, with no exponent."""
    whole_digits = len(str(int(abs(value))))
    return np.format_float_positional(value, max(digits, whole_digits), fractional=False, trim="-")


@dataclass(frozen=True, eq=False)
class Survey:
    """The training windows, from which candidates take their levels."""

    units: Units
    size: int
    samples: np.ndarray  # whole numbers, by channel
    starts: np.ndarray
    highest: int  # of a feature
    random: np.random.Generator
    draws: int  # how many to offer of a kind that is drawn at random

    @property
    def channels(self) -> range:
        return range(len(self.samples))

    def any_window(self) -> np.ndarray:
        start = self.starts[self.random.integers(len(self.starts))]
        return self.samples[:, start : start + self.size]

    def parts(self, counts: tuple[int, ...], least: int = 2) -> Iterator[tuple[int, int]]:
        """The window cut into each of so many equal parts, if those have at least `least` samples."""
        for count in counts:
            if self.size // count >= least:
                edges = [self.size * at // count for at in range(count + 1)]
                yield from itertools.pairwise(edges)

    def triples(self) -> list[tuple[int, ...]]:
        return triples(self.units.names)


def triples(names: tuple[str, ...]) -> list[tuple[int, ...]]:
    """Find each sensor's x, y and z: by their names, or else in threes if there are 3 or 6 channels."""
    places = {name.lower(): at for at, name in enumerate(names)}
    found = []
    for name in places:
        for letter in re.finditer("x", name):
            axes = [name[: letter.start()] + axis + name[letter.end() :] for axis in "xyz"]
            if all(axis in places for axis in axes):
                found.append(tuple(places[axis] for axis in axes))
    if not found and len(names) in (3, 6):
        return [(at, at + 1, at + 2) for at in range(0, len(names), 3)]
    return found


def ladder(top: int, ratio: float) -> list[int]:
    """Whole numbers from 1 to at most `top`, each about `ratio` times the last."""
    rungs = {round(ratio**step) for step in range(32)}
    return sorted(rung for rung in rungs if rung <= top)
