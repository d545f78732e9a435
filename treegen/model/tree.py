"""The score tree: the one form that every model takes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

LEAF = -1


@dataclass(frozen=True, eq=False)
class Tree:
    """A binary tree as arrays over its nodes. Node 0 is the root, and children follow their parents.

    A row goes left when its value is at most the threshold or, for a nominal input, is in the
    node's levels. A missing value or an unknown level goes where `missing_left` says.
    """

    feature: np.ndarray  # int32: an input, or len(inputs) + the index of a derived one; LEAF at a leaf
    threshold: np.ndarray  # float64
    missing_left: np.ndarray  # bool
    left: np.ndarray  # int32; LEAF at a leaf
    right: np.ndarray
    scores: np.ndarray  # int32 (nodes, outputs): what a leaf adds to each total; unused at splits
    rows: np.ndarray  # training rows that reached each node
    counts: np.ndarray | None = None  # (nodes, classes): those rows by class, where known
    levels: Mapping[int, frozenset[int]] = field(default_factory=dict)  # by node
    # Right children that go on with their parent's question, which makes a many-way split.
    chained: frozenset[int] = frozenset()

    def __len__(self) -> int:
        return len(self.feature)

    @property
    def splits(self) -> np.ndarray:
        return np.flatnonzero(self.feature != LEAF)

    @property
    def leaves(self) -> np.ndarray:
        return np.flatnonzero(self.feature == LEAF)


class TreeBuilder:
    """Makes a Tree from the top down: add a node, then split it or leave it a leaf."""

    def __init__(self) -> None:
        self._nodes: list[tuple[Sequence[int] | np.ndarray, float, Sequence[float] | np.ndarray | None]] = []
        self._splits: dict[int, tuple[int, float, bool, int, int]] = {}
        self._levels: dict[int, frozenset[int]] = {}
        self._chained: set[int] = set()

    def add(
        self,
        scores: Sequence[int] | np.ndarray,
        rows: float = 0,
        counts: Sequence[float] | np.ndarray | None = None,
    ) -> int:
        self._nodes.append((scores, rows, counts))
        return len(self._nodes) - 1

    def split(
        self,
        node: int,
        feature: int,
        left: int,
        right: int,
        *,
        threshold: float = 0,
        levels: Iterable[int] | None = None,
        missing_left: bool = False,
        chained: bool = False,
    ) -> None:
        self._splits[node] = (feature, threshold, missing_left, left, right)
        if levels is not None:
            self._levels[node] = frozenset(map(int, levels))
        if chained:
            self._chained.add(node)

    def build(self) -> Tree:
        leaf = (LEAF, 0.0, False, LEAF, LEAF)
        tests = zip(*(self._splits.get(node, leaf) for node in range(len(self._nodes))))
        feature, threshold, missing_left, left, right = map(np.array, tests, ("i4", "f8", "?", "i4", "i4"))
        scores, rows, counts = zip(*self._nodes)
        return Tree(
            feature,
            threshold,
            missing_left,
            left,
            right,
            np.array(scores, "i4"),
            np.array(rows, "f8"),
            None if counts[0] is None else np.array(counts, "f8"),
            self._levels,
            frozenset(self._chained),
        )
