"""Probe rows: inputs that reach every reachable leaf, and land on both sides of every threshold."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from treegen.codegen.probes.goals import coded, find_goals, usual_row
from treegen.codegen.probes.network import network_rows
from treegen.codegen.probes.sums import Box
from treegen.model.model import Model

OPEN_ROWS = 4096  # a tree's goals mostly exclude each other, so this must reach back over several trees
SPARE_ROWS = 256


def probe_rows(model: Model) -> np.ndarray:
    """Coded rows. Each serves as many goals as can share it, since every row takes time on the wire."""
    if model.network:
        return network_rows(model.network, model.input_type, usual_row(model))
    boxes = (goal.example for goal in find_goals(model) if goal.example)
    low, high = _share_rows(boxes, len(model.schema.inputs))
    return coded(np.clip(usual_row(model), low, high))


def _share_rows(boxes: Iterator[Box], width: int) -> tuple[np.ndarray, np.ndarray]:
    """Narrow a recent row to each box where one overlaps it, else start a row. Returns the rows' ends."""
    blank = np.tile([[[-np.inf]], [[np.inf]]], (1, width, SPARE_ROWS))
    ends = blank.copy()
    count = 1
    for box in boxes:
        columns = list(box)
        (low, high) = np.array(list(box.values())).T
        first = max(0, count - OPEN_ROWS)
        recent = ends[:, columns, first:count]
        fits = ((recent[0] <= high[:, None]) & (recent[1] >= low[:, None])).all(axis=0)
        row = first + int(fits.argmax()) if fits.any() else count
        count = max(count, row + 1)
        if count > ends.shape[2]:
            ends = np.concatenate([ends, np.tile(blank, count // SPARE_ROWS)], axis=2)
        ends[0, columns, row] = np.maximum(ends[0, columns, row], low)
        ends[1, columns, row] = np.minimum(ends[1, columns, row], high)
    return ends[0, :, :count].T.copy(), ends[1, :, :count].T.copy()
