"""Counting the rows that lie outside what a model was trained on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from treegen.data.table import Column, Schema
from treegen.words import counted, listing, number, plain

COLUMNS_NAMED = 6


@dataclass(frozen=True)
class Outside:
    rows: int
    of: int
    noun: str  # "row", or "sample" for a model with a window
    columns: dict[Column, int]  # the rows outside each, for those that have any

    def sentence(self) -> str:
        ranked = sorted(self.columns.items(), key=lambda pair: -pair[1])
        where = listing([f"{count:,} in {_with_range(column)}" for column, count in ranked], COLUMNS_NAMED)
        verb = "is" if self.rows == 1 else "are"
        return f"{self.rows:,} of {counted(self.of, self.noun)} {verb} outside the training range: {where}"


def _with_range(column: Column) -> str:
    return f"{plain(column.name)} (trained on {number(column.low or 0)} to {number(column.high or 0)})"


def outside_ranges(schema: Schema, x: np.ndarray) -> Outside:
    """Check the user's own columns. With a window, `x` holds samples and not their features."""
    columns = schema.window.channels if schema.window else schema.inputs
    anywhere = np.zeros(len(x), bool)
    counts = {}
    for at, column in enumerate(columns):
        if column.low is not None and column.high is not None:
            beyond = (x[:, at] < column.low) | (x[:, at] > column.high)
            anywhere |= beyond
            if beyond.any():
                counts[column] = int(beyond.sum())
    return Outside(int(anywhere.sum()), len(x), "sample" if schema.window else "row", counts)
