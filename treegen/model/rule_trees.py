"""Packing rules into the score trees that stand for them, by first-fit into tries (prefix trees)."""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from treegen.data.table import Schema
from treegen.model.conditions import Condition
from treegen.model.rules import Rule
from treegen.model.tree import Tree, TreeBuilder

PLACINGS = 400_000  # (rule, tree) pairs that packing may try, beyond FEWEST_TRIES a rule
FEWEST_TRIES = 8


def rule_trees(schema: Schema, rules: Sequence[Rule]) -> tuple[Tree, ...]:
    """Return score trees that add up to what the rules do.

    A rule joins a tree if its conditions settle every test on the way to an empty leaf. So the rules
    of one tree are disjoint, and share the tests that they have in common.
    """
    sides = functools.cache(lambda condition: _sides(schema, condition))
    uses = Counter(condition.feature for rule in rules for condition in rule.conditions)
    needs = []
    for rule in rules:  # the commonest features go first, where other rules can settle them
        conditions = sorted(rule.conditions, key=lambda c: (-uses[c.feature], c.feature))
        needs.append([side for condition in conditions for side in sides(condition)])
    tries = max(FEWEST_TRIES, PLACINGS // max(1, len(rules)))
    roots: list[_Node] = []
    by_feature: dict[int, list[_Node]] = {}
    for rule, wanted in sorted(zip(rules, needs), key=lambda pair: [test.feature for test, _ in pair[1]]):
        known: dict[int, list[_Side]] = {}
        for side in wanted:
            known.setdefault(side[0].feature, []).append(side)
        share = math.ceil(tries / max(1, len(known)))
        hosts = (root for feature in known for root in by_feature.get(feature, ())[-share:])
        places = filter(None, (_place(root, known) for root in hosts))
        node, passed = max(places, key=lambda place: len(place[1]), default=(None, set()))
        if node is None:
            roots.append(node := _Node())
            if wanted:
                by_feature.setdefault(wanted[0][0].feature, []).append(node)
        for test, left in wanted:
            if test not in passed:
                node.test = test
                node.children = (_Node(), _Node())
                node = node.children[not left]
        node.rule = rule
    return tuple(_tree(root, len(rules[0].scores)) for root in roots)


class _Test(NamedTuple):
    feature: int
    threshold: float
    levels: frozenset[int] | None
    missing_left: bool


_Side = tuple[_Test, bool]  # a test, and whether a row must go left


@dataclass(eq=False, slots=True)
class _Node:
    test: _Test | None = None
    children: tuple[_Node, ...] = ()
    rule: Rule | None = None


def _sides(schema: Schema, condition: Condition) -> list[_Side]:
    """Return the tests that make up a condition. A condition and its opposite get the same test."""
    feature = condition.feature
    missing = condition.missing
    if condition.levels is not None:
        others = frozenset(range(len(schema.inputs[feature].levels or ()))) - condition.levels
        left = (len(condition.levels), sorted(condition.levels)) < (len(others), sorted(others))
        return [(_Test(feature, 0, condition.levels if left else others, missing == left), left)]
    sides = [] if condition.low is None else [(_Test(feature, condition.low, None, not missing), False)]
    if condition.low is None or condition.high < math.inf:
        sides.append((_Test(feature, condition.high, None, missing), True))
    return sides


def _place(node: _Node, known: dict[int, list[_Side]]) -> tuple[_Node, set[_Test]] | None:
    """Return any empty leaf that all of a rule's rows reach, and the rule's own tests on the way."""
    passed = set()
    while (test := node.test) is not None:
        if test.feature not in known or (left := _way(test, known[test.feature])) is None:
            return None
        if (test, left) in known[test.feature] and (test, not left) not in known[test.feature]:
            passed.add(test)
        node = node.children[not left]
    return None if node.rule else (node, passed)


def _way(test: _Test, sides: list[_Side]) -> bool | None:
    """Whether rows that take `sides` of the same feature all go left, or all right; None if they part."""
    for own, left in sides:
        if own.levels is None or test.levels is None:
            is_tighter = own.threshold <= test.threshold if left else own.threshold >= test.threshold
            way = left if is_tighter else None
        elif left and own.levels <= test.levels:
            way = True
        elif left:
            way = False if own.levels.isdisjoint(test.levels) else None
        else:
            way = False if test.levels <= own.levels else None
        if way is not None and (own.missing_left != left or test.missing_left == way):
            return way
    return None


def _tree(root: _Node, outputs: int) -> Tree:
    nodes = [root]
    for node in nodes:
        nodes += node.children
    # Only the rules' own rows are known, so an empty leaf is taken to be as busy as its sibling.
    rows = {node: float(node.rule.support) for node in nodes if node.rule}
    for node in reversed(nodes):
        if node.children:
            busiest = max(rows.get(child, 0) for child in node.children)
            rows[node] = sum(rows.setdefault(child, busiest) for child in node.children)
    tree = TreeBuilder()
    nothing = (0,) * outputs
    index = {node: tree.add(node.rule.scores if node.rule else nothing, rows[node]) for node in nodes}
    for node in nodes:
        if node.test:
            feature, threshold, levels, missing_left = node.test
            left, right = (index[child] for child in node.children)
            tree.split(
                index[node],
                feature,
                left,
                right,
                threshold=threshold,
                levels=levels,
                missing_left=missing_left,
            )
    return tree.build()
