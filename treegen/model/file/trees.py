"""Trees and rules in the model file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Schema
from treegen.model.conditions import Condition
from treegen.model.file.values import INT32_MAX, INT32_MIN, Record, pack_matrix, pack_numbers
from treegen.model.rules import Rule
from treegen.model.tree import LEAF, Tree

MAX_COUNT = 2**53


def pack_tree(tree: Tree, schema: Schema, input_type: InputType) -> dict[str, Any]:
    splits, thresholds = tree.splits, tree.threshold[tree.splits]
    if input_type.is_float:
        on_input = tree.feature[splits] < len(schema.inputs)
        thresholds[on_input] = _shortest(thresholds[on_input])
    fields = {
        "feature": tree.feature.tolist(),
        "threshold": pack_numbers(thresholds),
        "left": (tree.left[splits] - splits).tolist(),
        "right": (tree.right[splits] - splits).tolist(),
        "missing_left": np.flatnonzero(tree.missing_left[splits]).tolist(),
        **_pack_levels([tree.levels[node] for node in sorted(tree.levels)]),
        "chained": sorted(tree.chained),
        "scores": pack_matrix(tree.scores[tree.leaves]),
    }
    if tree.counts is not None:
        fields |= _pack_tally("counts", tree.counts, tree)
    if tree.counts is None or (tree.counts.sum(axis=1) != tree.rows).any():
        fields |= _pack_tally("rows", tree.rows[:, None], tree)
    return {key: value for key, value in fields.items() if value}


def unpack_tree(record: Record, schema: Schema, input_type: InputType, level_counts: np.ndarray) -> Tree:
    """`level_counts` has an item for each input and sum, -1 where it is numeric."""
    feature = record.integers("feature", LEAF, len(level_counts) - 1).astype("i4")
    size, splits, leaves = len(feature), np.flatnonzero(feature != LEAF), np.flatnonzero(feature == LEAF)
    left, right = np.full((2, size), LEAF, "i4")
    left[splits] = splits + record.integers("left", 1, size, len(splits))
    right[splits] = splits + record.integers("right", 1, size, len(splits))
    children = np.sort(np.concatenate([left[splits], right[splits]]))
    is_tree = size and np.array_equal(children, np.arange(1, size))
    record.require(is_tree, "left", "with right give every node but the first exactly one parent")

    threshold, missing_left = np.zeros(size), np.zeros(size, bool)
    threshold[splits] = record.numbers("threshold", len(splits))
    missing_left[splits[record.integers("missing_left", 0, len(splits) - 1)]] = True
    if input_type.is_float:
        with np.errstate(over="ignore"):
            threshold = np.where(feature < len(schema.inputs), threshold.astype("f4"), threshold)
    nominal = splits[level_counts[feature[splits]] >= 0]
    levels = dict(zip(nominal.tolist(), _unpack_levels(record, level_counts[feature[nominal]])))
    chained = record.integers("chained", 1, size - 1)
    if len(chained):
        goes_on = right[splits][feature[right[splits]] == feature[splits]]
        record.require(
            np.isin(chained, goes_on).all(), "chained", "be right children on their parent's input"
        )

    outputs = len(schema.classes) or 1
    at_leaves = record.matrix("scores", len(leaves), outputs, INT32_MIN, INT32_MAX, "i4")
    scores = np.zeros((size, outputs), "i4")
    scores[leaves] = at_leaves
    counts = _unpack_tally(record, "counts", outputs, left, right)
    rows = _unpack_tally(record, "rows", 1, left, right)
    if rows is None:
        rows = np.zeros((size, 1)) if counts is None else counts
    record.finish()
    return Tree(
        *(feature, threshold, missing_left, left, right, scores, rows.sum(axis=1)),
        counts=counts,
        levels=levels,
        chained=frozenset(chained.tolist()),
    )


def pack_rules(rules: Sequence[Rule]) -> dict[str, Any]:
    """The conditions of all the rules in a row, as lists of each of their fields."""
    conditions = [condition for rule in rules for condition in rule.conditions]
    return {
        "lengths": [len(rule.conditions) for rule in rules],
        "feature": [condition.feature for condition in conditions],
        "low": pack_numbers([np.nan if c.low is None else c.low for c in conditions]),
        "high": pack_numbers([condition.high for condition in conditions]),
        "missing": [at for at, condition in enumerate(conditions) if condition.missing],
        **_pack_levels([c.levels for c in conditions if c.levels is not None]),
        "scores": pack_matrix(np.array([rule.scores for rule in rules])),
        "counts": pack_matrix(np.array([rule.counts for rule in rules])),
    }


def unpack_rules(record: Record, schema: Schema, level_counts: np.ndarray) -> tuple[Rule, ...]:
    lengths = record.integers("lengths", 0, INT32_MAX).tolist()
    total, outputs = sum(lengths), len(schema.classes) or 1
    record.claim("lengths", (4 * total + len(lengths)) * (outputs + 16))  # for the trees that they become
    feature = record.integers("feature", 0, len(level_counts) - 1, total)
    lows, highs = record.numbers("low", total, missing=True), record.numbers("high", total)
    missing = set(record.integers("missing", 0, total - 1).tolist())
    nominal = np.flatnonzero(level_counts[feature] >= 0)
    record.require(np.isnan(lows[nominal]).all(), "low", "be null for a nominal input")
    levels = dict(zip(nominal.tolist(), _unpack_levels(record, level_counts[feature[nominal]])))
    conditions = [
        Condition(column, None if low != low else low, high, levels.get(at), at in missing)
        for at, (column, low, high) in enumerate(zip(feature.tolist(), lows.tolist(), highs.tolist()))
    ]
    scores = record.matrix("scores", len(lengths), outputs, INT32_MIN, INT32_MAX, "i4").tolist()
    counts = record.matrix("counts", len(lengths), outputs, 0, MAX_COUNT, "i8").tolist()
    record.finish()
    return tuple(
        Rule(tuple(conditions[end - length : end]), tuple(adds), tuple(covers))
        for end, length, adds, covers in zip(np.cumsum(lengths), lengths, scores, counts)
    )


def _shortest(values: np.ndarray) -> np.ndarray:
    """For each float32 value, the number with the fewest digits that rounds to it."""
    distinct, places = np.unique(values, return_inverse=True)
    short = distinct.astype("f4").astype(str).astype("f8")
    return np.where(short.astype("f4") == distinct, short, distinct)[places]


def _pack_levels(sets: list[frozenset[int]]) -> dict[str, list[int]]:
    return {"level_counts": list(map(len, sets)), "levels": [code for s in sets for code in sorted(s)]}


def _unpack_levels(record: Record, limits: np.ndarray) -> list[frozenset[int]]:
    record.claim("levels", int(limits.sum()) // 8)  # the predictor keeps a byte for each
    sizes = record.integers("level_counts", 0, INT32_MAX, len(limits))
    codes = record.integers("levels", 0, INT32_MAX, int(sizes.sum()))
    record.require((codes < np.repeat(limits, sizes)).all(), "levels", "be levels of their input")
    items = codes.tolist()
    return [frozenset(items[end - size : end]) for end, size in zip(sizes.cumsum().tolist(), sizes.tolist())]


def _pack_tally(key: str, tally: np.ndarray, tree: Tree) -> dict[str, Any]:
    """Only the leaves, if each split holds exactly what its children do."""
    splits = tree.splits
    if (tally[splits] == tally[tree.left[splits]] + tally[tree.right[splits]]).all():
        return {f"leaf_{key}": pack_matrix(tally[tree.leaves])}
    return {key: pack_matrix(tally)}


def _unpack_tally(record: Record, key: str, width: int, left: np.ndarray, right: np.ndarray) -> Any:
    if key in record:
        return record.matrix(key, len(left), width, 0, MAX_COUNT, "f8")
    if f"leaf_{key}" not in record:
        return None
    is_leaf = left == LEAF
    at_leaves = record.matrix(f"leaf_{key}", int(is_leaf.sum()), width, 0, MAX_COUNT, "f8")
    tally = np.zeros((len(left), width))
    tally[is_leaf] = at_leaves
    layers, nodes = [], np.zeros(1, int)
    while len(nodes := nodes[~is_leaf[nodes]]):
        layers.append(nodes)
        nodes = np.concatenate([left[nodes], right[nodes]])
    for nodes in reversed(layers):
        tally[nodes] = tally[left[nodes]] + tally[right[nodes]]
    return tally
