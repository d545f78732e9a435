"""The C statements that add up the leaves and give the answer.

A tally gives statements for a leaf that is known when the code is written, and for one that comes out of
a table or a function. The second kind arrives in the variable `leaf`, packed as `Leaves.record` says.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from treegen.codegen.backends.c import c_text
from treegen.codegen.ir.program import Gain
from treegen.codegen.packing.layout import Layout

Parts = Mapping[str, str]  # an expression for each part of a leaf: output, amount or vector


def has_plain_votes(layout: Layout) -> bool:
    """Whether each tree gives one vote, and the class with the most is the answer."""
    leaves = layout.leaves
    if layout.program.result != "highest" or leaves.vectors or any(layout.program.start) or leaves.in_tag:
        return False
    return leaves.constant("amount") == 1


class Tally:
    """The base class serves a lone tree, whose leaf is the answer."""

    kind = "lone"  # as the table of prices calls it
    leaves_return = True  # a known leaf ends the function
    counts_later = False  # a known leaf only sets `leaf`, and is counted at the end of its tree
    registers: Sequence[str] = ()  # the variables that change from tree to tree

    def __init__(self, layout: Layout, name: str, classes: Sequence[str]) -> None:
        self.layout = layout
        self.leaves = layout.leaves
        self.program = layout.program
        self.name = name
        self.classes = classes

    def begin(self) -> list[str]:
        return []

    def known_leaf(self, tree: int, gain: Gain) -> list[str]:
        return [f"return {self.classes[gain[0][0]]};"]

    def count(self, parts: Parts, tree: int) -> list[str]:
        return [self._answer(parts["output"])]

    def after_tree(self, tree: int) -> list[str]:
        """Statements that stop early if the answer is settled. In a loop, `tree` is the last."""
        return []

    def finish(self) -> list[str]:
        return []

    def _answer(self, number: str) -> str:
        return f"return ({self.name}_answer_t){c_text.grouped(number)};"


class WrittenScores(Tally):
    """The scores of a small lone tree, set by name."""

    def begin(self) -> list[str]:
        return [
            f"scores[{at}] = {c_text.integer(start)};" for at, start in zip(self.classes, self.program.start)
        ]

    def known_leaf(self, tree: int, gain: Gain) -> list[str]:
        start = self.program.start
        totals = {self.classes[output]: c_text.integer(start[output] + amount) for output, amount in gain}
        return [*(f"scores[{name}] = {total};" for name, total in totals.items()), "return;"]


class OneTotal(Tally):
    """A regressor's total, or the lead of one class over the other."""

    kind = "total"
    leaves_return = False
    registers = ("total",)

    def begin(self) -> list[str]:
        return ["uint32_t total = 0;"]

    def known_leaf(self, tree: int, gain: Gain) -> list[str]:
        return [f"total += {c_text.integer(amount)};" for _, amount in gain]

    def count(self, parts: Parts, tree: int) -> list[str]:
        return [f"total += {parts['amount']};"]

    def after_tree(self, tree: int) -> list[str]:
        needed = -self.program.start[0]  # for the second class to win
        so_far = sum(self.leaves.most[: tree + 1])
        to_come = sum(self.leaves.most[tree + 1 :])
        lines = []
        if self.program.result == "sign" and 0 < to_come < so_far:
            if needed <= so_far:
                lines.append(f"if (total >= {c_text.integer(needed)}) return 1;")
            if needed > to_come:
                lines.append(f"if (total < {c_text.integer(needed - to_come)}) return 0;")
        return lines

    def finish(self) -> list[str]:
        start = self.program.start[0]
        if self.program.result == "sign":
            return [f"return total >= {c_text.integer(-start)};"]
        return [f"return (int32_t){c_text.grouped(c_text.plus('total', start))};"]
