"""The reference predictor. Generated code must equal it on every input."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from treegen.jit import kernel
from treegen.model.sums import sum_values

if TYPE_CHECKING:
    from treegen.model.model import Model
    from treegen.model.tree import Tree

# Below this many (row, tree) walks, plain Python is done before numba would have loaded.
SMALL_JOB = 20_000
BLOCK_CELLS = 1 << 18  # rows go through all trees a block at a time, to stay in the cache


def feature_values(model: Model, x: np.ndarray) -> np.ndarray:
    """Each row's inputs as the board sees them, then its sums. NaN is missing or unknown."""
    inputs, input_type = model.schema.inputs, model.input_type
    values = np.empty((len(x), len(inputs) + len(model.sums)))
    values[:, : len(inputs)] = x.astype("f4") if input_type.is_float else x
    for at, column in enumerate(inputs):
        cells = values[:, at]
        if column.levels is not None:
            np.trunc(cells, out=cells)
            cells[(cells < 0) | (cells >= len(column.levels))] = np.nan
        elif column.optional:
            cells[cells == input_type.missing] = np.nan
    for at, terms in enumerate(model.sums, len(inputs)):
        values[:, at] = sum_values(terms, x, input_type)
    return values


def leaves_reached(model: Model, x: np.ndarray) -> np.ndarray:
    """(rows, trees): the leaf at which each row ends in each tree."""
    values, walk = feature_values(model, x), _walker(model, x)
    reached = np.empty((len(model.trees), len(x)), "i4")
    for tree, leaves in zip(model.trees, reached):
        walk(values, *_arrays(model, tree), leaves, np.empty((len(x), 0), "i8"))
    return reached.T


def totals(model: Model, x: np.ndarray) -> np.ndarray:
    """(rows, outputs): the bias plus the scores of the leaves reached."""
    result = np.tile(np.array(model.bias, "i8"), (len(x), 1))
    trees, walk = [_arrays(model, tree) for tree in model.trees], _walker(model, x)
    step = max(1024, BLOCK_CELLS // max(1, x.shape[1]))
    for start in range(0, len(x), step):
        values = feature_values(model, x[start : start + step])
        leaves = np.empty(len(values), "i4")
        for arrays in trees:
            walk(values, *arrays, leaves, result[start : start + step])
    return result


def _walker(model: Model, x: np.ndarray):  # type: ignore[no-untyped-def]
    return _walk if len(x) * len(model.trees) * (1 + len(model.bias) / 16) < SMALL_JOB else kernel(_walk)


def _arrays(model: Model, tree: Tree) -> tuple[np.ndarray, ...]:
    """A tree for `_walk`. Each nominal split gets a run of flags, one for each level."""
    starts, flags = np.full(len(tree), -1, "i4"), bytearray()
    for node, levels in tree.levels.items():
        starts[node] = len(flags)
        flags += bytes(len(model.schema.inputs[tree.feature[node]].levels or ()))
        for level in levels:
            flags[starts[node] + level] = 1
    members = np.frombuffer(flags, "u1")
    return (
        tree.feature,
        tree.threshold,
        tree.missing_left,
        tree.left,
        tree.right,
        starts,
        members,
        tree.scores,
    )


def _walk(
    values: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    missing_left: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    scores: np.ndarray,
    leaves: np.ndarray,
    result: np.ndarray,
) -> None:
    for row in range(len(values)):
        node = 0
        while feature[node] >= 0:
            value = values[row, feature[node]]
            if value != value:
                goes_left = missing_left[node]
            elif starts[node] >= 0:
                goes_left = members[starts[node] + int(value)] != 0
            else:
                goes_left = value <= threshold[node]
            node = left[node] if goes_left else right[node]
        leaves[row] = node
        for output in range(result.shape[1]):
            result[row, output] += scores[node, output]
