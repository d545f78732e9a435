"""The one knob between size and speed: the most visited splits are code, and the rest are a table."""

from __future__ import annotations

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from treegen.codegen.ir.program import Node, Program
from treegen.codegen.packing.leaves import Leaves
from treegen.codegen.packing.table import Packed

# Rough costs on an AVR, which only rank the splits. Time is counted in what one split saves as code.
CODE_BYTES = {1: 6, 2: 10, 4: 22}  # by the size of an input
LEAF_BYTES = 2.5
ENTRY_BYTES = 4
ENTRY_TIME = 0.3
# Rough cycles, which only place `balanced`.
CODE_CYCLES = {1: 4, 2: 6.8, 4: 14.5}
TABLE_CYCLES = {1: 22, 2: 28, 4: 52}
GRID_CYCLES = 25
TREE_CYCLES = {"code": 6, "table": 30}
LEAST_COLD = 0.2  # of the visits, at half speed: the last are spread over too many splits to be worth code


@dataclass(frozen=True)
class Layout:
    program: Program
    leaves: Leaves
    hot: frozenset[Node]
    code_trees: int  # the first trees start as code; a loop walks the others
    packed: Packed | None

    def tables(self) -> dict[str, bytes]:
        vectors = self.leaves.vectors
        tables = (self.packed.tables() if self.packed else {}) | {"vectors": vectors.data if vectors else b""}
        return {name: data for name, data in tables.items() if data}


def lay_out(leaves: Leaves, hot: frozenset[Node], unit: int) -> Layout:
    program = leaves.program
    code_trees = max((at + 1 for at, root in enumerate(program.trees) if root in hot), default=0)
    if len(program.trees) == 1:
        code_trees = 1  # no need for a loop
    parts = []
    for at, root in enumerate(program.trees[:code_trees]):
        edge = [root, *(child for node in root.walk() if node in hot for child in node.children)]
        parts += [(at, node) for node in edge if node.test and node not in hot]
    whole = list(enumerate(program.trees))[code_trees:]
    return Layout(
        program, leaves, hot, code_trees, Packed(leaves, whole, parts, unit) if whole or parts else None
    )


def hottest_first(program: Program) -> list[Node]:
    """The splits, parents first, in order of the time that they save as code for each byte that it adds."""
    size, worth = program.input_type.size, {}
    for node in program.splits:
        assert node.test
        inputs = len(program.terms(node.test.feature)) or 1
        exits = sum(ENTRY_BYTES if child.test else LEAF_BYTES for child in node.children) - ENTRY_BYTES
        saved = inputs * node.share + ENTRY_TIME * sum(
            child.share for child in node.children if not child.test
        )
        worth[node] = saved / (CODE_BYTES[size] * inputs + exits - (2 + size))
    ranks = dict.fromkeys(program.trees, math.inf)
    for node in program.splits:
        ranks[node] = min(ranks[node], worth[node])  # a split can be code only if its parent is
        ranks |= dict.fromkeys(node.children, ranks[node])
    return sorted(program.splits, key=lambda node: -ranks[node])


def hot_splits_for(slowdown: float, ranked: Sequence[Node], packed: Packed) -> int:
    """How many splits must be code for predictions to take `slowdown` times as long as when all are."""
    program = packed.leaves.program
    code, table = (cycles[program.input_type.size] for cycles in (CODE_CYCLES, TABLE_CYCLES))
    table += GRID_CYCLES * (not packed.grids.direct)
    visits, trees = sum(node.share for node in ranked), sum(root.share for root in program.trees)
    spare = slowdown * (code * visits + TREE_CYCLES["code"] * trees) - TREE_CYCLES["table"] * trees
    needed = (table * visits - spare) / (table - code)  # visits that must be in code
    most = visits * (1 - LEAST_COLD * (slowdown - 1))
    return bisect.bisect_left([0, *accumulate(node.share for node in ranked)], min(needed, most))
