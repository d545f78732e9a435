"""The back end for every other chip: portable C."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from treegen.boards import Board
from treegen.codegen.backends.base import BackEnd, Code
from treegen.codegen.backends.c.function import Structure, Writer
from treegen.codegen.backends.c.network import PortableNetwork
from treegen.codegen.backends.c.pricing.cores import code_bytes, core_prices, cycles_for
from treegen.codegen.backends.c.pricing.pieces import count_pieces
from treegen.codegen.backends.c.pricing.timing import most_instructions
from treegen.codegen.packing.layout import Layout, RoughPrices
from treegen.codegen.packing.network import PackedNetwork
from treegen.data.input_types import InputType

PORTABLE_STACK = 160  # beside any totals; an allowance, since the compiler decides


class PortableC(BackEnd):
    pads_to_bytes = False

    @staticmethod
    def serves(board: Board) -> bool:
        return True

    @property
    def knows_core(self) -> bool:
        return core_prices(self.board) is not None

    def code(self, layout: Layout) -> Code:
        """Soft votes cost little as counts on a core that divides, so they never get over a byte a class."""
        core = core_prices(self.board)
        vectors = layout.leaves.vectors
        if core and core.divides and vectors:
            byte_for_each_class = len(vectors.index) * len(layout.program.start)
            if len(vectors.data) > byte_for_each_class:
                layout = replace(layout, leaves=layout.leaves.compact)
        return PortableCode(Structure(layout), self.board)

    def network_code(self, packed: PackedNetwork) -> Code:
        return PortableNetwork(packed, self.board)

    def _slowdown(self, input_type: InputType) -> float:
        """Without an FPU, a sketch that reads floats spends far longer on them than the model does."""
        if not input_type.is_float:
            return 2.1
        return 1.85 if self.board.core and self.board.core.has_fpu else 2.6

    def rough_prices(self, input_type: InputType) -> RoughPrices:
        return RoughPrices(
            fixed_bytes=340 if input_type.is_float else 280,
            sums_bytes=90,
            split_bytes=4 if input_type.is_float else 2,
            code_bytes=14 if input_type.is_float else 7,
            least_code_bytes=4,
            leaf_bytes=2.5,
            entry_bytes=4,
            split_cycles=4.5 if input_type.is_float else 3,
            table_cycles=55,
            grid_cycles=15,
            tree_cycles=5,
            table_tree_cycles=5,
            slowdown=self._slowdown(input_type),
            counts_cycles=200,
        )


@dataclass(frozen=True)
class PortableCode:
    structure: Structure
    board: Board

    @property
    def pieces(self) -> Counter[str]:
        return count_pieces(self.structure)

    @property
    def data_bytes(self) -> int:
        table = self.structure.table
        vectors = self.structure.layout.leaves.vectors
        return (table.size if table else 0) + (len(vectors.data) if vectors else 0)

    @cached_property
    def flash(self) -> int:
        return code_bytes(self.pieces, self.board) + self.data_bytes

    @cached_property
    def cycles(self) -> int:
        return cycles_for(most_instructions(self.structure), self.board)

    @property
    def stack(self) -> int:
        return 4 * len(self.structure.program.start) + PORTABLE_STACK

    def text(self, name: str, tag: str) -> str:
        return Writer(self.structure, name).text()
