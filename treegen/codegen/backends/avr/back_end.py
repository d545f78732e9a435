"""The back end for classic AVR chips: assembly inside the C header, so every byte and cycle is known."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from treegen.boards import Board
from treegen.codegen.backends.avr.function import Function
from treegen.codegen.backends.avr.network import NetworkFunction
from treegen.codegen.backends.avr.source import statements
from treegen.codegen.backends.avr.window import WindowFunction
from treegen.codegen.backends.base import BackEnd, Code, WindowCode
from treegen.codegen.backends.c.back_end import PortableC
from treegen.codegen.ir.program import Result
from treegen.codegen.packing.layout import Layout, RoughPrices
from treegen.codegen.packing.network import PackedNetwork
from treegen.codegen.render import render
from treegen.data.input_types import InputType
from treegen.errors import DoesNotFit
from treegen.signals.features import Feature
from treegen.signals.windows import Window

HOPELESS = 2**20  # bytes of table; this is far beyond any AVR, and beyond what the walker can address
LARGE_TABLES = 4096  # bytes
# These are by the size of an input.
CODE_BYTES = {1: 6, 2: 10, 4: 22}
CODE_CYCLES = {1: 4, 2: 6.8, 4: 14.5}
TABLE_CYCLES = {1: 22, 2: 28, 4: 52}


class AvrAssembly(BackEnd):
    knows_core = True
    writes_assembly = True

    @staticmethod
    def serves(board: Board) -> bool:
        return board.is_avr

    def code(self, layout: Layout) -> Code:
        portable = PortableC(self.board)
        if layout.program.result == "scores" and not layout.has_table:  # so small that C is as good
            return portable.code(layout)
        if layout.table_bytes >= HOPELESS:
            return portable.code(layout)
        return AvrCode(Function(layout, self.board), layout.program.result, lambda: portable.code(layout))

    def network_code(self, packed: PackedNetwork) -> Code:
        if not self.board.has_multiplier:
            raise DoesNotFit(
                f"This model is a network, and the {self.board.title} has no multiplier to run it. "
                f"Train it again with --board {self.board.id}."
            )
        portable = PortableC(self.board)
        function = NetworkFunction(packed, self.board)
        return AvrCode(function, packed.result, lambda: portable.network_code(packed))

    def window_code(self, window: Window, features: Mapping[int, Feature]) -> WindowCode:
        return WindowFunction(window, features, self.board)

    def rough_prices(self, input_type: InputType) -> RoughPrices:
        size = input_type.size
        return RoughPrices(
            fixed_bytes=440 if input_type.is_float else 330,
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
            slowdown=2.0,
            counts_cycles=1000,
            least_cold=0.2,  # the last visits are spread over too many splits to be worth code
        )


@dataclass(frozen=True)
class AvrCode:
    function: Function | NetworkFunction
    result: Result
    fallback: Callable[[], Code]  # for when the header is compiled for another chip

    @property
    def flash(self) -> int:
        return self.function.flash

    @property
    def cycles(self) -> int:
        return self.function.cycles

    @property
    def stack(self) -> int:
        return self.function.stack

    def text(self, name: str, tag: str) -> str:
        function = self.function
        is_scores = self.result == "scores"
        job = "scores" if is_scores else "predict"
        prefix = f"{name}_{job}_"
        features = ["SPH", "MOVW", "LPMX"]
        if function.has_jmp:
            features.append("JMP_CALL")
        if function.code.far:
            features.append("ELPMX")
        if isinstance(function, NetworkFunction):
            features.append("MUL")
        conditions = [f"defined(__AVR_HAVE_{feature}__)" for feature in features]
        near_bytes = 0 if function.code.far else sum(map(len, function.tables.values()))
        if near_bytes:
            conditions.append(f"{name}_NEAR_()")
        return render(
            "header/avr.h.j2",
            name=name,
            function=f"{prefix}{tag}_",  # the linker merges inline functions by name
            is_scores=is_scores,
            features=" && ".join(conditions),
            claims_low_flash=near_bytes > LARGE_TABLES,
            claim=f"treegen_{job}_needs_generating_again_with_board_set_to_this_chip",
            statements=statements(function.code, function.tables, prefix),
            portable=self.fallback().text(name, tag),
        )
