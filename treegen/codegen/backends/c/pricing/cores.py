"""What C costs on each kind of core, known without a compiler.

Flash is the tables, which are exact, plus a price for each piece of code. `benchmarks/c_prices.py` fits
those prices to GCC at -Os so that no sum is under, and writes them to `piece_bytes.csv`.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from treegen.boards import Board
from treegen.boards.code_sizes import instruction_set, read_fitted

PIECE_BYTES = Path(__file__).with_name("piece_bytes.csv")


class CorePrices(NamedTuple):
    cycles: float  # the most for each instruction that timing.py allows, with no wait states in memory
    divides: bool = True  # it has an instruction for that


CORE_PRICES = {
    "cortex-m0plus": CorePrices(2, divides=False),
    "cortex-m3": CorePrices(1.5),
    "cortex-m4f": CorePrices(1.5),
    "cortex-m7": CorePrices(1.5),
    "cortex-m33": CorePrices(1.5),
    "rv32": CorePrices(1.5),
    "xtensa-lx106": CorePrices(2.5, divides=False),
    "xtensa-lx6": CorePrices(2),
    "xtensa-lx7": CorePrices(2),
}
UNSEEN_PIECE = 40  # bytes, for a piece that no model had when the prices were fitted
EIGHT_BIT_GROWTH = 4  # an AVR takes up to this many times the code of a 32-bit core


def core_prices(board: Board) -> CorePrices | None:
    return CORE_PRICES.get(board.core.id) if board.core else None


def code_bytes(pieces: Mapping[str, int], board: Board) -> int:
    """On a core that is not priced, this is a bound from the dearest of those that are."""
    totals = {
        name: math.ceil(sum(prices.get(piece, UNSEEN_PIECE) * count for piece, count in pieces.items()))
        for name, prices in read_fitted(PIECE_BYTES).items()
    }
    if column := instruction_set(board.core):
        return totals[column]
    is_eight_bit = board.core is not None and board.core.family == "avr"
    return max(totals.values()) * (EIGHT_BIT_GROWTH if is_eight_bit else 1)


def cycles_for(instructions: int, board: Board) -> int:
    """The worst case for a bound on Cortex-M0+ instructions, or 0 on a core that is not priced."""
    core = core_prices(board)
    return math.ceil(instructions * core.cycles) if core else 0
