"""Tests as straight-line code: load an input, compare it with a constant, and branch."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from treegen.codegen.backends.avr import floats
from treegen.codegen.backends.avr.arithmetic import Arithmetic
from treegen.codegen.backends.avr.registers import SAVED, Pool, Registers, Z
from treegen.codegen.ir.program import Node, Program, Test, runs_of, sum_range
from treegen.codegen.packing.records import bytes_for
from treegen.model.sums import Sum

REACH = 64  # of ldd
BUSY = 0.02  # a float test with this share of the visits spends bytes on a shortcut


class State(NamedTuple):
    """What the code on the way to a node has left behind."""

    offset: int = 0  # of the pointer from the start of the row
    loaded: int | None = None  # the input that is still in the value registers


def sum_width(program: Program, terms: Sum) -> int:
    low, high = sum_range(terms, program.input_type)
    return max(2, bytes_for(2 * max(high, -low)))


def columns_read(program: Program, test: Test) -> list[int]:
    return [term.column for term in program.terms(test.feature)] or [test.feature]


class Conditions:
    def __init__(
        self, code: Arithmetic, program: Program, pointer: Registers, value: Registers, total: Registers
    ) -> None:
        """`pointer` is Y or Z, and starts at the row. `total` is where sums are added up."""
        self.code = code
        self.program = program
        self.kind = program.input_type
        self.pointer = pointer
        self.value = value
        self.total = total
        self.kept: dict[int, Registers] = {}  # inputs that stay in registers
        self.state = State()
        self._ahead: Sequence[int] = ()

    def keep_hottest(self, hot: Iterable[Node], pool: Pool) -> None:
        """Give the busiest inputs registers. A float keeps only its top half, which settles most tests."""
        visits: dict[int, float] = defaultdict(float)
        for node in hot:
            if (test := node.test) and (not self.kind.is_float or self._tries_top_half(node)):
                for column in columns_read(self.program, test):
                    visits[column] += node.share
        size = 2 if self.kind.is_float else self.kind.size
        for column in sorted(visits, key=lambda column: -visits[column]):
            home = pool.peek(size)
            copy = 0 if size == 1 and home and home[0].takes_constants else (size + 1) // 2
            price = 2 * size + 4 * sum(register in SAVED for register in home)
            if len(home) < size or visits[column] * (2 * size - copy) <= price + 0.5:
                break
            self.kept[column] = pool.take(size)

    def load_kept(self) -> None:
        self._ahead = sorted(self.kept)
        for column in self._ahead:
            self._load(self.kept[column], column)

    def emit(self, node: Node, yes: str, no: str, ahead: Sequence[int]) -> None:
        """`ahead` lists the inputs that are likely to be read next, this test's first."""
        self._ahead = ahead
        test = node.test
        assert test
        if terms := self.program.terms(test.feature):
            self._below(self._sum(terms), test.limit + 1, "brlt", yes)
        elif test.levels is not None:
            self._among(test.feature, test.levels, yes)
        elif self.kind.is_float:
            self._float_below(test, yes, self._tries_top_half(node))
        else:
            signed = self.kind.low < 0
            edge = test.limit + 1
            diverted = self.program.diverts_missing(test)
            value = self._fetch(test.feature, to_change=diverted or self.kind.size > 1)
            if diverted:  # one step makes the missing value wrap round to the other end
                self.code.add_constant(value, step := -1 if signed else 1)
                edge += step
            self._below(value, edge, "brlt" if signed else "brlo", yes)
        self.code.go("rjmp", no)

    def _below(self, value: Registers, edge: int, branch: str, yes: str) -> None:
        while len(value) > 1 and edge % 256 == 0:
            value = value[1:]
            edge = edge // 256
        if len(value) == 1 or not all(register.takes_constants for register in value):
            self.code.compare_constant(value, edge)
        elif list(value) == [24, 25] and 0 < edge < 64:
            self.code(f"sbiw r24, {edge}")
        else:
            self.code.subtract_constant(value, edge)
        self.code.go(branch, yes)

    def _tries_top_half(self, node: Node) -> bool:
        test = node.test
        return bool(
            test and test.levels is None and test.feature < self.program.inputs and node.share >= BUSY
        )

    def _float_below(self, test: Test, yes: str, top_half_first: bool) -> None:
        """Compare the float's bits: as a signed number or, since negative floats run backward, unsigned."""
        code = self.code
        top = self.value[2:]
        edge, branch = (test.limit + 1, "brlt") if test.limit >= 0 else (test.limit ^ 0x7FFFFFFF, "brsh")
        offset = self._reach(test.feature)
        careful = code.new_label()
        decided = code.new_label()
        if top_half_first:
            if test.feature in self.kept:
                code.move(top, self.kept[test.feature])
            else:
                self._load(top, test.feature)
            code(f"cpi r25, {127 if test.missing else 255}")
            code.go("breq", careful)
            code.subtract_constant(top, edge >> 16)
            code.go("brne", decided)
        code.label(careful)
        code(f"ldi r26, {offset}")
        code.go("rcall", "load_nan_low" if test.missing else "load_nan_high")
        code.subtract_constant(self.value, edge)
        code.label(decided)
        code.go(branch, yes)

    def _among(self, column: int, levels: frozenset[int], yes: str) -> None:
        code = self.code
        runs = runs_of(levels)
        if self.kind.size == 1 and 2 * len(levels) <= 3 * len(runs):
            value = self._fetch(column, to_change=False)
            for level in sorted(levels):
                code.compare_constant(value, level)
                code.go("breq", yes)
            return
        value = self._whole(column, 0) if self.kind.is_float else self._fetch(column, to_change=True)
        taken = 0
        for run in runs:
            if run[0] > taken or len(run) == 1:
                code.subtract_constant(value, run[0] - taken)
            taken = run[0]
            if len(run) > 1:
                code.compare_constant(value, len(run))
            code.go("brlo" if len(run) > 1 else "breq", yes)

    def _sum(self, terms: Sum) -> Registers:
        code = self.code
        width = sum_width(self.program, terms)
        total = self.total[:width]
        wide = self.value[:width]
        for at, (column, sign, exponent) in enumerate(terms):
            if self.kind.is_float:
                term = self._whole(column, exponent)
                exponent = 0
            else:
                term = self._fetch(column, to_change=self.kind.low < 0 or exponent > 0)
            if self.kind.low < 0 or exponent:
                code.widen(wide, len(term), self.kind.low < 0)
                code.shift_left(term := wide, exponent)
            if at == 0:
                code.move(total, term if sign > 0 else ())
            if at or sign < 0:
                (code.add if sign > 0 else code.subtract)(total, term)
        return total

    def _whole(self, column: int, exponent: int) -> Registers:
        self._fetch(column, to_change=True)
        self.code(f"ldi r27, {floats.WHOLE_BIAS - exponent}")
        self.code.go("rcall", "whole")
        return self.value[:2]

    def _fetch(self, column: int, to_change: bool) -> Registers:
        """Registers that hold the input, and that take constants."""
        value = self.value[: self.kind.size]
        home = self.kept.get(column)
        home = None if self.kind.is_float else home
        if home and not to_change and home[0].takes_constants:
            return home
        if self.state.loaded != column:
            if home:
                self.code.move(value, home)
            else:
                self._load(value, column)
        self.state = self.state._replace(loaded=None if to_change else column)
        return value

    def _load(self, to: Registers, column: int) -> None:
        """Load an input or, if `to` is shorter, its top bytes."""
        first = self._reach(column) + self.kind.size - len(to)
        name = "Z" if self.pointer == Z else "Y"
        self.code(*(f"ldd {register}, {name}+{first + at}" for at, register in enumerate(to)))

    def _reach(self, column: int) -> int:
        """An input's distance from the pointer, which first moves, if it must, to reach the next few too."""
        size = self.kind.size
        offset = self.state.offset
        low = high = column * size
        if not offset <= low <= offset + REACH - size:
            for other in self._ahead:
                if max(high, other * size) - min(low, other * size) <= REACH - size:
                    low = min(low, other * size)
                    high = max(high, other * size)
            offset = max(0, min((low + high + size - REACH) // 2, self.program.inputs * size - REACH))
            self.code.add_constant(self.pointer, offset - self.state.offset)
            self.state = self.state._replace(offset=offset)
        return column * size - offset
