"""A small sparse network in whole numbers, which stops as soon as its answer is safe.

A tree's test says only on which side of a border a row lies. A hidden unit also says how far: it is a
weighted sum cut off at zero (a ReLU). Every class can use every unit, so slanted and curved borders take far
fewer bytes than in trees.

The units come in stages, as in an early-exit network (BranchyNet). A stage computes its hidden units from all
the values before it, and adds to the totals. If the highest total then leads by enough, the rest is skipped.
That stop is part of the model, so the host and the board agree on every total.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treegen.data.input_types import InputType
from treegen.errors import InputError

LOWEST_WEIGHT = -16  # a weight or a bias has five bits
HIGHEST_WEIGHT = 15
BIAS_STEP = 8
LOWEST_VALUE = -128  # a scaled input or a hidden unit is a signed byte
HIGHEST_VALUE = 127
MAX_TOTAL = 2**15 - 1
MAX_UNITS = 255  # hidden units or totals in one stage
SHIFTS = range(2, 6)
FLOAT_EXPONENTS = range(-100, 101)
INTEGER_EXPONENTS = range(-24, 7)
MAX_FLOAT_CENTRE = 2**22
BLOCK = 4096  # rows that are worked out together


class Scaling(NamedTuple):
    """An input as a signed byte: whole(input * 2**exponent) - centre, saturated.

    Integers are rounded down and floats toward zero. A missing integer counts as the value that stands for
    it, and NaN as the largest.
    """

    column: int
    exponent: int
    centre: int


class Unit(NamedTuple):
    """A weighted sum: (sum(weight * value) >> shift) + BIAS_STEP * bias."""

    sources: tuple[int, ...]  # in rising order; the scaled inputs are numbered first, then the hidden units
    weights: tuple[int, ...]
    bias: int


class Stage(NamedTuple):
    hidden: tuple[Unit, ...]  # each is held between 0 and HIGHEST_VALUE
    totals: tuple[Unit, ...]  # what is added to each total
    lead: int  # stop here if the highest total leads the next by this much; the last stage has 0


@dataclass(frozen=True)
class Network:
    inputs: tuple[Scaling, ...]
    stages: tuple[Stage, ...]
    shift: int

    @property
    def outputs(self) -> int:
        return len(self.stages[0].totals)

    @property
    def hidden_count(self) -> int:
        return sum(len(stage.hidden) for stage in self.stages)

    @property
    def weights_by_stage(self) -> list[int]:
        return [sum(len(unit.weights) for unit in stage.hidden + stage.totals) for stage in self.stages]

    @property
    def input_weights(self) -> np.ndarray:
        """Give each scaled input the summed size of the weights that read it."""
        sizes = np.zeros(len(self.inputs) + self.hidden_count)
        for units, _ in self.layers():
            for unit in units:
                sizes[list(unit.sources)] += np.abs(unit.weights)
        return sizes[: len(self.inputs)]

    def renumbered(self, places: Mapping[int, int]) -> Network:
        """Return the network for a row in which each input that it reads has moved to `places[input]`."""
        inputs = tuple(scaling._replace(column=places[scaling.column]) for scaling in self.inputs)
        return replace(self, inputs=inputs)

    def layers(self) -> Iterator[tuple[tuple[Unit, ...], int]]:
        """Yield each stage's hidden units and then its totals, with the number of values before them."""
        known = len(self.inputs)
        for stage in self.stages:
            yield stage.hidden, known
            known += len(stage.hidden)
            yield stage.totals, known

    def totals_by_stage(self, values: np.ndarray) -> np.ndarray:
        """Return (stages, rows, outputs) for rows of scaled inputs: the totals after each stage."""
        gains = []
        for hidden, totals in zip(self._matrices[::2], self._matrices[1::2]):
            values = np.hstack([values, np.clip(self._sums(values, *hidden), 0, HIGHEST_VALUE)])
            gains.append(self._sums(values, *totals))
        return np.cumsum(gains, axis=0).astype("i8")

    def last_stages(self, totals_by_stage: np.ndarray) -> np.ndarray:
        """Return the stage after which each row stops."""
        needed = np.array([stage.lead for stage in self.stages])
        return (leads(totals_by_stage) >= needed[:, None]).argmax(axis=0)

    def totals(self, x: np.ndarray, input_type: InputType) -> np.ndarray:
        """Return (rows, outputs): each row's totals at the stage where it stops."""
        blocks = []
        for rows in np.array_split(x, len(x) // BLOCK + 1):
            by_stage = self.totals_by_stage(scaled_inputs(self.inputs, rows, input_type))
            blocks.append(by_stage[self.last_stages(by_stage), np.arange(len(rows))])
        return np.concatenate(blocks)

    def _sums(self, values: np.ndarray, weights: np.ndarray, biases: np.ndarray) -> np.ndarray:
        # Every partial sum is a whole number under 2**24, so float32 is exact in any order.
        return np.floor(values @ weights / np.float32(2**self.shift)) + BIAS_STEP * biases

    @cached_property
    def _matrices(self) -> list[tuple[np.ndarray, np.ndarray]]:
        matrices = []
        for units, known in self.layers():
            weights = np.zeros((known, len(units)), "f4")
            for at, unit in enumerate(units):
                weights[list(unit.sources), at] = unit.weights
            matrices.append((weights, np.array([unit.bias for unit in units], "f4")))
        return matrices

    @property
    def may_overflow(self) -> bool:
        """Whether any row could take a sum or a total beyond 16 bits."""

        def reach(unit: Unit) -> int:
            largest = sum(map(abs, unit.weights)) * -LOWEST_VALUE
            return (largest >> self.shift) + 1 + BIAS_STEP * abs(unit.bias)

        reaches = [reach(unit) for stage in self.stages for unit in stage.hidden]
        reaches += [sum(map(reach, units)) for units in zip(*(stage.totals for stage in self.stages))]
        return max(reaches) > MAX_TOTAL

    def check(self, columns: int, outputs: int, input_type: InputType) -> None:
        """Refuse a network, such as one from a damaged file, that the generated code could not run."""
        _require(self.shift in SHIFTS, "shift")
        _require(0 < len(self.stages) <= MAX_UNITS and self.stages[-1].lead == 0, "stages")
        _require(outputs <= MAX_UNITS, "totals")
        for column, exponent, centre in self.inputs:
            _require(0 <= column < columns, "column")
            _require(exponent in (FLOAT_EXPONENTS if input_type.is_float else INTEGER_EXPONENTS), "exponent")
            lowest, highest = centre_range(exponent, input_type)
            _require(lowest <= centre <= highest, "centre")
        for stage in self.stages:
            _require(len(stage.hidden) <= MAX_UNITS and len(stage.totals) == outputs, "stages")
            _require(0 <= stage.lead <= MAX_TOTAL, "lead")
        for units, known in self.layers():
            for sources, weights, bias in units:
                _require(
                    len(sources) == len(weights) and (np.diff([-1, *sources, known]) > 0).all(), "sources"
                )
                _require(all(LOWEST_WEIGHT <= w <= HIGHEST_WEIGHT for w in (*weights, bias)), "weights")
        _require(not self.may_overflow, "weights")


def centre_range(exponent: int, input_type: InputType) -> tuple[int, int]:
    if input_type.is_float:
        return -MAX_FLOAT_CENTRE, MAX_FLOAT_CENTRE
    return int(input_type.low * 2.0**exponent), int(input_type.high * 2.0**exponent)


@np.errstate(all="ignore")  # as on the board, a value too large for float32 is infinite
def scaled_inputs(scalings: Sequence[Scaling], x: np.ndarray, input_type: InputType) -> np.ndarray:
    """Return (rows, scalings): the signed bytes that a network starts from, as float32."""
    columns, exponents, centres = np.array(scalings, "i8").reshape(-1, 3).T
    values = x[:, columns]
    if input_type.is_float:
        whole = np.trunc(np.where(np.isnan(values), np.inf, values.astype("f4")) * 2.0**exponents)
    else:
        whole = np.floor(np.where(np.isnan(values), input_type.missing, values) * 2.0**exponents)
    return np.clip(whole - centres, LOWEST_VALUE, HIGHEST_VALUE).astype("f4", order="C")


def leads(totals: np.ndarray) -> np.ndarray:
    """Return how far the highest total is ahead of the next, along the last axis. A lone total has none."""
    ordered = np.sort(totals, axis=-1)[..., -2:]
    return ordered[..., -1] - ordered[..., 0]


def _require(holds: object, part: str) -> None:
    if not holds:
        raise InputError(f"its network has {part} out of range")
