"""Filling missing cells from what the training rows hold. The target is never looked at."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from treegen.data.table import Column, Table
from treegen.errors import InputError

METHODS = ("common", "indiscernible")


@dataclass(frozen=True, eq=False)
class Completion:
    columns: tuple[Column, ...]
    usual: np.ndarray  # by column: the most common level or the mean; NaN if training had no value
    donors: np.ndarray | None = None  # the training rows, where indiscernible ones are asked first

    def apply(self, table: Table) -> Table:
        """Any table of the same columns, filled."""
        x = table.x.copy() if self.donors is None else self._from_donors(table.x, self.donors)
        return replace(table, x=np.where(np.isnan(x), self.usual, x))

    def _from_donors(self, x: np.ndarray, donors: np.ndarray) -> np.ndarray:
        """Each gap gets the usual value among the donors that differ from its row in no known cell."""
        filled = x.copy()
        by_column = donors.T.copy()
        known = ~np.isnan(by_column)
        for row in np.flatnonzero(np.isnan(x).any(axis=1)):
            gaps = np.isnan(x[row])
            alike = np.arange(len(donors))
            for at in np.flatnonzero(~gaps):
                alike = alike[(by_column[at, alike] == x[row, at]) | ~known[at, alike]]
            for at in np.flatnonzero(gaps):
                filled[row, at] = _usual(self.columns[at], by_column[at, alike])
        return filled


def learn_completion(table: Table, method: str = "common") -> Completion:
    if method not in METHODS:
        raise InputError(f"There is no completion {method!r}. Choose from {', '.join(METHODS)}.")
    usual = np.array([_usual(column, values) for column, values in zip(table.schema.inputs, table.x.T)])
    return Completion(table.schema.inputs, usual, table.x if method == "indiscernible" else None)


def _usual(column: Column, values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    if not len(known):
        return np.nan
    if column.is_nominal:
        return float(np.bincount(known.astype(int)).argmax())
    return float(np.rint(known.mean()) if column.whole else known.mean())
