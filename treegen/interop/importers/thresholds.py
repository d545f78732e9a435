"""Restating a source's tests as tests on raw inputs, with the same outcome for every value of their type."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from treegen.interop.importers.inputs import Inputs
from treegen.model.tree import LEAF, Tree

INFINITY_BITS = 0x7F800000


def on_raw_inputs(trees: list[Tree], inputs: Inputs, width: int) -> list[Tree]:
    feature = np.concatenate([tree.feature for tree in trees])
    threshold = np.concatenate([tree.threshold for tree in trees])
    tested = set(np.unique(feature).tolist()) - {LEAF, *inputs.source.categories}
    nodes = {at: np.flatnonzero(feature == at) for at in tested}
    distinct = {at: np.unique(threshold[nodes[at]]) for at in tested}
    raw = np.zeros(len(feature))
    for at, cuts in _cuts(distinct, inputs, width).items():
        raw[nodes[at]] = cuts[np.searchsorted(distinct[at], threshold[nodes[at]])]
    filled = inputs.seen(np.full((1, width), np.nan))[0]  # an imputer's value, or still NaN
    codes = {at: inputs.source_codes(at) for at in inputs.source.categories}
    return [
        replace(
            tree,
            feature=np.where(tree.feature == LEAF, LEAF, inputs.origin[tree.feature]).astype("i4"),
            threshold=cuts,
            missing_left=(tree.feature != LEAF)
            & np.where(
                np.isnan(filled[tree.feature]), tree.missing_left, filled[tree.feature] <= tree.threshold
            ),
            levels=_left_levels(tree, codes),
        )
        for tree, cuts in zip(trees, np.split(raw, np.cumsum([len(tree) for tree in trees])))
    ]


def _cuts(thresholds: dict[int, np.ndarray], inputs: Inputs, width: int) -> dict[int, np.ndarray]:
    """Return, for each feature's thresholds, the last raw value that goes left."""
    cuts: dict[int, np.ndarray] = {}
    while len(cuts) < len(thresholds):
        # One search serves all the features that come from different inputs.
        batch = list({inputs.origin[at]: at for at in thresholds if at not in cuts}.values())
        rows = max(len(thresholds[at]) for at in batch)
        found = _bisect(
            np.column_stack([np.resize(thresholds[at], rows) for at in batch]), batch, inputs, width
        )
        cuts |= {at: column[: len(thresholds[at])] for at, column in zip(batch, found.T)}
    return cuts


def _bisect(thresholds: np.ndarray, features: list[int], inputs: Inputs, width: int) -> np.ndarray:
    """Search through the real arithmetic, since undoing a scaler by algebra is off by a rounding."""
    value: Callable[[np.ndarray], np.ndarray]
    if inputs.type.is_float:
        first = -INFINITY_BITS
        last = INFINITY_BITS
        value = _nth_float
    else:
        first = int(inputs.type.low) - 1
        last = int(inputs.type.high)
        value = np.asarray
    low = np.full(thresholds.shape, first)
    high = np.full(thresholds.shape, last)
    x = np.zeros((len(thresholds), width))
    while (low < high).any():
        middle = (low + high + 1) // 2
        x[:, inputs.origin[features]] = value(middle)
        goes_left = inputs.seen(x)[:, features] <= thresholds
        high = np.where(goes_left, high, np.maximum(low, middle - 1))
        low = np.where(goes_left, middle, low)
    return value(low)


def _nth_float(place: np.ndarray) -> np.ndarray:
    """Return the float32 that is `place` steps from 0."""
    return np.copysign(np.abs(place).astype("u4").view("f4"), place)


def _left_levels(tree: Tree, codes: dict[int, np.ndarray]) -> dict[int, frozenset[int]]:
    levels = {}
    for node in np.flatnonzero(np.isin(tree.feature, list(codes))).tolist():
        code = codes[tree.feature[node]]
        goes_left = (
            np.isin(code, list(tree.levels[node])) if node in tree.levels else code <= tree.threshold[node]
        )
        levels[node] = frozenset(
            np.flatnonzero(np.where(code < 0, tree.missing_left[node], goes_left)).tolist()
        )
    return levels
