"""Adding up the leaves. The base class serves a lone tree, whose leaf is the answer."""

from __future__ import annotations

from treegen.codegen.backends.avr.arithmetic import Arithmetic
from treegen.codegen.backends.avr.registers import Pool, Registers, named
from treegen.codegen.ir.program import Gain
from treegen.codegen.packing.layout import Layout
from treegen.codegen.packing.leaves import Leaves
from treegen.codegen.packing.records import bytes_for


def part_sizes(leaves: Leaves) -> dict[str, int]:
    """Bytes for each part of a leaf that varies."""
    return {part: bytes_for(max(leaves.ranges[part])) for part in leaves.in_leaf + leaves.in_tag}


class Tally:
    """Where there is a walker, each tree is a routine that counts its leaf and returns.

    Otherwise the trees follow one another, each ending at the label `nextN`. The function ends at `done`.
    """

    stack = 0  # bytes
    needs_z = False
    calls_trees = False  # even without a walker

    def __init__(self, code: Arithmetic, layout: Layout, pool: Pool, value: Registers) -> None:
        self.code = code
        self.value = value
        self.layout = layout
        self.leaves = layout.leaves
        self.program = layout.program
        self.calls_trees |= bool(layout.packed)
        self.tag_comes_late = bool(layout.packed and self.leaves.in_tag)  # a walker leaves no room to hold it
        self.answer = named(24, 25)[: 1 + (len(self.program.start) > 256)]
        self.tables: dict[str, bytes] = {}
        self.parts: dict[str, Registers] = {}  # where `count` finds the leaf
        self.spare: Registers = []  # registers for parts that are idle while tests run
        self.take_registers(pool)

    def take_registers(self, pool: Pool) -> None:
        self.parts["output"] = self.answer

    def take_parts(self, pool: Pool) -> None:
        sizes = part_sizes(self.leaves)
        for part in () if self.tag_comes_late else self.leaves.in_tag:
            self.parts[part] = pool.take(sizes.pop(part))
        self.spare = pool.take(max(0, sum(sizes.values()) - len(self.value)))
        left = [*self.value, *self.spare]
        for part, size in sizes.items():
            self.parts[part] = left[:size]
            left = left[size:]

    def begin(self) -> None:
        pass

    def before_call(self, tree: int) -> None:
        pass

    def leaf(self, tree: int, gain: Gain) -> None:
        """Write the code for a leaf that branch code reaches."""
        self.code.set(self.answer, gain[0][0])
        self.end_tree(tree)

    def end_tree(self, tree: int) -> None:
        if self.calls_trees:
            self.code("ret")
        else:
            self.code.go("rjmp", f"next{tree}")

    def after_call(self, tree: int) -> None:
        pass

    def set_tag(self, tree: int) -> None:
        for part, value in self.leaves.tag(tree).items():
            self.code.set(self.parts[part], value)

    def after_tag(self, tree: int) -> None:
        pass

    def finish(self) -> None:
        """Leave the answer where the caller expects it."""

    def count(self) -> None:
        """The routine that counts the leaf in `parts`."""
        self.code("ret")

    def give(self, answer: int) -> None:
        self.code.set(self.answer, answer)
        self.code.go("rjmp", "done")


class OneTotal(Tally):
    """A regressor's total, or the lead of one class over the other, in registers."""

    def take_registers(self, pool: Pool) -> None:
        self.total = pool.take(bytes_for(self.leaves.peak))
        self.take_parts(pool)
        self.needed = -self.program.start[0]  # for the second class to win

    def begin(self) -> None:
        self.code.set(self.total, 0)

    def leaf(self, tree: int, gain: Gain) -> None:
        self.code.add_constant(self.total, dict(gain).get(0, 0))
        self.end_tree(tree)

    def count(self) -> None:
        self.code.add(self.total, self.parts.get("amount", ()))
        self.code("ret")

    def after_call(self, tree: int) -> None:
        most = self.leaves.most
        so_far = sum(most[: tree + 1])
        to_come = sum(most[tree + 1 :])
        if self.program.result != "sign" or not 0 < to_come < so_far:
            return
        if self.needed <= so_far:
            self.code.compare_constant(self.total, self.needed)
            self.code.go("brsh", "second")
        if self.needed > to_come:
            self.code.compare_constant(self.total, self.needed - to_come)
            self.code.go("brlo", "first")

    def finish(self) -> None:
        code = self.code
        if self.program.result == "total":
            code.move(self.value, self.total)
            code.add_constant(self.value, self.program.start[0])
            return
        code.compare_constant(self.total, self.needed)
        code.go("brsh", "second")
        code.label("first")
        self.give(0)
        code.label("second")
        self.give(1)
