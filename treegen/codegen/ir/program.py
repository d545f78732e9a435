"""A model as the back ends see it: simplified trees of integer tests, and a way to tally their leaves."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from treegen.data.input_types import InputType
from treegen.data.table import Schema
from treegen.model.sums import TERM_LIMIT, Sum

Gain = tuple[tuple[int, int], ...]  # what a leaf adds: (output, amount > 0) pairs


def rank(value: float) -> int:
    """A float32's place among all float32s, as an int32. Both zeros rank as 0.0 does."""
    (bits,) = struct.unpack("<i", struct.pack("<f", value + 0.0))
    return bits if bits >= 0 else bits ^ 0x7FFFFFFF


def float_of_rank(number: int) -> float:
    (value,) = struct.unpack("<f", struct.pack("<i", number if number >= 0 else number ^ 0x7FFFFFFF))
    return value


def runs_of(levels: frozenset[int]) -> list[range]:
    """The levels as runs of neighbours."""
    starts, ends = (sorted(level for level in levels if level + step not in levels) for step in (-1, 1))
    return [range(first, last + 1) for first, last in zip(starts, ends)]


class Test(NamedTuple):
    """A test holds when the value (a float's rank) is at most `limit`, or is one of `levels`."""

    feature: int
    limit: int = 0
    missing: bool = False  # the outcome for the input type's missing value; False with levels
    levels: frozenset[int] | None = None


@dataclass(eq=False, slots=True)
class Node:
    shape: int  # the same for subtrees that are the same
    share: float  # how often a prediction is expected to come here
    gain: Gain = ()
    test: Test | None = None
    children: tuple[Node, ...] = ()  # where to go when the test holds, and when it does not
    splits: int = 0  # in this subtree
    depth: int = 0  # of this subtree

    def walk(self) -> Iterator[Node]:
        """The subtree, parents first."""
        todo = [self]
        while todo:
            node = todo.pop()
            yield node
            todo += reversed(node.children)


# What the function does with the totals: nothing, as its one leaf names the class; answer 1 when the
# one total is not negative; return the one total; answer the highest; or leave them all for the caller.
Result = Literal["leaf", "sign", "total", "highest", "scores"]


@dataclass(frozen=True)
class Program:
    input_type: InputType
    schema: Schema
    sums: tuple[Sum, ...]
    trees: tuple[Node, ...]  # no tree is just a leaf, unless the result is "leaf"
    result: Result
    start: tuple[int, ...]  # the totals before any tree
    vote_units: int = 0  # with soft votes: what a whole vote adds
    counts: Mapping[Gain, Gain] | None = None  # and, by leaf, the counts of rows that give its shares

    @cached_property
    def inputs(self) -> int:
        return len(self.schema.inputs)

    @cached_property
    def splits(self) -> list[Node]:
        return [node for tree in self.trees for node in tree.walk() if node.test]

    @cached_property
    def _places(self) -> dict[Node, int]:
        return {node: at for at, node in enumerate(self.splits)}

    def splits_under(self, root: Node) -> list[Node]:
        """The splits of a subtree, parents first. This is far quicker than walking it."""
        first = self._places.get(root, 0)
        return self.splits[first : first + root.splits]

    @cached_property
    def tests(self) -> set[Test]:
        return {node.test for node in self.splits if node.test}

    @cached_property
    def gains(self) -> list[set[Gain]]:
        """List for each tree what its leaves can add."""
        return [{node.gain for node in tree.walk() if not node.test} for tree in self.trees]

    def terms(self, feature: int) -> Sum:
        """The terms of a sum, or none for a plain input."""
        return self.sums[feature - self.inputs] if feature >= self.inputs else ()

    def is_plain(self, test: Test) -> bool:
        """Whether the test compares one numeric input with a limit."""
        return test.levels is None and test.feature < self.inputs

    def diverts_missing(self, test: Test) -> bool:
        """Whether comparing with the limit is not enough to send a missing value the right way."""
        if not self.is_plain(test):
            return False
        return self.input_type.is_float or test.missing != (self.input_type.missing <= test.limit)


def sum_range(terms: Sum, kind: InputType) -> tuple[int, int]:
    low = high = 0
    for _, sign, exponent in terms:
        ends = (
            (-TERM_LIMIT, TERM_LIMIT)
            if kind.is_float
            else (int(kind.low) << exponent, int(kind.high) << exponent)
        )
        low = low + min(sign * end for end in ends)
        high = high + max(sign * end for end in ends)
    return low, high
