"""The most cycles that a function can take: its longest path, with each loop at its bound."""

from __future__ import annotations

import math

from treegen.codegen.backends.avr.assembler import OPPOSITE, SKIPS, Assembler, Op

# From the AVR instruction set manual; the rest take one.
CYCLES = {"lpm": 3, "elpm": 3, "rcall": 3, "ret": 4} | dict.fromkeys(
    ("adiw", "sbiw", "mul", "muls", "mulsu", "ld", "ldd", "st", "std", "push", "pop", "rjmp"), 2
)


class Timing:
    def __init__(self, code: Assembler, address_bytes: int) -> None:
        self.code = code
        self.wide_return = address_bytes - 2  # a third address byte adds a cycle to calls and returns
        self._known: dict[str | None, dict[int, float]] = {}

    def worst(self) -> int:
        return int(self._longest(0, None))

    def one_round(self, loop: str) -> int:
        """The most cycles from a loop's label to the jump that starts its next round."""
        return int(max(0, self._longest(self.code.labels[loop], loop)))

    def _longest(self, start: int, loop: str | None) -> float:
        """Return the most cycles from `start` to a return or, given a loop, to its next round."""
        known = self._known.setdefault(loop, {})
        todo = [start]
        while todo:
            if (at := todo[-1]) in known:
                todo.pop()
                continue
            ways = self._ways(at, loop)
            if waiting := [there for _, there in ways if there is not None and there not in known]:
                todo += waiting
            else:
                lengths = (cycles + (0 if there is None else known[there]) for cycles, there in ways)
                known[at] = max(lengths, default=-math.inf)
        return known[start]

    def _ways(self, at: int, loop: str | None) -> list[tuple[float, int | None]]:
        """Each way on from an op, as its cycles and the next op; None where the path ends."""
        op = self.code.ops[at]
        labels = self.code.labels
        cycles = CYCLES.get(op.name, 1) + (op.words - 1) + self.wide_return * (op.name in ("rcall", "ret"))
        taken = cycles + (op.name in OPPOSITE)
        if op.closes_loop and op.target == loop:
            return [(taken, None)]
        if op.name == "ret":
            return [] if loop else [(cycles, None)]
        if op.name in SKIPS:
            return [(1, at + 1), (1 + self.code.ops[at + 1].words, at + 2)]
        extra = self._rounds(op, loop)
        if op.name == "rcall" and op.target:
            return [(cycles + extra + self._longest(labels[op.target], None), at + 1)]
        ways: list[tuple[float, int | None]] = [] if op.name == "rjmp" else [(cycles + extra, at + 1)]
        if op.target and not op.closes_loop:
            ways.append((taken + extra, labels[op.target]))
        return ways

    def _rounds(self, op: Op, loop: str | None) -> float:
        if not op.rounds or not op.rounds[1] or op.rounds[0] == loop:
            return 0
        label, times = op.rounds
        return times * self.one_round(label)
