"""The one knob between size and speed: the most visited splits are code, and the rest are a table."""

from __future__ import annotations

from dataclasses import dataclass

from treegen.codegen.leaves import Leaves
from treegen.codegen.packing import Packed
from treegen.codegen.program import Node, Program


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


def lay_out(leaves: Leaves, hot_splits: int, unit: int) -> Layout:
    program = leaves.program
    # A parent is visited at least as often as its child and the sort is stable, so hot splits are tree tops.
    hot = frozenset(sorted(program.splits, key=lambda node: -node.share)[:hot_splits])
    code_trees = max((at + 1 for at, root in enumerate(program.trees) if root in hot), default=0)
    if len(program.trees) == 1:
        code_trees = 1  # no need for a loop
    parts = []
    for at, root in enumerate(program.trees[:code_trees]):
        edge = [root, *(child for node in root.walk() if node in hot for child in node.children)]
        parts += [(at, node) for node in edge if node.test and node not in hot]
    whole = list(enumerate(program.trees))[code_trees:]
    packed = Packed(program, leaves, whole, parts, unit) if whole or parts else None
    return Layout(program, leaves, hot, code_trees, packed)
