"""How large the C of windows and prototypes is on each core, known without a compiler.

Each part of that C has a bound in the bytes of an AVR. On a 32-bit core it takes a share of those, which
`benchmarks/part_shares.py` fits to GCC at -Os so that no sum is under, and writes to `part_shares.csv`.
"""

from __future__ import annotations

import csv
import functools
import math
from collections.abc import Mapping
from pathlib import Path

from treegen.boards.cores import Core

PART_SHARES = Path(__file__).with_name("part_shares.csv")
UNSEEN_SHARE = 2  # for a part that no model had when the shares were fitted
INSTRUCTION_SETS = {
    "cortex-m0plus": "thumb",
    "cortex-m3": "thumb2",
    "cortex-m4f": "thumb2",
    "cortex-m7": "thumb2",
    "cortex-m33": "thumb2",
    "rv32": "rv32",
    "xtensa-lx106": "xtensa",
    "xtensa-lx6": "xtensa",
    "xtensa-lx7": "xtensa",
}


def instruction_set(core: Core | None) -> str | None:
    """The core's column in the fitted tables, if it has one."""
    return INSTRUCTION_SETS.get(core.id) if core else None


@functools.cache
def read_fitted(path: Path) -> dict[str, dict[str, float]]:
    """A fitted table, by instruction set and row."""
    with path.open(encoding="utf-8", newline="") as file:
        heading, *rows = csv.reader(file)
    return {name: {row[0]: float(row[at]) for row in rows} for at, name in enumerate(heading[1:], 1)}


def bytes_on(core: Core | None, parts: Mapping[str, int]) -> int:
    """The flash that these parts take. A core that has no shares gets an AVR's bytes."""
    if not (column := instruction_set(core)):
        return sum(parts.values())
    shares = read_fitted(PART_SHARES)[column]
    return math.ceil(sum(shares.get(part, UNSEEN_SHARE) * size for part, size in parts.items()))
