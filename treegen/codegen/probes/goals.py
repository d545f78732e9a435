"""What probe rows aim for: each way through each split, right at its threshold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.codegen.probes.sums import Box, SumSolver
from treegen.data.input_types import FLOAT_MAX
from treegen.model.conditions import Condition, sides
from treegen.model.model import Model
from treegen.model.tree import LEAF, Tree

Path = dict[int, Condition]  # by feature

MOST_LEVELS = 64
MISSING = 2 * FLOAT_MAX  # stands for NaN in a box, where values must be ordered


class Goal(NamedTuple):
    """One way through one split."""

    tree: int
    child: int  # where this way leads
    sibling: int  # where the other way leads
    region: Box  # rows that reach the child
    feature: int  # the one that is tested
    value: float  # of that feature: on the threshold, a level, or MISSING
    example: Box  # raw inputs that put a row on the edge, or as near to it as they can

    @property
    def edge(self) -> Box:
        return self.region | {self.feature: (self.value, self.value)}


def find_goals(model: Model) -> Iterator[Goal]:
    solver = SumSolver(model)
    for at, tree in enumerate(model.trees):
        yield from _tree_goals(model, at, tree, solver)


def usual_row(model: Model) -> np.ndarray:
    """The values of the inputs that a goal leaves open."""
    values = [0 if column.is_nominal else column.low or 0 for column in model.schema.inputs]
    return np.array(values).astype(model.input_type.dtype).astype("f8")


def coded(rows: np.ndarray) -> np.ndarray:
    """Rows from within boxes, as the model takes them."""
    return np.where(rows == MISSING, np.nan, rows)


def _tree_goals(model: Model, at: int, tree: Tree, solver: SumSolver) -> Iterator[Goal]:
    todo: list[tuple[int, Path]] = [(0, {})]
    while todo:
        node, path = todo.pop()
        if tree.feature[node] == LEAF:
            continue
        children = int(tree.left[node]), int(tree.right[node])
        for way, side in enumerate(sides(model, tree, node)):
            side = side & path.get(side.feature, side)
            onward = path | {side.feature: side}
            spans = {feature: _span(model, condition) for feature, condition in onward.items()}
            if (span := spans[side.feature]) is None:
                continue
            region = {feature: span for feature, span in spans.items() if span}
            values = {span[1 - way]}  # a row that goes left is on the threshold at its highest
            values.update(sorted(side.levels or ())[:MOST_LEVELS])  # any level could be on the wrong side
            if _span(model, replace(side, levels=frozenset())):
                values.add(MISSING)
            examples = {
                value: solver.solve(region | {side.feature: (value, value)}) for value in sorted(values)
            }
            if examples[min(values)] is None:  # sums may not be able to reach the very edge
                examples[min(values)] = solver.solve(region)
            met = {value: example for value, example in examples.items() if example is not None}
            for value, example in met.items():
                yield Goal(at, children[way], children[1 - way], region, side.feature, value, example)
            if met:
                todo.append((children[way], onward))


def _span(model: Model, condition: Condition) -> tuple[float, float] | None:
    """The ends of a run of values that meet the condition, if the board can be given any."""
    kind = model.input_type
    inputs = model.schema.inputs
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
