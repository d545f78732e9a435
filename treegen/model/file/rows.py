"""The held-out rows. They are the user's data, so they have a file of their own beside the model."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from treegen.data.splits.stretches import capped, runs
from treegen.data.table import Schema, Table
from treegen.errors import InputError
from treegen.model.file.arrays import (
    INT32_MAX,
    Damaged,
    Numbers,
    Record,
    integers,
    numbers,
    pack_numbers,
    require,
)
from treegen.model.model import Model

MAX_HOLDOUT_CELLS = 500_000


class Rows(Record):
    x: Numbers = []  # column after column
    y: list[float] = []
    runs: list[int] = []  # for a window's samples: the lengths between breaks in time


def pack_rows(model: Model) -> dict[str, Any] | None:
    """Past MAX_HOLDOUT_CELLS, evenly spaced rows stand for the rest."""
    table = model.held_samples if model.window else model.holdout
    if table is None:
        return None
    count = min(len(table), MAX_HOLDOUT_CELLS // (table.x.shape[1] + 1))
    lengths = []
    if model.window:
        table = capped(table, model.window.size, count)
        lengths = np.diff(runs(table)).ravel().tolist()
    else:
        table = table.take(np.arange(count) * len(table) // max(count, 1))
    cells = [cell for column in table.x.T for cell in pack_numbers(column)]
    return msgspec.to_builtins(Rows(x=cells, y=pack_numbers(table.y), runs=lengths))


def with_rows(model: Model, fields: Any) -> Model:
    rows = msgspec.convert(fields, Rows, strict=False)
    if not (window := model.window):
        return replace(model, holdout=_table(rows, model.schema))
    samples = _table(rows, replace(model.schema, inputs=window.channels, window=None))
    lengths = integers("runs", rows.runs, 1, INT32_MAX)
    require(lengths.sum() == len(samples), "runs", "add up to the number of samples")
    ticks = np.arange(len(samples)) + np.repeat(np.arange(len(lengths)), lengths)
    try:
        samples = window.checked(replace(samples, ticks=ticks), "holdout")
    except InputError:
        raise Damaged("the held-out samples must fit their type and fill a window") from None
    return replace(model, holdout=window.table(model.schema, samples), held_samples=samples)


def _table(rows: Rows, schema: Schema) -> Table:
    y = np.array(rows.y)
    require(np.isfinite(y).all(), "y", "be finite")
    if schema.classes:
        require(np.isin(y, np.arange(-1, len(schema.classes))).all(), "y", "hold class codes")
        y = y.astype("i4")
    columns = numbers("x", rows.x, len(y) * len(schema.inputs), missing=True).reshape(len(schema.inputs), -1)
    for column, cells in zip(schema.inputs, columns):
        if column.levels is not None:
            known = np.isin(cells[~np.isnan(cells)], np.arange(len(column.levels)))
            require(known.all(), "x", "hold level codes for nominal inputs")
    return Table(schema, np.ascontiguousarray(columns.T), y)
