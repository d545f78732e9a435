"""The back end for every other chip: portable C."""

from __future__ import annotations

from dataclasses import dataclass

from treegen.boards import Board
from treegen.codegen.backends.base import BackEnd, Code
from treegen.codegen.backends.c.network import PortableNetwork
from treegen.codegen.backends.c.portable import PORTABLE_STACK, most_flash, portable_code
from treegen.codegen.packing.layout import Layout, RoughPrices
from treegen.codegen.packing.network import PackedNetwork
from treegen.data.input_types import InputType

# These are by the size of an input.
CODE_BYTES = {1: 6, 2: 10, 4: 22}
CODE_CYCLES = {1: 4, 2: 6.8, 4: 14.5}
TABLE_CYCLES = {1: 22, 2: 28, 4: 52}


class PortableC(BackEnd):
    knows_core = False

    @staticmethod
    def serves(board: Board) -> bool:
        return True

    def code(self, layout: Layout) -> Code:
        return PortableCode(layout)

    def network_code(self, packed: PackedNetwork) -> Code:
        return PortableNetwork(packed)

    def rough_prices(self, input_type: InputType) -> RoughPrices:
        size = input_type.size
        return RoughPrices(
            fixed_bytes=900,
            sums_bytes=90,
            split_bytes=3,
            code_bytes=CODE_BYTES[size],
            least_code_bytes=4,
            leaf_bytes=2.5,
            entry_bytes=4,
            split_cycles=CODE_CYCLES[size],
            table_cycles=TABLE_CYCLES[size],
            grid_cycles=25,
            tree_cycles=6,
            table_tree_cycles=30,
            slowdown=1.5,
        )


@dataclass(frozen=True)
class PortableCode:
    layout: Layout
    cycles = 0

    @property
    def flash(self) -> int:
        return most_flash(self.layout)

    @property
    def stack(self) -> int:
        return 4 * len(self.layout.program.start) + PORTABLE_STACK

    def text(self, name: str, tag: str) -> str:
        job = "scores" if self.layout.program.result == "scores" else "predict"
        return portable_code(self.layout, name, f"{name}_{job}_")
