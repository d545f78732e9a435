"""Score trees: the part of a model that decides its totals, whichever learner made it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, cast

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Schema
from treegen.model.derived import AnyRowInput
from treegen.model.network import Network
from treegen.model.tree import Tree
from treegen.signals.windows import Window


@dataclass(frozen=True, eq=False, repr=False)
class ScoreTrees:
    """Each tree adds one leaf's scores to `bias`.

    A classifier answers with the class of the highest total, the lowest class on a tie. A regressor
    has one total, and answers with it times `scale`. Totals always fit 32 bits.
    """

    name: str
    kind: str  # what made it: "id3", "forest", "imported forest", ...
    schema: Schema
    input_type: InputType
    trees: tuple[Tree, ...]
    bias: tuple[int, ...]
    scale: float = 1.0  # what one unit of a total is worth
    link: Literal["share", "softmax"] = "share"  # how totals become probabilities
    derived: tuple[AnyRowInput, ...] = ()  # trees number these on from the last input
    network: Network | None = None  # gives the totals in place of trees

    def __post_init__(self) -> None:
        object.__setattr__(self, "trees", tuple(map(self._rounded, self.trees)))

    def _rounded(self, tree: Tree) -> Tree:
        """Thresholds are rounded once, here, so that host and board compare the same numbers."""
        on_derived = tree.feature >= len(self.schema.inputs)
        rounded = np.where(on_derived, np.floor(tree.threshold), self.input_type.round_down(tree.threshold))
        return tree if (rounded == tree.threshold).all() else replace(tree, threshold=rounded)

    @property
    def window(self) -> Window | None:
        return cast("Window | None", self.schema.window)

    @cached_property
    def tree_arrays(self) -> list[TreeArrays]:
        return [_tree_arrays(self.schema, tree) for tree in self.trees]


class TreeArrays(NamedTuple):
    """A tree as the predictor's kernel takes it."""

    feature: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    children: np.ndarray  # (nodes, 2): right, then left
    starts: np.ndarray  # of a nominal split's run of flags in `members`; else -1
    members: np.ndarray
    scores: np.ndarray


def _tree_arrays(schema: Schema, tree: Tree) -> TreeArrays:
    starts = np.full(len(tree), -1, "i4")
    flags = bytearray()
    for node, levels in tree.levels.items():
        starts[node] = len(flags)
        flags += bytes(len(schema.inputs[tree.feature[node]].levels or ()))
        for level in levels:
            flags[starts[node] + level] = 1
    children = np.stack([tree.right, tree.left], axis=1)
    members = np.frombuffer(flags, "u1")
    return TreeArrays(tree.feature, tree.threshold, tree.missing_left, children, starts, members, tree.scores)
