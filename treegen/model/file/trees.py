"""Trees and rules in the model file, as parallel lists of numbers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Schema
from treegen.model.conditions import Condition
from treegen.model.file.arrays import (
    Count,
    Matrix,
    MemoryBudget,
    Numbers,
    Record,
    integers,
    numbers,
    pack_matrix,
    pack_numbers,
    require,
    unpack_matrix,
)
from treegen.model.rules import Rule
from treegen.model.tree import LEAF, Tree


class TreeRecord(Record, kw_only=True):
    feature: list[int]  # by node
    threshold: list[float] = []  # by split
    left: list[int] = []  # how many nodes later each split's children come
    right: list[int] = []
    missing_left: list[int] = []
    level_counts: list[Count] = []
    levels: list[Count] = []
    chained: list[int] = []
    scores: Matrix
    # The leaves alone are stored where each split holds exactly what its children do.
    leaf_counts: Matrix | None = None
    counts: Matrix | None = None
    leaf_rows: Matrix | None = None
    rows: Matrix | None = None


class RulesRecord(Record, kw_only=True):
    """The conditions of all the rules stand in a row, and `lengths` says how many each rule has."""

    lengths: list[Count] = []
    feature: list[int] = []
    low: Numbers = []
    high: list[float] = []
    missing: list[int] = []
    level_counts: list[Count] = []
    levels: list[Count] = []
    scores: Matrix
    counts: Matrix


def pack_tree(tree: Tree, schema: Schema, input_type: InputType) -> TreeRecord:
    splits = tree.splits
    thresholds = tree.threshold[splits]
    if input_type.is_float:
        on_input = tree.feature[splits] < len(schema.inputs)
        thresholds[on_input] = _shortest(thresholds[on_input])
    record = TreeRecord(
        feature=tree.feature.tolist(),
        threshold=pack_numbers(thresholds),
        left=(tree.left[splits] - splits).tolist(),
        right=(tree.right[splits] - splits).tolist(),
        missing_left=np.flatnonzero(tree.missing_left[splits]).tolist(),
        chained=sorted(map(int, tree.chained)),
        scores=pack_matrix(tree.scores[tree.leaves]),
    )
    record.level_counts, record.levels = _pack_levels([tree.levels[node] for node in sorted(tree.levels)])
    if tree.counts is not None:
        record.leaf_counts, record.counts = _pack_tally(tree.counts, tree)
    if tree.counts is None or (tree.counts.sum(axis=1) != tree.rows).any():
        record.leaf_rows, record.rows = _pack_tally(tree.rows[:, None], tree)
    return record


def pack_rules(rules: Sequence[Rule]) -> RulesRecord:
    conditions = [condition for rule in rules for condition in rule.conditions]
    level_counts, levels = _pack_levels([c.levels for c in conditions if c.levels is not None])
    return RulesRecord(
        lengths=[len(rule.conditions) for rule in rules],
        feature=[int(condition.feature) for condition in conditions],
        low=pack_numbers([np.nan if c.low is None else c.low for c in conditions]),
        high=pack_numbers([condition.high for condition in conditions]),
        missing=[at for at, condition in enumerate(conditions) if condition.missing],
        level_counts=level_counts,
        levels=levels,
        scores=pack_matrix(np.array([rule.scores for rule in rules])),
        counts=pack_matrix(np.array([rule.counts for rule in rules])),
    )


class TreeReader:
    """Unpacks the trees or rules of one file, and checks each against the model's inputs."""

    def __init__(self, schema: Schema, input_type: InputType, derived: int, outputs: int) -> None:
        self._inputs = len(schema.inputs)
        self._is_float = input_type.is_float
        self._outputs = outputs
        counts = [-1 if column.levels is None else len(column.levels) for column in schema.inputs]
        self._level_counts = np.array(counts + [-1] * derived)  # -1 where a feature is numeric
        self._memory = MemoryBudget()

    def tree(self, record: TreeRecord) -> Tree:
        feature = integers("feature", record.feature, LEAF, len(self._level_counts) - 1).astype("i4")
        size = len(feature)
        splits = np.flatnonzero(feature != LEAF)
        left, right = _children(record, size, splits)

        threshold = np.zeros(size)
        threshold[splits] = numbers("threshold", record.threshold, len(splits))
        if self._is_float:
            with np.errstate(over="ignore"):
                threshold = np.where(feature < self._inputs, threshold.astype("f4"), threshold)
        missing_left = np.zeros(size, bool)
        missing_left[splits[integers("missing_left", record.missing_left, 0, len(splits) - 1)]] = True
        nominal = splits[self._level_counts[feature[splits]] >= 0]
        levels = dict(zip(nominal.tolist(), self._levels(record, feature[nominal])))
        if record.chained:
            chained = integers("chained", record.chained, 1, size - 1)
            goes_on = right[splits][feature[right[splits]] == feature[splits]]
            require(np.isin(chained, goes_on).all(), "chained", "be right children on their parent's input")

        leaf_scores = self._matrix("scores", record.scores, size - len(splits), self._outputs, "i4")
        scores = np.zeros((size, self._outputs), "i4")
        scores[feature == LEAF] = leaf_scores
        counts = self._tally("counts", record.leaf_counts, record.counts, self._outputs, left, right)
        rows = self._tally("rows", record.leaf_rows, record.rows, 1, left, right)
        if rows is None:
            rows = np.zeros((size, 1)) if counts is None else counts
        nodes = (feature, threshold, missing_left, left, right, scores, rows.sum(axis=1))
        return Tree(*nodes, counts=counts, levels=levels, chained=frozenset(record.chained))

    def rules(self, record: RulesRecord) -> tuple[Rule, ...]:
        lengths = record.lengths
        total = sum(lengths)
        self._memory.claim("lengths", (4 * total + len(lengths)) * (self._outputs + 16))  # for their trees
        feature = integers("feature", record.feature, 0, len(self._level_counts) - 1, total)
        lows = numbers("low", record.low, total, missing=True)
        highs = numbers("high", record.high, total)
        require(self._is_float or -np.inf not in np.r_[lows, highs], "rules", "have no bound of -inf")
        missing = set(integers("missing", record.missing, 0, total - 1).tolist())
        nominal = np.flatnonzero(self._level_counts[feature] >= 0)
        require(np.isnan(lows[nominal]).all(), "low", "be null for a nominal input")
        levels = dict(zip(nominal.tolist(), self._levels(record, feature[nominal])))
        conditions = [
            Condition(column, None if low != low else low, high, levels.get(at), at in missing)
            for at, (column, low, high) in enumerate(zip(feature.tolist(), lows.tolist(), highs.tolist()))
        ]
        scores = self._matrix("scores", record.scores, len(lengths), self._outputs, "i4").tolist()
        counts = self._matrix("counts", record.counts, len(lengths), self._outputs, "i8").tolist()
        return tuple(
            Rule(tuple(conditions[end - length : end]), tuple(adds), tuple(covers))
            for end, length, adds, covers in zip(np.cumsum(lengths), lengths, scores, counts)
        )

    def _matrix(self, key: str, matrix: Matrix, rows: int, columns: int, dtype: str) -> np.ndarray:
        self._memory.claim(key, rows * columns)
        return unpack_matrix(key, matrix, (rows, columns), dtype)

    def _levels(self, record: TreeRecord | RulesRecord, features: np.ndarray) -> list[frozenset[int]]:
        limits = self._level_counts[features]
        self._memory.claim("levels", int(limits.sum()) // 8)  # the predictor keeps a byte for each
        sizes = record.level_counts
        require(len(sizes) == len(limits), "level_counts", f"have {len(limits)} items")
        require(len(record.levels) == sum(sizes), "levels", f"have {sum(sizes)} items")
        if not sizes:
            return []
        require((record.levels < np.repeat(limits, sizes)).all(), "levels", "be levels of their input")
        ends = np.cumsum(sizes).tolist()
        return [frozenset(record.levels[end - size : end]) for end, size in zip(ends, sizes)]

    def _tally(
        self,
        key: str,
        leaves: Matrix | None,
        nodes: Matrix | None,
        width: int,
        left: np.ndarray,
        right: np.ndarray,
    ) -> np.ndarray | None:
        """Reverse `_pack_tally`, adding up the splits a level at a time from the bottom."""
        if nodes is not None:
            return self._matrix(key, nodes, len(left), width, "f8")
        if leaves is None:
            return None
        is_leaf = left == LEAF
        at_leaves = self._matrix(f"leaf_{key}", leaves, int(is_leaf.sum()), width, "f8")
        tally = np.zeros((len(left), width))
        tally[is_leaf] = at_leaves
        layers = []
        layer = np.zeros(1, int)
        while len(layer := layer[~is_leaf[layer]]):
            layers.append(layer)
            layer = np.concatenate([left[layer], right[layer]])
        for layer in reversed(layers):
            tally[layer] = tally[left[layer]] + tally[right[layer]]
        return tally


def _children(record: TreeRecord, size: int, splits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    left, right = np.full((2, size), LEAF, "i4")
    left[splits] = splits + integers("left", record.left, 1, size, len(splits))
    right[splits] = splits + integers("right", record.right, 1, size, len(splits))
    children = np.sort(np.concatenate([left[splits], right[splits]]))
    is_tree = size and np.array_equal(children, np.arange(1, size))
    require(is_tree, "left", "with right give every node but the first exactly one parent")
    return left, right


def _shortest(values: np.ndarray) -> np.ndarray:
    """Return, for each float32 value, the number with the fewest digits that rounds to it."""
    distinct, places = np.unique(values, return_inverse=True)
    short = distinct.astype("f4").astype(str).astype("f8")
    return np.where(short.astype("f4") == distinct, short, distinct)[places]


def _pack_levels(sets: list[frozenset[int]]) -> tuple[list[int], list[int]]:
    return list(map(len, sets)), [int(code) for levels in sets for code in sorted(levels)]


def _pack_tally(tally: np.ndarray, tree: Tree) -> tuple[Matrix | None, Matrix | None]:
    """Return the tally of the leaves, or else that of every node."""
    splits = tree.splits
    if (tally[splits] == tally[tree.left[splits]] + tally[tree.right[splits]]).all():
        return pack_matrix(tally[tree.leaves]), None
    return None, pack_matrix(tally)
