"""Probe rows: inputs that reach every reachable leaf, and land on both sides of every threshold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from treegen.codegen.probes.sums import Box, SumSolver
from treegen.data.input_types import FLOAT_MAX
from treegen.model.conditions import Condition, sides
from treegen.model.model import Model
from treegen.model.tree import LEAF, Tree

Path = dict[int, Condition]  # by feature

MISSING = 2 * FLOAT_MAX  # stands for NaN in a box, where values must be ordered
OPEN_ROWS = 4096  # a tree's goals mostly exclude each other, so this must reach back over several trees
SPARE_ROWS = 256


def probe_rows(model: Model) -> np.ndarray:
    """Coded rows. Each serves as many goals as can share it, since every row takes time on the wire."""
    solver = SumSolver(model)
    boxes = (box for tree in model.trees for box in _goals(model, tree, solver))
    low, high = _share_rows(boxes, len(model.schema.inputs))
    usual = [0 if column.is_nominal else column.low or 0 for column in model.schema.inputs]
    rows = np.clip(np.array(usual).astype(model.input_type.dtype), low, high)
    return np.where(rows == MISSING, np.nan, rows)


def _goals(model: Model, tree: Tree, solver: SumSolver) -> Iterator[Box]:
    """A box of rows for each way through each split."""
    todo: list[tuple[int, Path]] = [(0, {})]
    while todo:
        node, path = todo.pop()
        if tree.feature[node] == LEAF:
            continue
        for side, child, end in zip(sides(model, tree, node), (tree.left[node], tree.right[node]), (1, 0)):
            side = side & path.get(side.feature, side)
            spans = {feature: _span(model, met) for feature, met in (path | {side.feature: side}).items()}
            if (span := spans[side.feature]) is None:
                continue
            box = {feature: span for feature, span in spans.items() if span}
            edges = {span[end], *([MISSING] if _span(model, replace(side, levels=frozenset())) else [])}
            found = [solver.solve(box | {side.feature: (edge, edge)}) for edge in sorted(edges)]
            if not found[0]:  # sums may not be able to reach the very edge
                found[0] = solver.solve(box)
            yield from filter(None, found)
            if any(found):
                todo.append((int(child), path | {side.feature: side}))


def _span(model: Model, condition: Condition) -> tuple[float, float] | None:
    """The ends of a run of values that meet the condition, if the board can be given any."""
    kind, inputs = model.input_type, model.schema.inputs
    if condition.feature >= len(inputs):
        low = -np.inf if condition.low is None else condition.low + 1
        return (low, condition.high) if low <= condition.high and condition.levels is None else None
    column = inputs[condition.feature]
    if condition.levels:
        return min(condition.levels), min(condition.levels)
    if condition.levels is None and not condition.is_missing_only:
        if condition.low is None:
            low = kind.low
        elif kind.is_float:
            with np.errstate(all="ignore"):
                low = float(np.nextafter(np.float32(condition.low), np.float32(np.inf)))
        else:
            low = condition.low + 1
        high = min(condition.high, kind.high)
        if column.optional:
            low, high = low + (low == kind.missing), high - (high == kind.missing)
        if low <= high:
            return low, high if low == np.inf else min(high, max(FLOAT_MAX, low))
    can_be_missing = kind.is_float or column.optional or column.is_nominal
    return (MISSING, MISSING) if condition.missing and can_be_missing else None


def _share_rows(boxes: Iterator[Box], width: int) -> tuple[np.ndarray, np.ndarray]:
    """Narrow a recent row to each box where one overlaps it, else start a row. Returns the rows' ends."""
    blank = np.tile([[[-np.inf]], [[np.inf]]], (1, width, SPARE_ROWS))
    ends, count = blank.copy(), 1
    for box in boxes:
        columns, (low, high) = list(box), np.array(list(box.values())).T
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
