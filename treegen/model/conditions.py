"""What a branch or a rule asks of one feature, and how to say it in the user's words."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from treegen.model.score_trees import ScoreTrees
from treegen.model.tree import LEAF, Tree


@dataclass(frozen=True)
class Condition:
    """A condition is `low < value <= high`, or a level in `levels`. A `low` of None is no bound."""

    feature: int
    low: float | None = None
    high: float = math.inf
    levels: frozenset[int] | None = None
    missing: bool = False  # a missing value or an unknown level meets it too

    def __and__(self, other: Condition) -> Condition:
        return Condition(
            self.feature,
            max((low for low in (self.low, other.low) if low is not None), default=None),
            min(self.high, other.high),
            None if self.levels is None or other.levels is None else self.levels & other.levels,
            self.missing and other.missing,
        )

    def holds(self, values: np.ndarray) -> np.ndarray:
        """Return which values meet the condition. They are as `predictor.feature_values` gives them."""
        if self.levels is not None:
            inside = np.isin(values, list(self.levels))
        else:
            inside = values <= self.high
            if self.low is not None:
                inside &= values > self.low
        return inside | np.isnan(values) if self.missing else inside

    @property
    def is_missing_only(self) -> bool:
        """Whether only a missing value can meet the condition."""
        if self.levels is not None:
            return not self.levels
        return self.low is not None and self.low >= self.high


def sides(model: ScoreTrees, tree: Tree, node: int) -> tuple[Condition, Condition]:
    """Return what sends a row left, and what sends it right."""
    feature = int(tree.feature[node])
    missing_left = bool(tree.missing_left[node])
    if node in tree.levels:
        others = frozenset(range(len(model.schema.inputs[feature].levels or ()))) - tree.levels[node]
        return (
            Condition(feature, levels=tree.levels[node], missing=missing_left),
            Condition(feature, levels=others, missing=not missing_left),
        )
    threshold = float(tree.threshold[node])
    return (
        Condition(feature, high=threshold, missing=missing_left),
        Condition(feature, low=threshold, missing=not missing_left),
    )


def branches(model: ScoreTrees, tree: Tree, node: int) -> list[tuple[Condition, int]]:
    """Return the ways out of a split, each with its child. A chain of tests counts as one many-way split."""
    yes, rest = sides(model, tree, node)
    found = [(yes, int(tree.left[node]))]
    while (node := int(tree.right[node])) in tree.chained:
        yes, no = sides(model, tree, node)
        found.append((rest & yes, int(tree.left[node])))
        rest &= no
    return [*found, (rest, node)]


def spare_leaves(model: ScoreTrees, tree: Tree) -> set[int]:
    """Return the leaves that only catch a many-way split's unknown levels, and had no training row."""
    chained = list(tree.chained)
    heads = set(np.flatnonzero(np.isin(tree.right, chained)).tolist()) - tree.chained if chained else ()
    return {
        child
        for head in heads
        for condition, child in branches(model, tree, head)
        if condition.is_missing_only and tree.feature[child] == LEAF and not tree.rows[child]
    }


def feature_name(model: ScoreTrees, feature: int) -> str:
    inputs = model.schema.inputs
    if model.window and feature < len(model.window.inputs):  # a version 1 file names it by its scale
        return model.window.title(model.window.inputs[feature], model.schema.rate)
    if feature < len(inputs):
        return inputs[feature].name
    return model.derived[feature - len(inputs)].title(inputs)


def threshold_text(model: ScoreTrees, feature: int, threshold: float) -> str:
    """Return the shortest number that means this threshold, in the units of `feature_name`."""
    if (at := feature - len(model.schema.inputs)) >= 0:
        return model.derived[at].threshold_text(threshold)
    if model.window:
        return model.window.threshold_text(feature, threshold, model.schema.rate)
    return str(np.float32(threshold) if model.input_type.is_float else int(threshold)).removesuffix(".0")


def answer_text(model: ScoreTrees, condition: Condition) -> str:
    """Return a condition without its feature's name: `= sunny`, `≤ 3`, `in (3, 7]`."""
    feature = condition.feature
    low = condition.low
    high = condition.high
    column = model.schema.inputs[feature] if feature < len(model.schema.inputs) else None
    if condition.is_missing_only:
        return "is unknown"
    if column and column.levels is not None and condition.levels is not None:
        inside = [str(column.levels[code]) for code in sorted(condition.levels)]
        outside = [str(label) for code, label in enumerate(column.levels) if code not in condition.levels]
        if not outside:
            text = "is known"
        elif len(inside) == 1:
            text = f"= {inside[0]}"
        elif len(outside) == 1:
            text = f"≠ {outside[0]}"
        elif len(inside) <= len(outside):
            text = f"in {{{', '.join(inside)}}}"
        else:
            text = f"not in {{{', '.join(outside)}}}"
    elif low is None:
        text = "is known" if high == math.inf else f"≤ {threshold_text(model, feature, high)}"
    elif high == math.inf:
        text = f"> {threshold_text(model, feature, low)}"
    else:
        text = f"in ({threshold_text(model, feature, low)}, {threshold_text(model, feature, high)}]"
    return f"{text} or missing" if condition.missing and column and column.optional else text


def describe(model: ScoreTrees, condition: Condition) -> str:
    return f"{feature_name(model, condition.feature)} {answer_text(model, condition)}"
