"""The back end for MicroPython. Its prices are bytes of heap, and its cycles are bytecodes."""

from __future__ import annotations

from treegen.boards import Board
from treegen.codegen.backends.base import BackEnd, Code
from treegen.codegen.backends.micropython.branches import Branches
from treegen.codegen.backends.micropython.network import PythonNetwork
from treegen.codegen.backends.micropython.table import Table
from treegen.codegen.backends.micropython.values import Values
from treegen.codegen.packing.layout import Layout, RoughPrices
from treegen.codegen.packing.network import PackedNetwork
from treegen.codegen.render import render
from treegen.data.input_types import InputType

FIXED_BYTES = 2000
CODE_BYTES = 24  # at most, for a split with its `yield`


class MicroPython(BackEnd):
    language = "micropython"
    knows_core = False

    @staticmethod
    def serves(board: Board) -> bool:
        return True

    def code(self, layout: Layout) -> Code:
        return PythonCode(layout)

    def network_code(self, packed: PackedNetwork) -> Code:
        return PythonNetwork(packed)

    def rough_prices(self, input_type: InputType) -> RoughPrices:
        return RoughPrices(
            fixed_bytes=FIXED_BYTES,
            sums_bytes=200,
            split_bytes=3 + input_type.size,
            code_bytes=9 + input_type.size,
            least_code_bytes=6,
            leaf_bytes=4,
            entry_bytes=4,
            split_cycles=4,
            table_cycles=24 + 7 * input_type.size,
            grid_cycles=0,
            tree_cycles=40,
            table_tree_cycles=40,
            slowdown=2,
        )


class PythonCode:
    cycles = 0
    stack = 0

    def __init__(self, layout: Layout) -> None:
        self._program = layout.program
        self._values = Values(layout.program)
        self._branches = Branches(layout, self._values)
        self._table = Table(self._branches.exits, self._values)
        self._lines = list(self._branches.lines(self._table))

    @property
    def flash(self) -> int:
        tables = len(self._table.data) + len(self._table.sets) + len(self._table.amounts)
        terms = sum(map(len, self._program.sums))
        return FIXED_BYTES + tables + CODE_BYTES * (len(self._lines) + terms + self._values.count)

    def text(self, name: str, tag: str) -> str:
        """Return a function called `name`, which answers for a row, with all that it needs."""
        program = self._program
        table = self._table
        # No amount is negative, so a class that has more than half of all that can be given has won.
        mosts = [max(sum(amount for _, amount in gain) for gain in gains) for gains in program.gains]
        output_size = table.output.size if table.output else 0
        amount = table.amount.text(output_size or table.head.size)
        if table.amounts:
            amount = f'unpack_from(">I", _AMOUNTS, {amount})[0]'
        return render(
            "micropython/trees.py.j2",
            name=name,
            program=program,
            values=self._values,
            table=table,
            condition=table.condition(),
            jump="jump" if table.split_format else table.jump.text(table.split_size - table.jump.size),
            first_other=table.first_leaf + table.outputs,
            amount=amount,
            entry_size=output_size + table.amount.size,
            most=sum(mosts),
            step=min(mosts) if mosts and 2 * min(mosts) > max(mosts) else None,
            majority=(sum(program.start) + sum(mosts)) // 2,
            start=str(list(program.start)) if any(program.start) else f"[0] * {len(program.start)}",
            yields_amounts=bool(self._branches.amounts),
            locals=self._branches.locals,
            branches=self._lines,
        )
