"""One layout as one AVR function."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from treegen.boards import Board
from treegen.codegen.backends.avr import floats
from treegen.codegen.backends.avr.arithmetic import Arithmetic
from treegen.codegen.backends.avr.branch.conditions import REACH, Conditions, State, columns_read, sum_width
from treegen.codegen.backends.avr.branch.order import Branches
from treegen.codegen.backends.avr.registers import Pool, X, Y, Z, named, value_registers
from treegen.codegen.backends.avr.table.walker import Walker, most_registers
from treegen.codegen.backends.avr.tally.base import OneTotal, Tally, part_sizes
from treegen.codegen.backends.avr.tally.totals import MemoryTotals
from treegen.codegen.backends.avr.tally.votes import RegisterVotes
from treegen.codegen.backends.avr.timing import Timing
from treegen.codegen.ir.program import Node
from treegen.codegen.packing.layout import Layout
from treegen.codegen.packing.records import bytes_for

CALL_BYTES = 12  # what a caller spends on passing the row and calling
CALL_CYCLES = 8
CALL_DEPTH = 3  # the function, the walker, and a routine that it calls


class Function:
    def __init__(self, layout: Layout, board: Board) -> None:
        self.layout = layout
        self.program = layout.program
        self.has_jmp = board.has_jmp
        self.address_bytes = board.address_bytes
        self.code = Arithmetic(far=board.reads_far)
        self.hot_nodes = [node for node in self.program.splits if node in layout.hot]
        self._share_out_registers()
        self._emit()
        data = layout.table_bytes + sum(map(len, self.tally.tables.values()))
        self.flash = self.code.finish(self.has_jmp) + data + data % 2 + CALL_BYTES
        waiting = len(self.walker.cursor.address) if self.walker else 0
        self.stack = len(self.pool.pushed) + self.tally.stack + CALL_DEPTH * self.address_bytes + waiting

    @functools.cached_property
    def tables(self) -> dict[str, bytes]:
        return self.layout.tables() | self.tally.tables

    @functools.cached_property
    def cycles(self) -> int:
        """The most cycles that one call takes."""
        return Timing(self.code, self.address_bytes).worst() + CALL_CYCLES

    def _share_out_registers(self) -> None:
        """Registers go to whoever asks first, so the parts that use them most are asked in that order."""
        code = self.code
        layout = self.layout
        program = self.program
        packed = self.layout.packed
        tests = {node.test for node in self.hot_nodes if node.test}
        sums = {terms for test in tests if (terms := program.terms(test.feature))}
        sum_bytes = max((sum_width(program, terms) for terms in sums), default=0)
        columns = (column for test in tests for column in columns_read(program, test))
        wide = (max(columns, default=0) + 1) * program.input_type.size > REACH
        value = value_registers(max(sum_bytes, *self._value_sizes()))

        tests_use_x = packed or sums or program.input_type.is_float or any(test.levels for test in tests)
        self.pool = pool = Pool([*value, *X] if tests_use_x else value)
        sum_total = pool.take(0 if packed else sum_bytes)
        kind = {"leaf": Tally, "sign": OneTotal, "total": OneTotal}.get(program.result, MemoryTotals)
        if RegisterVotes.suits(layout, pool, spare=most_registers(packed) if packed else 2 * wide):
            kind = RegisterVotes
        elif kind is not Tally:
            pool.claim(X)

        # Branch code reads the row through Y if Z has other work, unless it must move its pointer about.
        by_y = bool(tests and not wide and (packed or layout.leaves.vectors))
        self.row = pool.claim(Y) if by_y else []  # where the row's address stays
        self.tally = kind(code, layout, pool, value)
        if not by_y and (packed or self.tally.needs_z or (wide and len(program.trees) > 1)):
            self.row = pool.take(2)
        self.walker = Walker(code, packed, self.tally, pool, value, self.row) if packed else None
        if self.walker:
            idle = [*self.walker.cursor.window, *self.walker.lookup.base, *self.walker.lookup.term]
            sum_total = [*idle, *pool.take(max(0, sum_bytes - len(idle)))]
        self.conditions = Conditions(code, program, Y if by_y else Z, value, sum_total)
        self.conditions.keep_hottest(self.hot_nodes, pool)

    def _value_sizes(self) -> Iterator[int]:
        """The sizes of the numbers that pass through the value registers."""
        program = self.program
        leaves = self.layout.leaves
        packed = self.layout.packed
        yield 4 if program.result == "total" else program.input_type.size
        yield bytes_for(len(program.start) - 1)
        if program.result in ("highest", "scores"):
            yield bytes_for(4 * len(program.start))
        if leaves.vectors:
            yield 1 + bytes_for(2 * len(program.start))
        if packed:
            yield packed.grids.width
            if not packed.grids.direct:
                yield bytes_for(packed.grids.numbers[-2])
            yield min(2, sum(part_sizes(leaves).values()))

    def _emit(self) -> None:
        code = self.code
        tally = self.tally
        walker = self.walker
        trees = self.program.trees
        code_trees = trees[: self.layout.code_trees]
        routines = []
        self._emit_opening()
        for tree, root in enumerate(code_trees):
            self._prepare_tree(tree, root)
            if tally.calls_trees:
                code.go("rcall", f"tree{tree}")
                routines.append(self.conditions.state)
            else:
                self._emit_tree(tree, root)
                code.label(f"next{tree}")
            tally.after_call(tree)
            if tally.tag_comes_late:
                tally.set_tag(tree)
            tally.after_tag(tree)
        if walker and len(code_trees) < len(trees):
            walker.emit_loop(trees[len(code_trees) :])
        tally.finish()
        code.label("done")
        code(*(f"pop {register}" for register in reversed(self.pool.pushed)), "ret")
        for tree, self.conditions.state in enumerate(routines):
            if tree == len(routines) // 2:  # in the middle, short jumps reach them from furthest
                self._emit_routines()
            code.label(f"tree{tree}")
            self._emit_tree(tree, trees[tree])
        if not routines:
            self._emit_routines()

    def _emit_opening(self) -> None:
        code = self.code
        tally = self.tally
        row = named(24, 25)
        code(*(f"push {register}" for register in self.pool.pushed))
        takes_array = isinstance(tally, MemoryTotals) and not tally.on_stack
        if takes_array or {*self.row} & {*row} or (self.hot_nodes and self.conditions.pointer == Z):
            code.move(Z, row)
            row = Z
        if isinstance(tally, MemoryTotals) and takes_array:
            code.move(X, named(22, 23))
            code.move(tally.frame, X)
        code.move(self.row, row)
        self.conditions.load_kept()
        tally.begin()

    def _prepare_tree(self, tree: int, root: Node) -> None:
        conditions = self.conditions
        walker = self.walker
        if conditions.pointer == Z and self.row and root in self.layout.hot and (tree or self.tally.needs_z):
            self.code.move(Z, self.row)
            conditions.state = State()
        if walker and (conditions.pointer != Z or walker.cursor.address != Z):
            walker.prepare(tree, self.layout.exits[tree])
        self.tally.before_call(tree)

    def _emit_tree(self, tree: int, root: Node) -> None:
        def emit_exit(node: Node) -> None:
            if self.walker and node.test:
                self.walker.emit_entry(tree, node)
            else:
                self.tally.leaf(tree, node.gain)

        before = self.conditions.state
        Branches(self.conditions, self.layout.hot, emit_exit).emit(root)
        self.conditions.state = before

    def _emit_routines(self) -> None:
        if self.walker:
            self.walker.emit_routines()
        self.code.label("count")
        self.tally.count()
        floats.emit_routines(self.code, self.conditions.pointer)
