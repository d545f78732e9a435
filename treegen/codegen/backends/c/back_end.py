"""The back end for every other chip: portable C."""

from __future__ import annotations

from dataclasses import dataclass

from treegen.boards import Board
from treegen.codegen.backends.base import BackEnd, Code
from treegen.codegen.backends.c.function import Structure, Writer
from treegen.codegen.backends.c.network import PortableNetwork
from treegen.codegen.packing.layout import Layout, RoughPrices
from treegen.codegen.packing.network import PackedNetwork
from treegen.data.input_types import InputType

PORTABLE_STACK = 96  # beside any totals; an allowance, since the compiler decides


class PortableC(BackEnd):
    knows_core = False
    pads_to_bytes = False

    @staticmethod
    def serves(board: Board) -> bool:
        return True

    def code(self, layout: Layout) -> Code:
        return PortableCode(Structure(layout))

    def network_code(self, packed: PackedNetwork) -> Code:
        return PortableNetwork(packed)

    def rough_prices(self, input_type: InputType) -> RoughPrices:
        return RoughPrices(
            fixed_bytes=900,
            sums_bytes=90,
            split_bytes=3,
            code_bytes=14 if input_type.is_float else 7,
            least_code_bytes=4,
            leaf_bytes=2.5,
            entry_bytes=4,
            split_cycles=4.5 if input_type.is_float else 3,
            table_cycles=50,
            grid_cycles=15,
            tree_cycles=5,
            table_tree_cycles=5,
            slowdown=1.9,
        )


@dataclass(frozen=True)
class PortableCode:
    structure: Structure
    cycles = 0

    @property
    def flash(self) -> int:
        table = self.structure.table
        layout = self.structure.layout
        terms = sum(len(layout.program.terms(node.test.feature)) for node in layout.hot if node.test)
        data = (table.size + 500 if table else 0) + (
            len(layout.leaves.vectors.data) if layout.leaves.vectors else 0
        )
        return 300 + 30 * len(layout.hot) + 20 * terms + 48 * layout.code_trees + data

    @property
    def stack(self) -> int:
        return 4 * len(self.structure.program.start) + PORTABLE_STACK

    def text(self, name: str, tag: str) -> str:
        return Writer(self.structure, name).text()
