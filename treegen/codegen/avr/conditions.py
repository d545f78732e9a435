"""Tests as straight-line code: load an input through Z, compare it with a constant, and branch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from treegen.codegen.avr import floats
from treegen.codegen.avr.arithmetic import Arithmetic
from treegen.codegen.avr.registers import SAVED, Pool, Registers, Z
from treegen.codegen.program import Node, Program, Test, bytes_for, sum_range
from treegen.model.sums import Sum

REACH = 64  # of ldd


class State(NamedTuple):
    """What the code on the way to a node has left behind."""

    offset: int = 0  # of Z from the start of the row
    loaded: int | None = None  # the input that is still in the value registers


def sum_width(program: Program, terms: Sum) -> int:
    low, high = sum_range(terms, program.input_type)
    return max(2, bytes_for(2 * max(high, -low)))


def columns_read(program: Program, test: Test) -> list[int]:
    return [term.column for term in program.terms(test.feature)] or [test.feature]


class Conditions:
    def __init__(self, code: Arithmetic, program: Program, value: Registers, total: Registers) -> None:
        """`total` is where sums are added up."""
        self.code, self.program, self.kind = code, program, program.input_type
        self.value, self.total = value, total
        self.kept: dict[int, Registers] = {}  # inputs that stay in registers
        self.state = State()
        self._ahead: Sequence[int] = ()

    def keep_hottest(self, hot: Iterable[Node], pool: Pool) -> None:
        visits: Counter[int] = Counter()
        for node in hot:
            for column in columns_read(self.program, node.test) if node.test else ():
                visits[column] += node.share  # type: ignore[assignment]
        size = self.kind.size
        for column, count in visits.most_common():
            home = pool.peek(size)
            copy = 0 if size == 1 and home and home[0].takes_constants else (size + 1) // 2
            price = 2 * size + 4 * sum(register in SAVED for register in home)
            if len(home) < size or count * (2 * size - copy) <= price + 0.5:
                break
            self.kept[column] = pool.take(size)

    def load_kept(self) -> None:
        self._ahead = sorted(self.kept)
        for column in self._ahead:
            self._load(self.kept[column], column)

    def emit(self, test: Test, yes: str, no: str, ahead: Sequence[int]) -> None:
        """`ahead` lists the inputs that are likely to be read next, this test's first."""
        self._ahead = ahead
        if terms := self.program.terms(test.feature):
            self._below(self._sum(terms), test.limit + 1, "brlt", yes)
        elif test.levels is not None:
            self._among(test.feature, test.levels, yes)
        elif self.kind.is_float:
            self._float_below(test, yes)
        else:
            signed, edge = self.kind.low < 0, test.limit + 1
            diverted = self.program.diverts_missing(test)
            value = self._fetch(test.feature, to_change=diverted or self.kind.size > 1)
            if diverted:  # one step makes the missing value wrap round to the other end
                self.code.add_constant(value, step := -1 if signed else 1)
                edge += step
            self._below(value, edge, "brlt" if signed else "brlo", yes)
        self.code.go("rjmp", no)

    def _below(self, value: Registers, edge: int, branch: str, yes: str) -> None:
        while len(value) > 1 and edge % 256 == 0:
            value, edge = value[1:], edge // 256
        if len(value) == 1 or not all(register.takes_constants for register in value):
            self.code.compare_constant(value, edge)
        elif list(value) == [24, 25] and 0 < edge < 64:
            self.code(f"sbiw r24, {edge}")
        else:
            self.code.subtract_constant(value, edge)
        self.code.go(branch, yes)

    def _float_below(self, test: Test, yes: str) -> None:
        code, value = self.code, self._fetch(test.feature, to_change=True)
        code(f"cpi r25, {127 if test.missing else 255}")  # the sign of NaN that would go the wrong way
        code.go("brne", ordinary := code.new_label())
        code.go("rcall", "flip_nan")
        code.label(ordinary)
        if test.limit >= 0:
            self._below(value, test.limit + 1, "brlt", yes)
        else:  # negative floats run backward
            self._below(value, test.limit ^ 0x7FFFFFFF, "brsh", yes)

    def _among(self, column: int, levels: frozenset[int], yes: str) -> None:
        code = self.code
        runs = [
            [level for _, level in run]
            for _, run in groupby(enumerate(sorted(levels)), lambda p: p[1] - p[0])
        ]
        if self.kind.size == 1 and 2 * len(levels) <= 3 * len(runs):
            value = self._fetch(column, to_change=False)
            for level in sorted(levels):
                code.compare_constant(value, level)
                code.go("breq", yes)
            return
        value, taken = (
            self._whole(column, 0) if self.kind.is_float else self._fetch(column, to_change=True),
            0,
        )
        for run in runs:
            if run[0] > taken or len(run) == 1:
                code.subtract_constant(value, run[0] - taken)
            taken = run[0]
            if len(run) > 1:
                code.compare_constant(value, len(run))
            code.go("brlo" if len(run) > 1 else "breq", yes)

    def _sum(self, terms: Sum) -> Registers:
        code, width = self.code, sum_width(self.program, terms)
        total, wide = self.total[:width], self.value[:width]
        for at, (column, sign, exponent) in enumerate(terms):
            if self.kind.is_float:
                term, exponent = self._whole(column, exponent), 0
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
        value, home = self.value[: self.kind.size], self.kept.get(column)
        if home and not to_change and home[0].takes_constants:
            return home
        if self.state.loaded != column:
            self.code.move(value, home) if home else self._load(value, column)
        self.state = self.state._replace(loaded=None if to_change else column)
        return value

    def _load(self, to: Registers, column: int) -> None:
        size, offset = self.kind.size, self.state.offset
        low = high = column * size
        if not offset <= low <= offset + REACH - size:
            for other in self._ahead:  # move Z so that it reaches as many of the next inputs as it can
                if max(high, other * size) - min(low, other * size) <= REACH - size:
                    low, high = min(low, other * size), max(high, other * size)
            offset = max(0, min((low + high + size - REACH) // 2, self.program.inputs * size - REACH))
            self.code.add_constant(Z, offset - self.state.offset)
            self.state = self.state._replace(offset=offset)
        self.code(*(f"ldd {register}, Z+{column * size - offset + at}" for at, register in enumerate(to)))
