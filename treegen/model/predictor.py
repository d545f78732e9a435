"""The reference predictor. Generated code must equal it on every input."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from treegen.jit import job_of, kernel
from treegen.model.score_trees import ScoreTrees
from treegen.model.tree import Tree

BLOCK_CELLS = 1 << 17  # rows go through all trees a block at a time, to stay in the cache
MIN_BLOCK = 512


@np.errstate(all="ignore")  # as on the board, a value too small for float32 is zero
def feature_values(model: ScoreTrees, x: np.ndarray) -> np.ndarray:
    """Return each row's inputs as the board sees them, then its derived ones. NaN is missing or unknown."""
    inputs = model.schema.inputs
    input_type = model.input_type
    values = np.empty((len(x), len(inputs) + len(model.derived)))
    values[:, : len(inputs)] = x.astype("f4") if input_type.is_float else x
    if nominal := [at for at, column in enumerate(inputs) if column.is_nominal]:
        codes = np.trunc(values[:, nominal])
        counts = [len(inputs[at].levels or ()) for at in nominal]
        values[:, nominal] = np.where((codes >= 0) & (codes < counts), codes, np.nan)
    if optional := [at for at, column in enumerate(inputs) if column.optional and not column.is_nominal]:
        cells = values[:, optional]
        values[:, optional] = np.where(cells == input_type.missing, np.nan, cells)
    for at, derived in enumerate(model.derived, len(inputs)):
        values[:, at] = derived.values(x, input_type)
    return values


def leaves_reached(model: ScoreTrees, x: np.ndarray) -> np.ndarray:
    """Return (rows, trees): the leaf at which each row ends in each tree."""
    reached = np.empty((len(model.trees), len(x)), "i4")
    with job_of(_steps(model, x)):
        for block, values in _blocks(model, x):
            for arrays, leaves in zip(model.tree_arrays, reached):
                _walk(values, *arrays, leaves[block], np.empty((len(values), 0), "i8"))
    return reached.T


def totals(model: ScoreTrees, x: np.ndarray) -> np.ndarray:
    """Return (rows, outputs): the bias plus the scores of the leaves reached, or the network's totals."""
    if model.network:
        return model.network.totals(x, model.input_type) + np.array(model.bias, "i8")
    result = np.zeros((len(x), len(model.bias)), "i8")
    with job_of(_steps(model, x)):
        for block, values in _blocks(model, x):
            leaves = np.empty(len(values), "i4")
            for arrays in model.tree_arrays:
                _walk(values, *arrays, leaves, result[block])
    return result + np.array(model.bias, "i8")


def _blocks(model: ScoreTrees, x: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    step = max(MIN_BLOCK, BLOCK_CELLS // max(1, x.shape[1] + len(model.derived)))
    for block in (slice(start, start + step) for start in range(0, len(x), step)):
        yield block, feature_values(model, x[block])


def _steps(model: ScoreTrees, x: np.ndarray) -> float:
    return len(x) * sum(_usual_depth(tree) + len(model.bias) / 4 for tree in model.trees)


def _usual_depth(tree: Tree) -> float:
    """Return the mean depth of the training rows, which a chain of many-way splits makes large."""
    return max(np.log2(len(tree)), tree.rows.sum() / max(tree.rows[0], 1))


@kernel
def _walk(
    values: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    missing_left: np.ndarray,
    children: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    scores: np.ndarray,
    leaves: np.ndarray,
    result: np.ndarray,
) -> None:
    """All rows take one step down at a time, which spares the processor from guessing at branches."""
    waiting = np.arange(len(values))
    count = len(values) if feature[0] >= 0 else 0
    for at in range(len(values)):
        leaves[at] = 0
    while count:
        kept = 0
        for at in range(count):
            row = np.uintp(waiting[at])  # unsigned, so that indexing need not allow for negatives
            node = np.uintp(leaves[row])
            value = values[row, np.uintp(feature[node])]
            goes_left = value <= threshold[node]
            if value != value:
                goes_left = missing_left[node]
            elif len(members) and starts[node] >= 0:
                goes_left = members[starts[node] + int(value)] != 0
            leaves[row] = child = children[node, np.uintp(goes_left)]
            waiting[np.uintp(kept)] = row
            kept += int(feature[np.uintp(child)] >= 0)
        count = kept
    for at in range(len(values)):
        for output in range(result.shape[1]):
            result[at, output] += scores[np.uintp(leaves[at]), output]
