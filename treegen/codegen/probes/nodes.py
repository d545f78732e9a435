"""The nodes of all of a model's trees in one set of arrays, so that many rows can start at any of them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from treegen.codegen.probes.goals import Goal
from treegen.model.model import Model
from treegen.model.tree import LEAF


class Nodes:
    def __init__(self, model: Model) -> None:
        trees = model.tree_arrays
        self.roots = np.cumsum([0, *(len(tree.feature) for tree in trees[:-1])])
        self.feature = np.concatenate([tree.feature for tree in trees])
        self.threshold = np.concatenate([tree.threshold for tree in trees])
        self.missing_left = np.concatenate([tree.missing_left for tree in trees])
        self.children = np.concatenate([tree.children + root for tree, root in zip(trees, self.roots)])
        self.members = np.concatenate([tree.members for tree in trees])
        offsets = np.cumsum([0, *(len(tree.members) for tree in trees)])
        self.starts = np.concatenate(
            [np.where(tree.starts < 0, -1, tree.starts + offset) for tree, offset in zip(trees, offsets)]
        )
        self.scores = np.concatenate([tree.scores for tree in trees]).astype("i8")
        self.scores[self.feature != LEAF] = 0

        sizes = np.abs(self.scores)
        self.sizes = sizes.max(axis=1)
        self.largest = int(self.sizes.max())
        # The class that a leaf does most for or against. A leaf of zeros takes that of its whole tree.
        usual = np.add.reduceat(sizes, self.roots).argmax(axis=1)
        usual = np.repeat(usual, [len(tree.feature) for tree in trees])
        self.classes = np.where(self.sizes > 0, sizes.argmax(axis=1), usual)
        at_leaves = self.scores[self.feature == LEAF]
        self.are_votes = bool(at_leaves.min() >= 0 and (at_leaves.sum(axis=1) == self.largest).all())

    def number(self, tree: int, node: int) -> int:
        return int(self.roots[tree]) + node

    def is_leaf(self, goal: Goal) -> bool:
        return bool(self.feature[self.number(goal.tree, goal.child)] == LEAF)

    def walk(self, values: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The leaf that each row of feature values reaches from its own starting node."""
        ends = starts.copy()
        rows = np.arange(len(values))
        while len(rows := rows[self.feature[ends[rows]] != LEAF]):
            ends[rows] = self.next(values[rows, self.feature[ends[rows]]], ends[rows])
        return ends

    def visits(self, values: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Take all rows down all trees. Each step gives the rows, the values tested and the nodes reached."""
        rows = np.repeat(np.arange(len(values)), len(self.roots))
        nodes = np.tile(self.roots, len(values))
        while (at_split := self.feature[nodes] != LEAF).any():
            rows = rows[at_split]
            nodes = nodes[at_split]
            tested = values[rows, self.feature[nodes]]
            nodes = self.next(tested, nodes)
            yield rows, tested, nodes

    def next(self, tested: np.ndarray, splits: np.ndarray) -> np.ndarray:
        """The child to which each split sends its value."""
        is_missing = np.isnan(tested)
        goes_left = np.where(is_missing, self.missing_left[splits], tested <= self.threshold[splits])
        nominal = (self.starts[splits] >= 0) & ~is_missing
        goes_left[nominal] = self.members[self.starts[splits[nominal]] + tested[nominal].astype(int)]
        return self.children[splits, goes_left.astype(int)]
