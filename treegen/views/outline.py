"""A tree as people read it: many-way questions, worded answers, and what is folded away."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np

from treegen.errors import InputError
from treegen.model import predictor
from treegen.model.conditions import Condition, answer_text, branches, feature_name, spare_leaves
from treegen.model.model import Model
from treegen.model.tree import LEAF, Tree
from treegen.words import counted, number, percent, plain

LEVELS_NAMED = 12  # on one edge of a picture


@dataclass(eq=False)
class Item:
    """A question, a leaf, or a stand-in for something folded away."""

    node: int
    depth: int
    condition: Condition | None = None  # what leads here from the parent
    children: list[Item] = field(default_factory=list)
    hidden: int = 0  # leaves folded into it
    merged: int = 0  # sibling branches that it stands for
    rows: float = 0
    counts: np.ndarray | None = None

    def walk(self) -> Iterator[Item]:
        """This item and all below it, in reading order."""
        waiting = [self]
        while waiting:
            yield (item := waiting.pop())
            waiting += reversed(item.children)


class Outline:
    """One of a model's trees. `x` is a coded row whose path is to be marked."""

    def __init__(self, model: Model, tree: int = 0, x: np.ndarray | None = None) -> None:
        if model.network:
            raise InputError("This model is a network, so it has no trees. Show its importance.")
        if not model.trees:
            raise InputError("This model has no trees: it gives the same answer for every row.")
        if not 0 <= tree < len(model.trees):
            raise InputError(f"That tree does not exist: the model has {counted(len(model.trees), 'tree')}.")
        self.model = model
        self.tree = model.trees[tree]
        self.alone = len(model.trees) == 1
        self.signed = not self.alone and (
            model.link == "softmax" or bool((self.tree.scores[self.tree.leaves] < 0).any())
        )
        self.path: set[int] = set()
        if x is not None:
            self.path = ancestors(self.tree, int(predictor.leaves_reached(model, x[None])[0, tree]))
        clutter = spare_leaves(model, self.tree) - self.path
        self.root = self._item(0, 0, None)
        for item in self.root.walk():  # each item gets its children just before the walk asks for them
            if self.tree.feature[item.node] != LEAF:
                ways = [way for way in branches(model, self.tree, item.node) if way[1] not in clutter]
                item.children = [self._item(child, item.depth + 1, condition) for condition, child in ways]
        self.leaves: dict[int, int] = {}
        for item in reversed(list(self.root.walk())):
            self.leaves[item.node] = sum(self.leaves[child.node] for child in item.children) or 1

    def _item(self, node: int, depth: int, condition: Condition | None) -> Item:
        counts = None if self.tree.counts is None else self.tree.counts[node]
        return Item(node, depth, condition, rows=float(self.tree.rows[node]), counts=counts)

    def fitting_depth(self, tips: int, widest: float = math.inf) -> int:
        """The greatest depth, from 1, at which folding leaves at most so many ends."""
        level = [self.root]
        ends = 1
        depth = 0
        while level := [item for item in level if item.children]:
            ends += sum(int(min(len(item.children), widest)) - 1 for item in level)
            if depth and ends > tips:
                break
            level = [child for item in level for child in item.children]
            depth = depth + 1
        return depth

    def fold(self, depth: int, widest: int | None = None) -> None:
        """Hide what is below `depth`, and a question's smallest branches past `widest`. The path stays."""
        if depth < 0:
            raise InputError(f"A depth of {depth} shows nothing. Use 0 or more.")
        for item in self.root.walk():
            if item.children and item.depth >= depth and not self.on_path(item):
                item.children = []
                item.hidden = self.leaves[item.node]
            elif widest and len(item.children) > widest:
                ranked = sorted(item.children, key=lambda child: (not self.on_path(child), -child.rows))
                rest = set(ranked[widest - 1 :])
                kept = [child for child in item.children if child not in rest]
                item.children = [*kept, self._stand_in(ranked[widest - 1 :])]

    def _stand_in(self, items: Collection[Item]) -> Item:
        first = next(iter(items))
        nodes = [item.node for item in items]
        return Item(
            first.node,
            first.depth,
            hidden=sum(self.leaves[node] for node in nodes),
            merged=len(nodes),
            rows=float(self.tree.rows[nodes].sum()),
            counts=None if self.tree.counts is None else self.tree.counts[nodes].sum(axis=0),
        )

    def on_path(self, item: Item) -> bool:
        return item.node in self.path

    def question(self, item: Item) -> str:
        return plain(feature_name(self.model, int(self.tree.feature[item.node])))

    def branch(self, item: Item) -> str:
        """What leads to an item, without the input's name."""
        if item.condition is None:
            return counted(item.merged, "other branch", "other branches") if item.merged else ""
        return plain(answer_text(self.model, item.condition))

    def edge_label(self, item: Item) -> str:
        """`branch` without set or interval notation: `sunny or rain`, `> 3 and ≤ 7`."""
        model = self.model
        condition = item.condition
        text = self.branch(item)
        if condition is None or not text.startswith(("in ", "not in ")):
            return text.removeprefix("= ")
        gap = " or missing" if text.endswith(" or missing") else ""
        if condition.levels is None:
            halves = (
                Condition(condition.feature, low=condition.low),
                Condition(condition.feature, high=condition.high),
            )
            return " and ".join(answer_text(model, half) for half in halves) + gap
        if text.startswith("not in "):  # the other branches name those levels, and they are fewer
            return "any other" + gap
        *first, last = (
            plain((model.schema.inputs[condition.feature].levels or ())[at])
            for at in sorted(condition.levels)
        )
        if len(first) >= LEVELS_NAMED:
            last = f"{len(first) - LEVELS_NAMED + 2} more"
            first = first[: LEVELS_NAMED - 1]
        return f"{', '.join(first)} or {last}{gap}"

    def test(self, item: Item) -> str:
        """What leads to an item, in full."""
        name = "" if item.condition is None else plain(feature_name(self.model, item.condition.feature))
        return f"{name} {self.branch(item)}".strip()

    def answer(self, item: Item) -> tuple[str, int | None]:
        """What a leaf says, and the class that this favours."""
        model = self.model
        scores = self.tree.scores[item.node].astype("i8")
        if self.alone:
            scores = scores + model.bias
        if text := model.task.leaf_text(model, scores):
            return text, None
        if model.task.answer == "number":
            return number(scores[0] * model.scale, "" if self.alone else "+"), None
        if not (self.alone or scores.any()):
            return "no vote", None
        best = int(np.abs(scores).argmax() if self.signed and scores.max() <= 0 else scores.argmax())
        label = plain(model.schema.classes[best])
        if self.signed:
            return f"{label} {number(scores[best] * model.scale, '+')}", best if scores[best] > 0 else None
        return label, best

    def evidence(self, item: Item) -> str:
        """The training rows behind an item: `4 rows`, or `9 of 14 rows` where some disagree with a leaf."""
        if not self.root.rows:
            return ""
        if not item.rows:
            return "no rows"
        rows = counted(max(item.rows, 1), "row")
        favoured = None if item.children or item.hidden else self.answer(item)[1]
        if item.counts is None or favoured is None or not item.counts.sum():
            return rows
        share = item.counts[favoured] / item.counts.sum()
        return rows if share == 1 else f"{rows}, {percent(share, 0)} right"

    def majority(self, item: Item) -> str:
        """The commonest class of an item's rows, where known: `64% yes`."""
        if item.counts is None or not item.counts.sum():
            return ""
        best = int(item.counts.argmax())
        return f"{percent(item.counts[best] / item.counts.sum(), 0)} {plain(self.model.schema.classes[best])}"

    def class_weights(self) -> Counter[int]:
        """How much each class shows in what is unfolded. Answers count most."""
        weights: Counter[int] = Counter()
        if self.root.counts is not None:
            weights.update({int(c): self.root.counts[c] for c in np.flatnonzero(self.root.counts)})
        for item in self.root.walk():
            if not (item.children or item.hidden) and (favoured := self.answer(item)[1]) is not None:
                weights[favoured] += round(self.root.rows) + 1
        return weights


def ancestors(tree: Tree, node: int) -> set[int]:
    """A node and all above it."""
    parent = np.zeros(len(tree), int)
    splits = tree.splits
    parent[tree.left[splits]] = parent[tree.right[splits]] = splits
    found = {node}
    while node:
        found.add(node := int(parent[node]))
    return found
