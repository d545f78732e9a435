"""The one knob between size and speed: the most visited splits are code, and the rest are a table."""

from __future__ import annotations

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from treegen.codegen.ir.program import Node, Program
from treegen.codegen.packing.grid_search import fit_grids
from treegen.codegen.packing.grids import Grids
from treegen.codegen.packing.leaves import Leaves
from treegen.codegen.packing.table import Packed, Subtree

ENTRY_TIME = 0.3  # what entering the table takes, counted in the time that one split saves as code


@dataclass(frozen=True)
class RoughPrices:
    """A back end's typical costs for one input type. They guide a search; `Code` gives the true price."""

    fixed_bytes: int  # the routines of a packed model
    sums_bytes: int  # what sums of inputs add to those routines
    split_bytes: int  # a packed split with its share of the leaves, on the low side
    code_bytes: float  # a split as code, without its leaves
    least_code_bytes: int  # the least that a split takes as code
    leaf_bytes: float  # a leaf as code
    entry_bytes: float  # a jump from code into the table
    split_cycles: float  # a split as code
    table_cycles: float  # a packed split
    grid_cycles: float  # what a packed split adds if it must look up its grid
    tree_cycles: float  # counting the leaf of a tree that is code
    table_tree_cycles: float  # the same for a packed tree
    slowdown: float  # the time that `balanced` may take, against `speed`
    counts_cycles: float = 0  # adding a soft vote that is stored as counts
    least_cold: float = 0.0  # the share of visits that `balanced` always leaves to the table

    def splits_within(self, flash: int, has_sums: bool = False) -> int:
        """About how many packed splits fit in the flash."""
        routines = self.fixed_bytes + (self.sums_bytes if has_sums else 0)
        return max(0, flash - routines) // self.split_bytes


@dataclass(frozen=True)
class Layout:
    program: Program
    leaves: Leaves
    hot: frozenset[Node]
    code_trees: int  # the first trees start as code; a loop walks the others
    exits: Sequence[Sequence[Node]]  # by tree: the leaves and packed subtrees at which its code ends
    whole: Sequence[Subtree]  # the trees that the loop walks
    parts: Sequence[Subtree]  # the subtrees at which branch code enters the table
    unit: int  # BITS for the least flash, or BYTES for speed

    @property
    def has_table(self) -> bool:
        return bool(self.whole or self.parts)

    @cached_property
    def cold(self) -> list[Node]:
        """The splits that are in the table."""
        return [node for _, root in (*self.whole, *self.parts) for node in self.program.splits_under(root)]

    @cached_property
    def grids(self) -> Grids:
        return fit_grids(self.program, [node.test for node in self.cold if node.test], self.unit)

    @cached_property
    def packed(self) -> Packed | None:
        """The table in depth-first order, which suits a chip that reads a byte at a time."""
        if not self.has_table:
            return None
        return Packed(self.leaves, self.grids, self.cold, self.whole, self.parts, self.unit)

    @property
    def table_bytes(self) -> int:
        """The size of `tables`, without the work of filling them."""
        vectors = self.leaves.vectors
        return (self.packed.size if self.packed else 0) + (len(vectors.data) if vectors else 0)

    def tables(self) -> dict[str, bytes]:
        vectors = self.leaves.vectors
        tables = (self.packed.tables() if self.packed else {}) | {"vectors": vectors.data if vectors else b""}
        return {name: data for name, data in tables.items() if data}


def lay_out(leaves: Leaves, hot: frozenset[Node], unit: int) -> Layout:
    program = leaves.program
    code_trees = max((at + 1 for at, root in enumerate(program.trees) if root in hot), default=0)
    if len(program.trees) == 1:
        code_trees = 1  # no need for a loop
    exits = [_exits(program, root, hot) for root in program.trees[:code_trees]]
    parts = [(tree, node) for tree, own in enumerate(exits) for node in own if node.test]
    whole = list(enumerate(program.trees))[code_trees:]
    if whole or parts:
        leaves = leaves.compact
    return Layout(program, leaves, hot, code_trees, exits, whole, parts, unit)


def _exits(program: Program, root: Node, hot: frozenset[Node]) -> list[Node]:
    if root not in hot:
        return [root]
    as_code = filter(hot.__contains__, program.splits_under(root))
    return [child for node in as_code for child in node.children if child not in hot]


def hottest_first(program: Program, prices: RoughPrices) -> list[Node]:
    """The splits, parents first, in order of the time that they save as code for each byte that it adds."""
    packed_bytes = 2 + program.input_type.size
    ranks = dict.fromkeys(program.trees, math.inf)
    for node in program.splits:
        assert node.test
        inputs = len(program.terms(node.test.feature)) or 1
        saved = inputs * node.share
        added = inputs * prices.code_bytes - packed_bytes - prices.entry_bytes
        for child in node.children:
            if child.test:
                added += prices.entry_bytes
            else:
                added += prices.leaf_bytes
                saved += ENTRY_TIME * child.share
        ranks[node] = min(ranks[node], saved / max(added, 0.5))  # a split can be code only if its parent is
        for child in node.children:
            ranks[child] = ranks[node]
    return sorted(program.splits, key=lambda node: -ranks[node])


def balanced_hot_splits(ranked: Sequence[Node], all_packed: Layout, prices: RoughPrices) -> int:
    """How many splits must be code for a prediction to take `prices.slowdown` times its least time."""
    table_cycles = prices.table_cycles + (0 if all_packed.grids.direct else prices.grid_cycles)
    visits = sum(node.share for node in ranked)
    trees = sum(root.share for root in all_packed.program.trees)
    vectors = all_packed.leaves.vectors
    counting = prices.counts_cycles if vectors and vectors.form == "counts" else 0
    fastest = prices.split_cycles * visits + (prices.tree_cycles + counting) * trees
    for_splits = prices.slowdown * fastest - (prices.table_tree_cycles + counting) * trees
    visits_in_code = (table_cycles * visits - for_splits) / (table_cycles - prices.split_cycles)
    most = visits * (1 - prices.least_cold)
    return bisect.bisect_left([0, *accumulate(node.share for node in ranked)], min(visits_in_code, most))
