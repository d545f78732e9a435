"""Counting the rows that lie outside what a model was trained on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from treegen.data.table import Column, Schema
from treegen.words import counted, listing, number, plain

COLUMNS_NAMED = 6


@dataclass(frozen=True)
class Outside:
    rows: int
    of: int
    columns: dict[Column, int]  # the rows outside each, for those that have any

    def sentence(self, noun: str) -> str:
        ranked = sorted(self.columns.items(), key=lambda pair: -pair[1])
        where = listing([f"{count:,} in {_with_range(column)}" for column, count in ranked], COLUMNS_NAMED)
        verb = "is" if self.rows == 1 else "are"
        return f"{self.rows:,} of {counted(self.of, noun)} {verb} outside the training range: {where}"


def _with_range(column: Column) -> str:
    return f"{plain(column.name)} (trained on {number(column.low or 0)} to {number(column.high or 0)})"


def outside_ranges(schema: Schema, x: np.ndarray, used: Iterable[int]) -> Outside:
    """Check every column of the user's. Of a window's features, only the `used` ones mean anything."""
    anywhere = np.zeros(len(x), bool)
    counts = {}
    for at in used if schema.window else range(len(schema.inputs)):
        column = schema.inputs[at]
        if column.low is not None and column.high is not None:
            beyond = (x[:, at] < column.low) | (x[:, at] > column.high)
            anywhere |= beyond
            if beyond.any():
                counts[column] = int(beyond.sum())
    return Outside(int(anywhere.sum()), len(x), counts)
