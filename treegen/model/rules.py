"""Rules, and the score trees that stand for them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from treegen.data.table import Schema
from treegen.model.conditions import Condition
from treegen.model.tree import Tree, TreeBuilder


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    scores: tuple[int, ...]  # added to the class totals when every condition holds
    counts: tuple[int, ...]  # the training rows that it covers, by class

    @property
    def support(self) -> int:
        return sum(self.counts)


def rule_trees(schema: Schema, rules: Sequence[Rule]) -> tuple[Tree, ...]:
    """Score trees that add up to what the rules do."""
    return tuple(_chain(rule) for rule in rules)


def _chain(rule: Rule) -> Tree:
    tree, nothing = TreeBuilder(), [0] * len(rule.scores)
    node = tree.add(rule.scores, rule.support)
    for condition in rule.conditions:
        feature, missing = condition.feature, condition.missing
        if condition.low is not None:
            fail, hold = tree.add(nothing, rule.support), tree.add(rule.scores, rule.support)
            tree.split(node, feature, fail, hold, threshold=condition.low, missing_left=not missing)
            node = hold
        if condition.low is None or condition.high < math.inf:
            fail, hold = tree.add(nothing, rule.support), tree.add(rule.scores, rule.support)
            tree.split(
                node,
                feature,
                hold,
                fail,
                threshold=condition.high,
                levels=condition.levels,
                missing_left=missing,
            )
            node = hold
    return tree.build()
