"""One layout as one AVR function."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

from treegen.boards import Board
from treegen.codegen.avr import floats
from treegen.codegen.avr.arithmetic import Arithmetic
from treegen.codegen.avr.branches import Branches
from treegen.codegen.avr.conditions import REACH, Conditions, columns_read, sum_width
from treegen.codegen.avr.registers import Pool, Registers, X, Z, named, value_registers
from treegen.codegen.avr.tallies import OneTotal, Tally, part_sizes
from treegen.codegen.avr.timing import Timing
from treegen.codegen.avr.totals import MemoryTotals
from treegen.codegen.avr.votes import RegisterVotes
from treegen.codegen.avr.walker import Walker
from treegen.codegen.layout import Layout
from treegen.codegen.program import Node, bytes_for

CALL_BYTES = 12  # what a caller spends on passing the row and calling
CALL_CYCLES = 8
LABEL = ".L{}_%="  # the compiler makes %= unique, should it copy the function
CALL_DEPTH = 3  # the function, the walker, and a routine that it calls


class Function:
    def __init__(self, layout: Layout, board: Board) -> None:
        self.layout, self.program = layout, layout.program
        chip_flash = board.flash or 0
        self.has_jmp, self.address_bytes = chip_flash > 8192, 2 + (chip_flash > 2**17)
        self.code = Arithmetic(far=chip_flash > 2**16)
        self.hot_nodes = [node for node in self.program.splits if node in layout.hot]
        self._share_out_registers()
        self._emit()
        self.tables = layout.tables() | self.tally.tables
        data = sum(map(len, self.tables.values()))
        self.flash = self.code.finish(self.has_jmp) + data + data % 2 + CALL_BYTES
        waiting = len(self.walker.cursor.position) if self.walker else 0
        self.stack = len(self.pool.pushed) + self.tally.stack + CALL_DEPTH * self.address_bytes + waiting

    @functools.cached_property
    def cycles(self) -> int:
        """The worst case."""
        return Timing(self.code, self.address_bytes).worst() + CALL_CYCLES

    def lines(self) -> Iterator[str]:
        for line in self.code.lines(LABEL):
            yield re.sub(r"@(\w+)", LABEL.format(r"\1"), line)

    def _share_out_registers(self) -> None:
        """First come, first served, so the busiest users ask first."""
        code, layout, program, leaves = self.code, self.layout, self.program, self.layout.leaves
        tests = {node.test for node in self.hot_nodes if node.test}
        sum_bytes = max(
            (sum_width(program, terms) for t in tests if (terms := program.terms(t.feature))), default=0
        )
        value = value_registers(max(sum_bytes, *self._value_sizes()))
        plain = not (layout.packed or sum_bytes or any(test.levels is not None for test in tests))
        wide = any((max(columns_read(program, test)) + 1) * program.input_type.size > REACH for test in tests)

        self.pool = Pool([*value] if plain else [*value, *X])
        sum_total = self.pool.take(sum_bytes) if not layout.packed else []
        kind = {"leaf": Tally, "sign": OneTotal, "total": OneTotal}.get(program.result, MemoryTotals)
        if not layout.packed and RegisterVotes.suits(leaves, self.pool, spare=2 * wide):
            kind = RegisterVotes
        elif plain and kind is not Tally:
            self.pool = Pool([*value, *X])
        self.tally = kind(code, leaves, self.pool, value, bool(layout.hot))
        self.walker = Walker(code, layout.packed, self.tally, self.pool, value) if layout.packed else None
        self.row: Registers = []  # a copy of the row's address, where Z does not keep it
        if self.walker:
            self.row = self.walker.row
            idle = [*self.walker.cursor.window, *self.walker.lookup.base, *self.walker.lookup.term]
            sum_total = [*idle, *self.pool.take(max(0, sum_bytes - len(idle)))]
        elif self.tally.needs_z or (wide and len(program.trees) > 1):
            self.row = self.pool.take(2)
        self.conditions = Conditions(code, program, value, sum_total)
        self.conditions.keep_hottest(self.hot_nodes, self.pool)

    def _value_sizes(self) -> Iterator[int]:
        """The sizes of the numbers that pass through the value registers."""
        program, leaves, packed = self.program, self.layout.leaves, self.layout.packed
        yield 4 if program.result == "total" else program.input_type.size
        yield bytes_for(len(program.start) - 1)
        if program.result in ("highest", "scores"):
            yield bytes_for(4 * len(program.start))
        if leaves.vectors:
            yield 1 + bytes_for(2 * len(program.start))
        if packed:
            yield from (packed.grids.width, bytes_for(len(packed.grids.grids)))
            yield min(2, sum(part_sizes(leaves).values()))

    def _emit(self) -> None:
        code, tally, walker, trees = self.code, self.tally, self.walker, self.program.trees
        code(*(f"push {register}" for register in self.pool.pushed))
        row = Z
        code.move(row, named(24, 25))
        if isinstance(tally, MemoryTotals) and not tally.on_stack:
            code.move(X, named(22, 23))
            code.move(tally.frame, X)
        code.move(self.row, row)
        self.conditions.load_kept()
        tally.begin()
        for tree, root in enumerate(trees[: self.layout.code_trees]):
            if self.row and root in self.layout.hot and (tree or tally.needs_z):
                code.move(Z, self.row)
                self.conditions.state = self.conditions.state._replace(offset=0)
            self._emit_tree(tree, root)
        if walker and (packed_trees := trees[self.layout.code_trees :]):
            walker.emit_loop(packed_trees)
        tally.finish()
        code.label("done")
        code(*(f"pop {register}" for register in reversed(self.pool.pushed)), "ret")
        tally.emit_routines()
        if walker:
            walker.emit_routines()
        floats.emit_routines(code)

    def _emit_tree(self, tree: int, root: Node) -> None:
        code, tally, walker, before = self.code, self.tally, self.walker, self.conditions.state

        def emit_exit(node: Node) -> None:
            walker.emit_entry(node) if walker and node.test else tally.leaf(tree, node.gain)

        Branches(self.conditions, self.layout.hot, emit_exit).emit(root)
        self.conditions.state = before
        if walker:
            walker.emit_landings()
        code.label(f"add{tree}")
        for part, value in self.layout.leaves.tag(tree).items():
            code.set(tally.parts[part], value)
        tally.add(tree)
        code.label(f"next{tree}")
        tally.after(tree)
