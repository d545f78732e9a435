"""Plain votes counted in registers, for a forest that is all branch code."""

from __future__ import annotations

from treegen.codegen.avr.registers import Pool, Z
from treegen.codegen.avr.tallies import Tally
from treegen.codegen.leaves import Leaves
from treegen.codegen.program import Gain

NIBBLE_TREES = 31
BYTE_TREES = 255


class RegisterVotes(Tally):
    """Each class counts down from the votes that make a majority, so the borrow flag tells of a win."""

    @staticmethod
    def suits(leaves: Leaves, pool: Pool, spare: int) -> bool:
        """Whether the votes are plain, and their counters leave `spare` registers in the pool."""
        program = leaves.program
        if (
            program.result != "highest"
            or leaves.vectors
            or any(program.start)
            or leaves.constant("amount") != 1
        ):
            return False
        classes, trees = len(program.start), len(program.trees)
        return _use_nibbles(classes, trees, pool) or (
            trees <= BYTE_TREES and classes <= len(pool.left) - spare
        )

    def take_registers(self, pool: Pool) -> None:
        classes, trees = len(self.program.start), len(self.program.trees)
        self.nibbles = _use_nibbles(classes, trees, pool)
        self.counters = [pool.take(1)[0] for _ in range((classes + 1) // 2 if self.nibbles else classes)]
        self.needed = [(trees + 1) // 2] + [trees // 2 + 1] * (classes - 1)  # the first class wins a tie

    def begin(self) -> None:
        spare = [needed - 1 for needed in self.needed]
        if self.nibbles:
            spare = [low + 16 * high for low, high in zip(spare[::2], [*spare[1::2], 0])]
        for counter, value in zip(self.counters, spare):
            if counter.takes_constants:
                self.code.set([counter], value)
            else:  # the first two are never such registers
                self.code.move([counter], self.counters[1:2])

    def leaf(self, tree: int, gain: Gain) -> None:
        code, output = self.code, gain[0][0]
        if self.nibbles:
            code(f"subi {self.counters[output // 2]}, {16 if output % 2 else 1}")
            not_yet = "brsh" if output % 2 else "brhc"
        else:
            code(f"dec {self.counters[output]}")
            not_yet = "brpl"
        code.go(not_yet if tree + 1 >= self.needed[output] else "rjmp", f"next{tree}")
        self.give(output)

    def finish(self) -> None:
        """No class has a majority: the lowest counter wins."""
        code, (best, count) = self.code, Z
        for output, needed in enumerate(self.needed):
            to = count if output else best
            code(f"mov {to}, {self.counters[output // 2 if self.nibbles else output]}")
            if self.nibbles:
                code(*[f"swap {to}"] * (output % 2), f"andi {to}, 15")
            code.add_constant([to], self.needed[-1] - needed)
            behind = code.new_label()
            if output:
                code(f"cp {count}, {best}")
                code.go("brsh", behind)
                code(f"mov {best}, {count}")
            code.set(self.answer, output)
            code.label(behind)


def _use_nibbles(classes: int, trees: int, pool: Pool) -> bool:
    return trees <= NIBBLE_TREES and classes <= 2 * sum(register.takes_constants for register in pool.left)
