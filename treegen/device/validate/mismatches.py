"""Putting rows on which the board is wrong in the user's terms."""

from __future__ import annotations

import math

import numpy as np

from treegen.data.table import Column, Label
from treegen.device.link.streaming import NO_ANSWER
from treegen.device.validate.result import Mismatch
from treegen.model.model import Model

MISMATCHES_KEPT = 10


def first_mismatches(
    model: Model, x: np.ndarray, own_rows: int, host: np.ndarray, board: np.ndarray
) -> tuple[Mismatch, ...]:
    """The first `own_rows` of `x` are the user's, and the rest are probe rows."""
    return tuple(
        Mismatch(
            row=at + 1 if at < own_rows else at + 1 - own_rows,
            is_probe=at >= own_rows,
            inputs=_cells(model, x[at]),
            host=_label(model, host[at]),
            board=_label(model, board[at]),
        )
        for at in np.flatnonzero(host != board)[:MISMATCHES_KEPT].tolist()
    )


def row_text(model: Model, row: np.ndarray) -> str:
    return ", ".join(f"{name}={'?' if cell is None else cell}" for name, cell in _cells(model, row).items())


def _cells(model: Model, row: np.ndarray) -> dict[str, Label | None]:
    return {column.name: _cell(column, value) for column, value in zip(model.schema.inputs, row)}


def _cell(column: Column, value: float) -> Label | None:
    if math.isnan(value):
        return None
    if column.levels is not None and 0 <= value < len(column.levels):
        return column.levels[int(value)]
    if math.isinf(value):
        return str(value)  # JSON has no such number
    return int(value) if column.whole and value == int(value) else float(value)


def _label(model: Model, answer: int) -> Label:
    return "nothing at the end of the window" if answer == NO_ANSWER else model.task.label(model, answer)
