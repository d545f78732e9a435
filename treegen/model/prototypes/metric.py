"""A metric: how a row becomes a point whose coordinates are bytes.

Each axis scales one input, so that a step means as much on one axis as on another. That scale is the axis's
weight in the city-block distance. Further coordinates can mix the axes, as principal components do.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Column
from treegen.errors import InputError

MIDDLE = 128  # of a coordinate, where a usual or a missing value lies
MAX_COORDINATES = 128  # so that a distance fits 15 bits
MAX_STEPS = 32767
MAX_REACH = 16383  # of a coordinate before it is cut to a byte
FLOAT_LIMIT = 2**23  # of a float that has been made whole
GAIN_BITS = 8
LOG_BITS = 8
MIX_BITS = 4


@dataclass(frozen=True)
class Axis:
    """A number's coordinate is (curve(steps) * gain >> GAIN_BITS) - base, and a level's is looked up.

    The steps are (input - least) >> -exponent for an integer, and whole(input * 2**exponent) - least for a
    float, held between 0 and MAX_STEPS.
    """

    column: int
    curve: Literal["line", "log", "levels"] = "line"
    exponent: int = 0
    least: int = 0
    gain: int = 0
    base: int = 0
    optional: bool = False  # a missing value lies in the middle, rather than at one end
    levels: tuple[int, ...] = ()  # the coordinate of each level, and then that of any other value

    def reach(self, values: np.ndarray, input_type: InputType) -> np.ndarray:
        """Return the coordinate of each value, before it is cut to a byte."""
        if self.curve == "levels":
            whole = _whole(values, 0, input_type)
            other = len(self.levels) - 1
            return np.array(self.levels)[np.where((whole >= 0) & (whole < other), whole, other)]
        found = np.clip(
            (self.curved(values, input_type) * self.gain >> GAIN_BITS) - self.base, -MAX_REACH, MAX_REACH
        )
        if self.optional:
            found[np.isnan(values) | (values == input_type.missing)] = MIDDLE
        return found

    def value_at(self, coordinate: float, input_type: InputType) -> float:
        """Return about the number that lies at a coordinate."""
        steps = (coordinate + self.base + 0.5) * 2**GAIN_BITS / max(self.gain, 1)
        if self.curve == "log":
            power, fraction = divmod(min(steps / 2**LOG_BITS, 15), 1)
            steps = 2**power * (1 + fraction) - 1
        unit = 2.0**-self.exponent
        return (steps + self.least) * unit if input_type.is_float else steps * unit + self.least

    def curved(self, values: np.ndarray, input_type: InputType) -> np.ndarray:
        whole = _whole(values, self.exponent, input_type)
        steps = np.clip((whole - self.least) >> (0 if input_type.is_float else -self.exponent), 0, MAX_STEPS)
        return fixed_log(steps) if self.curve == "log" else steps


@dataclass(frozen=True)
class Metric:
    axes: tuple[Axis, ...]
    mixes: tuple[tuple[int, ...], ...] = ()  # for each further coordinate, a signed byte for each axis
    only_mixes: bool = False  # distances leave out the axes themselves

    @property
    def size(self) -> int:
        """How many coordinates a distance adds up."""
        return len(self.mixes) + (0 if self.only_mixes else len(self.axes))

    def reaches(self, x: np.ndarray, input_type: InputType) -> np.ndarray:
        return np.stack([axis.reach(x[:, axis.column], input_type) for axis in self.axes], axis=1)

    def points(self, x: np.ndarray, input_type: InputType, shifts: np.ndarray | int = 0) -> np.ndarray:
        """Return (rows, size) bytes. `shifts` moves each axis, for a sensor that has been moved."""
        points = np.clip(self.reaches(x, input_type) - shifts, 0, 255)
        if not self.mixes:
            return points
        mixed = np.clip(MIDDLE + ((points - MIDDLE) @ np.array(self.mixes).T >> MIX_BITS), 0, 255)
        return mixed if self.only_mixes else np.hstack([points, mixed])

    def check(self, inputs: Sequence[Column], input_type: InputType) -> None:
        require(0 < len(self.axes) <= MAX_COORDINATES and 0 < self.size <= MAX_COORDINATES, "size")
        require(all(len(mix) == len(self.axes) for mix in self.mixes), "mixes")
        require(all(-128 <= weight <= 127 for mix in self.mixes for weight in mix), "mixes")
        for axis in self.axes:
            require(0 <= axis.column < len(inputs), "column")
            require(
                -100 <= axis.exponent <= 100 if input_type.is_float else -31 <= axis.exponent <= 0, "exponent"
            )
            require(-(2**31) <= axis.least < 2**31 and 0 <= axis.gain <= MAX_STEPS, "scale")
            require(abs(axis.base) <= MAX_STEPS, "scale")
            require((axis.curve == "levels") == (0 < len(axis.levels) <= MAX_STEPS), "levels")
            require(axis.curve != "levels" or (axis.exponent == 0 and not axis.optional), "levels")
            require(all(0 <= level <= 255 for level in axis.levels), "levels")


def fixed_log(steps: np.ndarray) -> np.ndarray:
    """Return log2(steps + 1) with LOG_BITS of fraction, in straight lines between the powers of two."""
    power = np.frexp(steps + 1)[1].astype("i8") - 1
    return (power << LOG_BITS) + ((steps + 1 << LOG_BITS >> power) & (2**LOG_BITS - 1))


@np.errstate(all="ignore")  # as on the board, a value too large for float32 is infinite
def _whole(values: np.ndarray, exponent: int, input_type: InputType) -> np.ndarray:
    """A float is cut toward zero and saturates, with NaN as the largest. An integer stays as it is."""
    if not input_type.is_float:
        return np.where(np.isnan(values), input_type.missing, values).astype("i8")
    scaled = np.trunc(values.astype("f4").astype("f8") * 2.0**exponent)
    return np.maximum(np.fmin(scaled, FLOAT_LIMIT), -FLOAT_LIMIT).astype("i8")


def require(holds: object, part: str) -> None:
    if not holds:
        raise InputError(f"its prototypes have {part} out of range")
