"""Adding up the leaves. The base class serves a lone tree, whose leaf is the answer."""

from __future__ import annotations

from treegen.codegen.avr.arithmetic import Arithmetic
from treegen.codegen.avr.registers import Pool, Registers, named
from treegen.codegen.leaves import Leaves
from treegen.codegen.program import Gain, bytes_for


def part_sizes(leaves: Leaves) -> dict[str, int]:
    """Bytes for each part of a leaf that varies."""
    return {part: bytes_for(max(leaves.ranges[part])) for part in leaves.in_leaf + leaves.in_tag}


class Tally:
    """The code of each tree ends at the labels `addN` and then `nextN`, and the function at `done`."""

    stack = 0  # bytes
    needs_z = False

    def __init__(self, code: Arithmetic, leaves: Leaves, pool: Pool, value: Registers, fast: bool) -> None:
        self.code, self.leaves, self.program, self.value, self.fast = (
            code,
            leaves,
            leaves.program,
            value,
            fast,
        )
        self.answer = named(24, 25)[: 1 + (len(self.program.start) > 256)]
        self.tables: dict[str, bytes] = {}
        self.parts: dict[str, Registers] = {}  # where `add` finds the leaf
        self.take_registers(pool)

    def take_registers(self, pool: Pool) -> None:
        self.parts["output"] = self.answer

    def take_parts(self, pool: Pool) -> None:
        sizes = part_sizes(self.leaves)
        spare = [*self.value, *pool.take(max(0, sum(sizes.values()) - len(self.value)))]
        for part, size in sizes.items():
            self.parts[part], spare = spare[:size], spare[size:]

    def begin(self) -> None:
        pass

    def leaf(self, tree: int, gain: Gain) -> None:
        """A leaf in branch code."""
        self.give(gain[0][0])

    def add(self, tree: int) -> None:
        """Count the leaf that is in `parts`."""
        self.code.go("rjmp", "done")

    def after(self, tree: int) -> None:
        """Runs after each tree that starts as code."""

    def finish(self) -> None:
        """Leave the answer where the caller expects it."""

    def emit_routines(self) -> None:
        pass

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
        self.code.go("rjmp", f"next{tree}")

    def add(self, tree: int) -> None:
        self.code.add(self.total, self.parts["amount"])

    def after(self, tree: int) -> None:
        most = self.leaves.most
        so_far, to_come = sum(most[: tree + 1]), sum(most[tree + 1 :])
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
