"""Tests as C expressions, and which inputs are worth keeping in local variables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from treegen.codegen.backends.c import c_text
from treegen.codegen.ir.program import Node, Program, Test, float_of_rank, runs_of
from treegen.codegen.names import Names

NAN_RANKS = 0x7FFFFF  # at each end, beyond the infinity
MOST_LOCALS = 4  # with the row, the votes and two to work in, these fill the low registers of a Cortex-M
LEAST_VISITS = 1.5  # for each prediction; an input that is tested less often is read where it is tested
NAMED_LEVELS = 3  # a larger set of levels is tested by ranges or by a mask


def busiest_inputs(program: Program, hot: Iterable[Node]) -> dict[int, bool]:
    """The inputs to keep in locals, each with whether most of its tests hold for a missing value."""
    visits: dict[int, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for node in hot:
        test = node.test
        assert test
        if test.feature < program.inputs and (test.levels is None or not program.input_type.is_float):
            visits[test.feature][test.missing] += node.share
    busiest = sorted(visits, key=lambda column: (-sum(visits[column]), column))[:MOST_LOCALS]
    return {
        column: visits[column][True] > visits[column][False]
        for column in sorted(busiest)
        if sum(visits[column]) >= LEAST_VISITS
    }


def uses_mask(levels: frozenset[int]) -> bool:
    return len(levels) > NAMED_LEVELS and len(runs_of(levels)) > 2 and max(levels) < 32


class Conditions:
    """A float is kept as its rank, moved so that every NaN wraps round to one end of int32_t."""

    def __init__(self, program: Program, name: str, names: Names, kept: dict[int, bool]) -> None:
        self.program = program
        self.kind = program.input_type
        self.name = name
        self.names = names
        self.kept = kept
        places = [*names.inputs, *range(len(names.inputs), program.inputs)]
        self.inputs = [f"x[{place}]" for place in places]

    def declarations(self) -> list[str]:
        if not self.kind.is_float:
            ctype = "int32_t" if self.kind.size == 4 else "int"
            return [f"{ctype} x{column} = {self.inputs[column]};" for column in self.kept]
        ranks = {
            column: c_text.plus(f"{self.name}_rank_({self.inputs[column]})", _nan_step(nan_is_low))
            for column, nan_is_low in self.kept.items()
        }
        return [f"int32_t x{column} = (int32_t)({rank});" for column, rank in ranks.items()]

    def text(self, test: Test, outcome: bool) -> str:
        """An expression that is true when the test has this outcome."""
        compare = "<=" if outcome else ">"
        if terms := self.program.terms(test.feature):
            return f"{c_text.sum_expression(self.name, self.kind, terms, self.inputs)} {compare} {test.limit}"
        value = self.inputs[test.feature]
        if test.feature in self.kept and not self.kind.is_float:
            value = f"x{test.feature}"
        if test.levels is not None:
            code = f"{self.name}_whole_({value}, 0)" if self.kind.is_float else value
            return self._among(code, test.feature, test.levels, outcome)
        if self.kind.is_float:
            return self._float(test, outcome)
        plain = f"{value} {compare} {c_text.integer(test.limit)}"
        if not self.program.diverts_missing(test):
            return plain
        if test.missing == outcome:
            return f"{value} == {self.name}_MISSING || {plain}"
        return f"{value} != {self.name}_MISSING && {plain}"

    def _float(self, test: Test, outcome: bool) -> str:
        if test.feature in self.kept:
            step = _nan_step(test.missing)
            rank = f"x{test.feature}"
            if self.kept[test.feature] != test.missing:
                rank = f"(int32_t)({c_text.plus(f'(uint32_t){rank}', 2 * step)})"
            return f"{rank} {'<=' if outcome else '>'} {c_text.integer(test.limit + step)}"
        helper = "above" if test.missing else "at_most"  # NaN fails both
        call = (
            f"{self.name}_{helper}_({self.inputs[test.feature]}, {c_text.limit(float_of_rank(test.limit))})"
        )
        return f"!{call}" if test.missing == outcome else call

    def _among(self, code: str, column: int, levels: frozenset[int], outcome: bool) -> str:
        if len(levels) <= NAMED_LEVELS:
            compare, join = ("==", "||") if outcome else ("!=", "&&")
            constants = self.names.levels[column]
            return c_text.joined(join, [f"{code} {compare} {constants[level]}" for level in sorted(levels)])
        if uses_mask(levels):
            mask = sum(1 << level for level in levels)
            among = f"(uint32_t){code} < 32 && ((uint32_t){mask:#x} >> {code} & 1)"
        else:
            among = c_text.joined("||", [_in_run(code, run) for run in runs_of(levels)])
        return among if outcome else f"!({among})"


def _nan_step(nan_is_low: bool) -> int:
    return NAN_RANKS if nan_is_low else -NAN_RANKS


def _in_run(code: str, run: range) -> str:
    if len(run) == 1:
        return f"{code} == {run[0]}"
    return f"{c_text.plus(f'(uint32_t){code}', -run[0])} < {len(run)}"
