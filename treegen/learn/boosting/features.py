"""Features that are cheap to test: inputs and sums of inputs, with thresholds on an even grid."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Column, Table
from treegen.learn.grow.bins import Binned, Binning, as_board_sees, bin_column
from treegen.model.sums import MAX_FLOAT_EXPONENT, MAX_INTEGER_EXPONENT, TERM_LIMIT, Sum, Term, sum_values

Feature = int | Sum  # an input, by its place, or a sum

OUTLIERS = 0.002  # the share of a column's values, at each end, that may saturate
FLOAT_EXPONENTS = 7  # how far below its largest a float term's exponent may go
FINEST, COARSEST = 8192, 8  # steps of a fixed-point float, in one standard deviation
MAX_BINS = 2047
GRID_ROWS = 8000  # enough to place a grid


class Inputs:
    """A table's inputs, and which of them can be terms of a sum."""

    def __init__(self, table: Table, input_type: InputType) -> None:
        self.columns, self.input_type = table.schema.inputs, input_type
        self.x = np.asfortranarray(as_board_sees(table.x, input_type))
        plain = [not (c.is_nominal or c.optional or input_type.name == "int32") for c in self.columns]
        columns = np.flatnonzero(plain & np.isfinite(self.x).all(axis=0))
        low, high = np.quantile(self.x[:, columns], [OUTLIERS, 1 - OUTLIERS], axis=0).reshape(2, -1)
        low, high = np.where(low < high, [low, high], [self.x.min(0)[columns], self.x.max(0)[columns]])
        tamed = np.clip(self.x[:, columns], low, high)
        spread = tamed.std(axis=0)
        usable, highest = low < high, np.full(len(columns), MAX_INTEGER_EXPONENT)
        if input_type.is_float:
            with np.errstate(divide="ignore", invalid="ignore"):
                highest = np.floor(np.log2(np.minimum(TERM_LIMIT / np.maximum(-low, high), FINEST / spread)))
                usable &= (spread * 2**highest >= COARSEST) & (
                    abs(highest) < MAX_FLOAT_EXPONENT - FLOAT_EXPONENTS
                )
        self.summable = columns[usable]
        self.tamed = np.ascontiguousarray(tamed[:, usable])  # their values, without outliers
        self.highest = highest[usable].astype("i8")  # and the exponents that they can take
        self.lowest = self.highest - (FLOAT_EXPONENTS if input_type.is_float else MAX_INTEGER_EXPONENT)

    def singles(self) -> list[Feature]:
        """Each input alone. A float becomes fixed point where it can, as its thresholds are then short."""
        features: list[Feature] = list(range(len(self.columns)))
        if self.input_type.is_float:
            for column, exponent in zip(self.summable.tolist(), self.highest.tolist()):
                features[column] = (Term(column, 1, exponent),)
        return features

    def bin(self, features: Sequence[Feature], bits: int, x: np.ndarray | None = None) -> Binned:
        """The rows, or others like them, on grids of at most 2**bits thresholds."""
        x = self.x if x is None else x
        binnings, codes = [], np.empty((len(features), len(x)), "u2")
        for at, feature in enumerate(features):
            if isinstance(feature, int):
                column, values = self.columns[feature], x[:, feature]
            else:
                column, values = Column("sum"), sum_values(feature, x, self.input_type)
            if column.is_nominal or (self.input_type.is_float and isinstance(feature, int)):
                binning = bin_column(column, values, self.input_type, min(MAX_BINS, 2**bits))
            else:
                some = values[: len(self.x) : -(-len(self.x) // GRID_ROWS)]
                binning = Binning(_grid(np.sort(some[~np.isnan(some)]), bits), optional=column.optional)
            binnings.append(binning)
            codes[at] = binning.encode(values)
        return Binned(binnings, codes)


def _grid(values: np.ndarray, bits: int) -> np.ndarray:
    """Cuts between sorted whole numbers, drawn from 2**bits that are a power of two apart."""
    if not len(values) or values[0] == values[-1]:
        return np.zeros(0)
    steps, tail = 2**bits, len(values) >> bits + 1
    low, high = (values[tail], values[~tail]) if values[tail] < values[~tail] else (values[0], values[-1])
    step = 2.0 ** max(0, round(math.log2((high - low) / steps) + 0.2))
    slack = step * steps - (high - low)
    if slack >= 0:
        base = max(values[0], low - slack // 2)
    else:  # too short, so cover the bulk
        base = np.clip(values[len(values) // 2] - step * steps // 2, low, low - slack)
    gaps = np.flatnonzero(np.diff(values))
    if len(gaps) > MAX_BINS:
        gaps = gaps[np.arange(MAX_BINS) * len(gaps) // MAX_BINS]
    places = np.rint(((values[gaps] + values[gaps + 1] - 1) / 2 - base) / step - 1e-9)
    return base + step * np.unique(np.clip(places, 0, steps - 1))
