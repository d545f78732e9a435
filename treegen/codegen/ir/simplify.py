"""Dropping the tests that cannot change a tree's answer."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from treegen.codegen.ir.program import Gain, Node, Test, rank, sum_range
from treegen.model.model import Model
from treegen.model.tree import LEAF, Tree

UNKNOWN = -1  # stands for a missing value or an unseen level, in a set of levels


class Span(NamedTuple):
    """The values that a numeric feature can still have."""

    low: int
    high: int
    missing: bool

    def __bool__(self) -> bool:
        return self.low <= self.high or self.missing


Domain = Span | frozenset[int]


class Simplifier:
    def __init__(self, model: Model) -> None:
        self.kind = kind = model.input_type
        self.inputs = len(model.schema.inputs)
        low, high = (rank(-math.inf), rank(math.inf)) if kind.is_float else (int(kind.low), int(kind.high))
        self.domains: list[Domain] = [
            frozenset(range(UNKNOWN, len(column.levels)))
            if column.levels is not None
            else Span(low + (low == kind.missing), high - (high == kind.missing), True)
            for column in model.schema.inputs
        ] + [Span(*sum_range(terms, kind), False) for terms in model.sums]
        self.can_be_missing = [kind.is_float or column.optional for column in model.schema.inputs]
        self.shapes: dict[object, int] = {}

    def simplify(self, tree: Tree, gains: Mapping[int, Gain]) -> Node:
        """Going down, skip tests that the path has decided. Coming up, join branches that agree."""
        features = tree.feature.tolist()
        left = tree.left.tolist()
        right = tree.right.tolist()
        thresholds = tree.threshold.tolist()
        missing = tree.missing_left.tolist()
        rows = tree.rows.tolist()
        todo: list[tuple[int, dict[int, Domain], float] | Test] = [(0, {}, 1.0)]
        done: list[Node] = []
        while todo:
            step = todo.pop()
            if isinstance(step, Test):
                done.append(self._join(step, done.pop(), done.pop()))
                continue
            node, path, share = step
            if (feature := features[node]) == LEAF:
                done.append(Node(self.shapes.setdefault(gains[node], len(self.shapes)), share, gains[node]))
                continue
            domain = path.get(feature, self.domains[feature])
            yes, no = left[node], right[node]
            inside: Domain
            outside: Domain
            if isinstance(domain, Span):
                test = self._limit_test(feature, thresholds[node], missing[node])
                inside = Span(domain.low, min(domain.high, test.limit), domain.missing and test.missing)
                outside = Span(
                    max(domain.low, test.limit + 1), domain.high, domain.missing and not test.missing
                )
            else:
                inside = domain & (tree.levels[node] | {UNKNOWN} if missing[node] else tree.levels[node])
                test = Test(feature, levels=inside)
                outside = domain - inside
            if not (inside and outside):
                todo.append((yes if inside else no, path, share))
                continue
            odds = (rows[yes] + 0.5) / (rows[yes] + rows[no] + 1)
            todo += [test, (yes, path | {feature: inside}, share * odds)]
            todo.append((no, path | {feature: outside}, share * (1 - odds)))
        return done[0]

    def _limit_test(self, feature: int, threshold: float, missing: bool) -> Test:
        if feature >= self.inputs:
            return Test(feature, int(max(-(2**30), min(threshold, 2**30))))
        if self.kind.is_float:
            return Test(feature, rank(threshold), missing)
        natural = self.kind.missing <= threshold  # in other columns the missing value is just a number
        return Test(feature, int(threshold), missing if self.can_be_missing[feature] else natural)

    def _join(self, test: Test, yes: Node, no: Node) -> Node:
        if yes.shape == no.shape:
            return _absorb(yes, no)
        for inner, outer, inner_is_yes in ((yes, no, True), (no, yes, False)):
            if inner.test and inner.test.feature == test.feature:
                for side, twin in enumerate(inner.children):
                    if twin.shape == outer.shape and (
                        both := self._both(test, inner_is_yes, inner.test, side)
                    ):
                        other = inner.children[1 - side]
                        twin = _absorb(twin, outer)
                        return self._split(both, *((other, twin) if side else (twin, other)))
        return self._split(test, yes, no)

    def _both(self, outer: Test, under_yes: bool, inner: Test, side: int) -> Test | None:
        """One test for two on a feature, when the inner's child on `side` equals the outer's other child."""
        if outer.levels is not None and inner.levels is not None:
            everything = self.domains[outer.feature]
            assert isinstance(everything, frozenset)
            reached = outer.levels if under_yes else everything - outer.levels
            levels = inner.levels & reached if side else inner.levels | (everything - reached)
            return Test(outer.feature, levels=levels)
        if under_yes and side:
            return Test(outer.feature, min(outer.limit, inner.limit), outer.missing and inner.missing)
        if not under_yes and not side:
            return Test(outer.feature, max(outer.limit, inner.limit), outer.missing or inner.missing)
        return None

    def _split(self, test: Test, yes: Node, no: Node) -> Node:
        """Turn the test into the form that the back ends expect."""
        domain = self.domains[test.feature]
        if isinstance(domain, frozenset):
            if test.levels and UNKNOWN in test.levels:
                test = Test(test.feature, levels=domain - test.levels)
                yes, no = no, yes
        elif not self.kind.is_float and not domain.low <= test.limit < domain.high:
            # All that is left to ask is whether the value is missing, and that is at one end of the type.
            at_bottom = self.kind.missing < domain.low
            if test.missing != at_bottom:
                yes, no = no, yes
            test = Test(test.feature, domain.low - 1 if at_bottom else domain.high, at_bottom)
        shape = self.shapes.setdefault((test, yes.shape, no.shape), len(self.shapes))
        size = 1 + yes.splits + no.splits
        depth = 1 + max(yes.depth, no.depth)
        return Node(shape, yes.share + no.share, (), test, (yes, no), size, depth)


def _absorb(kept: Node, twin: Node) -> Node:
    """One subtree takes the traffic of another of the same shape."""
    for node, other in zip(kept.walk(), twin.walk()):
        node.share += other.share
    return kept
