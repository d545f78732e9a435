"""The user's own rows for a validation: those given, or else those held out."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.model.model import Model
from treegen.progress import log


def users_rows(
    model: Model, data: Any, read_options: dict[str, Any]
) -> tuple[np.ndarray, Table | None, Table | None]:
    """Return the coded rows, the same with their labels if they have any, and the samples behind them."""
    schema = model.schema
    window = model.window
    held = model.holdout
    if data is None:
        if not held:
            log.info(
                "There are no held-out rows beside the model, so only probe rows are used. --data adds rows."
            )
        return held.x if held else np.empty((0, len(schema.inputs))), held, model.held_samples
    from treegen.data.read.rows import read_labelled, read_rows, read_samples

    def read(labelled: bool) -> tuple[np.ndarray, Table | None, Table | None]:
        if window:
            samples = read_samples(schema, data, labelled, **read_options)
            table = window.table(schema, samples)
            return table.x, table if labelled else None, samples
        if labelled:
            return (table := read_labelled(schema, data, **read_options)).x, table, None
        return read_rows(schema, data, **read_options), None, None

    try:
        return read(labelled=True)
    except InputError as error:
        found = read(labelled=False)  # if this works, it was only the labels that were wanting
        log.warning("The board is compared with the host, but not scored. %s", error)
        return found


def spread(rows: np.ndarray, most: int) -> np.ndarray:
    """Return at most `most` of the rows, evenly spaced."""
    return rows[:: max(1, math.ceil(len(rows) / most))]
