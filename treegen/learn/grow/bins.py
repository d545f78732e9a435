"""Columns as small whole numbers, which is all that the grower sees."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Column, Table

MAX_LEVELS = 1024  # rarer levels go wherever unknown ones do
SAMPLE = 200_000  # rows that are enough to place cuts


@dataclass(frozen=True, eq=False)
class Binning:
    """How one feature's values become bins. The bin after the last holds missing values."""

    cuts: np.ndarray | None = None  # numeric: a value at most cuts[b] is in bin b or a lower one
    levels: np.ndarray | None = None  # nominal: the level in each bin, in order
    optional: bool = False

    def __len__(self) -> int:
        return len(self.cuts) + 1 if self.cuts is not None else len(np.asarray(self.levels))

    def encode(self, values: np.ndarray) -> np.ndarray:
        if self.cuts is not None and len(self.cuts) == 1:  # far quicker than a search
            return (values > self.cuts[0]) + np.isnan(values) * np.uint16(2)
        if self.cuts is not None:
            return np.where(np.isnan(values), len(self), np.searchsorted(self.cuts, values)).astype("u2")
        levels = np.asarray(self.levels)
        codes = np.searchsorted(levels, values)
        return np.where(np.append(levels, np.nan)[codes] == values, codes, len(self)).astype("u2")


@dataclass(frozen=True, eq=False)
class Binned:
    features: Sequence[Binning]
    codes: np.ndarray  # uint16 (features, rows)

    def take(self, rows: np.ndarray) -> Binned:
        part = copy.copy(self)  # keeps what is cached
        object.__setattr__(part, "codes", self.codes.take(rows, axis=1))
        return part

    @cached_property
    def bins(self) -> np.ndarray:
        return np.array([len(feature) for feature in self.features], "i8")

    @cached_property
    def nominal(self) -> np.ndarray:
        return np.array([feature.cuts is None for feature in self.features], "?")

    @cached_property
    def optional(self) -> np.ndarray:
        return np.array([feature.optional for feature in self.features], "?")

    @cached_property
    def bitmaps(self) -> tuple[np.ndarray, np.ndarray]:
        """For two-valued features, the commoner code (else -1) and a bit for each row with the other.

        As bits, even a very wide table stays in the cache.
        """
        usual = np.full(len(self.features), -1, "i8")
        binary = np.flatnonzero((self.bins == 2) & (self.codes.max(axis=1) == 1))
        usual[binary] = self.codes[binary].mean(axis=1) > 0.5
        bits = np.zeros((len(usual), -(-self.codes.shape[1] // 64) * 8), "u1")
        packed = np.packbits(
            self.codes[binary] != usual[binary, None].astype("u2"), axis=1, bitorder="little"
        )
        bits[binary, : packed.shape[1]] = packed
        return usual, bits.view("<u8")

    def thresholds(self, features: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        """The highest value in each bin. Bin -1 and the last bin part missing values from the rest."""
        starts, values = self._thresholds
        return values[starts[features] + cuts + 1]

    @cached_property
    def _thresholds(self) -> tuple[np.ndarray, np.ndarray]:
        runs = [
            np.concatenate([[-np.inf], [] if f.cuts is None else f.cuts, [np.inf]]) for f in self.features
        ]
        return np.cumsum([0, *map(len, runs)]), np.concatenate(runs)


def bin_table(table: Table, input_type: InputType, max_bins: int) -> Binned:
    features = []
    codes = np.empty(table.x.shape[::-1], "u2")
    for at, column in enumerate(table.schema.inputs):
        values = as_board_sees(table.x[:, at], input_type)
        features.append(bin_column(column, values, input_type, max_bins))
        codes[at] = features[-1].encode(values)
    return Binned(features, codes)


def as_board_sees(values: np.ndarray, input_type: InputType) -> np.ndarray:
    return values.astype("f4").astype("f8") if input_type.is_float else np.ascontiguousarray(values)


def board_cuts(table: Table, input_type: InputType, discretizer: str | None) -> dict[int, np.ndarray]:
    """A discretizer's cuts for each numeric column, as thresholds that the board can hold."""
    from treegen.data.discretize import find_cuts

    cuts = find_cuts(replace(table, x=as_board_sees(table.x, input_type)), discretizer)
    return {at: np.unique(input_type.round_down(points)) for at, points in cuts.items()}


def bin_column(column: Column, values: np.ndarray, input_type: InputType, max_bins: int) -> Binning:
    known = values[~np.isnan(values)]
    if column.is_nominal:
        counts = np.bincount(known.astype(int))
        commonest = np.argsort(-counts, kind="stable")[: min(MAX_LEVELS, np.count_nonzero(counts))]
        return Binning(levels=np.sort(commonest), optional=column.optional)
    if len(known) > SAMPLE:
        known = known[np.random.default_rng(0).integers(len(known), size=SAMPLE)]
    distinct, counts = np.unique(known, return_counts=True)
    below = np.arange(len(distinct) - 1)
    if len(distinct) > max_bins:  # equal shares of the rows, but a very common value takes no more than one
        shares = np.cumsum(np.minimum(counts, len(known) / max_bins))
        below = np.unique(np.searchsorted(shares, np.arange(1, max_bins) * shares[-1] / max_bins))
        below = below[below < len(distinct) - 1]
    return Binning(cuts=input_type.halfway(distinct[below], distinct[below + 1]), optional=column.optional)
