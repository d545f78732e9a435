"""What C costs on each kind of core, known without a compiler.

Flash is the tables, which are exact, plus a price for each piece of code. `benchmarks/c_prices.py` fits
those prices to GCC at -Os so that no sum is under, and writes them to `piece_bytes.csv`.
"""

from __future__ import annotations

import csv
import functools
import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from treegen.boards import Board

PIECE_BYTES = Path(__file__).with_name("piece_bytes.csv")


class CorePrices(NamedTuple):
    instruction_set: str  # a column of the table of prices
    cycles: float  # the most for each instruction that timing.py allows, with no wait states in memory
    divides: bool = True  # it has an instruction for that


CORE_PRICES = {
    "cortex-m0plus": CorePrices("thumb", 2, divides=False),
    "cortex-m3": CorePrices("thumb2", 1.5),
    "cortex-m4f": CorePrices("thumb2", 1.5),
    "cortex-m7": CorePrices("thumb2", 1.5),
    "cortex-m33": CorePrices("thumb2", 1.5),
    "rv32": CorePrices("rv32", 1.5),
    "xtensa-lx106": CorePrices("xtensa", 2.5, divides=False),
    "xtensa-lx6": CorePrices("xtensa", 2),
    "xtensa-lx7": CorePrices("xtensa", 2),
}
UNSEEN_PIECE = 40  # bytes, for a piece that no model had when the prices were fitted
EIGHT_BIT_GROWTH = 4  # an AVR takes up to this many times the code of a 32-bit core


def core_prices(board: Board) -> CorePrices | None:
    return CORE_PRICES.get(board.core.id) if board.core else None


@functools.cache
def _piece_bytes() -> dict[str, dict[str, float]]:
    """By instruction set and piece."""
    with PIECE_BYTES.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return {name: {row["piece"]: float(row[name]) for row in rows} for name in list(rows[0])[1:]}


def code_bytes(pieces: Mapping[str, int], board: Board) -> int:
    """On a core that is not priced, this is a bound from the dearest of those that are."""
    totals = {
        name: math.ceil(sum(prices.get(piece, UNSEEN_PIECE) * count for piece, count in pieces.items()))
        for name, prices in _piece_bytes().items()
    }
    if core := core_prices(board):
        return totals[core.instruction_set]
    is_eight_bit = board.core is not None and board.core.family == "avr"
    return max(totals.values()) * (EIGHT_BIT_GROWTH if is_eight_bit else 1)


def cycles_for(instructions: int, board: Board) -> int:
    """The worst case for a bound on Cortex-M0+ instructions, or 0 on a core that is not priced."""
    core = core_prices(board)
    return math.ceil(instructions * core.cycles) if core else 0
