"""Plain votes counted in registers."""

from __future__ import annotations

from treegen.codegen.backends.avr.registers import Pool, Z
from treegen.codegen.backends.avr.tally.base import Tally
from treegen.codegen.ir.program import Gain
from treegen.codegen.packing.layout import Layout

NIBBLE_TREES = 31
BYTE_TREES = 255
# With more, totals on the stack are smaller (in a table alone) or faster (beside branch code).
CLASSES_BESIDE_WALKER = {False: 2, True: 7}


class RegisterVotes(Tally):
    """Each class counts down from the votes that make a majority, so that a flag tells of a win."""

    @staticmethod
    def suits(layout: Layout, pool: Pool, spare: int) -> bool:
        """Whether the votes are plain, and their counters leave `spare` registers in the pool."""
        program = layout.program
        leaves = layout.leaves
        if program.result != "highest" or leaves.vectors or any(program.start) or leaves.in_tag:
            return False
        if (
            leaves.constant("amount") != 1
            or "output" not in leaves.in_leaf
            or len(program.trees) > BYTE_TREES
        ):
            return False
        if layout.packed and len(program.start) > CLASSES_BESIDE_WALKER[bool(layout.hot)]:
            return False
        return _use_nibbles(layout, pool) or len(program.start) <= len(pool.left) - spare

    def take_registers(self, pool: Pool) -> None:
        classes = len(self.program.start)
        trees = len(self.program.trees)
        self.nibbles = _use_nibbles(self.layout, pool)
        self.counters = [pool.take(1)[0] for _ in range((classes + 1) // 2 if self.nibbles else classes)]
        self.needed = [(trees + 1) // 2] + [trees // 2 + 1] * (classes - 1)  # the first class wins a tie
        self.parts["output"] = self.answer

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
        code = self.code
        output = gain[0][0]
        if self.calls_trees:
            return code.go("rjmp", f"vote{output}")
        if self.nibbles:
            code(f"subi {self.counters[output // 2]}, {16 if output % 2 else 1}")
            not_yet = "brsh" if output % 2 else "brhc"
        else:
            code(f"dec {self.counters[output]}")
            not_yet = "brpl"
        code.go(not_yet if tree + 1 >= self.needed[output] else "rjmp", f"next{tree}")
        self.give(output)

    def after_call(self, tree: int) -> None:
        if self.calls_trees and tree + 1 >= self.needed[0]:
            self.code.go("brmi", "done")

    def count(self) -> None:
        if not self.calls_trees:
            return
        code = self.code
        classes = len(self.counters)
        for odd in range(1, classes, 2):  # one compare tells two classes apart
            code(f"cpi r24, {odd}")
            code.go("brlo", f"counted{odd - 1}")
            code.go("breq" if odd + 1 < classes else "rjmp", f"counted{odd}")
        code.go("rjmp", f"counted{classes - 1}")
        for output in reversed(range(classes)):
            code.label(f"vote{output}")
            code.set(self.answer, output)
            code.label(f"counted{output}")
            code(f"dec {self.counters[output]}", "ret")

    def finish(self) -> None:
        """No class has a majority: the lowest counter wins."""
        code = self.code
        (best, count) = Z
        if len(self.needed) == 2:  # one of two always has
            return
        for output, needed in enumerate(self.needed):
            to = count if output else best
            code(f"mov {to}, {self.counters[output // 2 if self.nibbles else output]}")
            if self.nibbles:
                if output % 2:
                    code(f"swap {to}")
                code(f"andi {to}, 15")
            code.add_constant([to], self.needed[-1] - needed)
            behind = code.new_label()
            if output:
                code(f"cp {count}, {best}")
                code.go("brsh", behind)
                code(f"mov {best}, {count}")
            code.set(self.answer, output)
            code.label(behind)


def _use_nibbles(layout: Layout, pool: Pool) -> bool:
    room = 2 * sum(register.takes_constants for register in pool.left)
    return (
        not layout.packed and len(layout.program.trees) <= NIBBLE_TREES and len(layout.program.start) <= room
    )
