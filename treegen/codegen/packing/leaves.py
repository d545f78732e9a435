"""How what a leaf adds is stored.

A leaf that adds to one total holds an output and an amount. Either one moves to the tree's tag when
it is the same all through each tree. Leaves that add to several totals point into a table of vectors.
"""

from __future__ import annotations

from functools import cached_property

from treegen.codegen.ir.program import Gain, Program
from treegen.codegen.packing.records import BITS, Record, fit_record
from treegen.codegen.packing.vectors import pack_vectors


class Leaves:
    def __init__(self, program: Program, may_count: bool = False) -> None:
        """With `may_count`, soft votes may be stored as counts of rows, which is smaller but slower."""
        self.program = program
        every = sorted(set().union(*program.gains))
        has_vectors = any(len(gain) > 1 for gain in every)
        self.vectors = pack_vectors(program, every, may_count) if has_vectors else None
        self.values = [self._values(gains) for gains in program.gains]  # by tree, gain and part
        parts = ("vector",) if self.vectors else ("output", "amount")
        by_tree = {part: [{value[part] for value in tree.values()} for tree in self.values] for part in parts}
        self.ranges = {part: set().union(*sets) for part, sets in by_tree.items()}
        self.in_leaf = [part for part in parts if any(len(values) > 1 for values in by_tree[part])]
        self.in_tag = [part for part in parts if part not in self.in_leaf and len(self.ranges[part]) > 1]

    @cached_property
    def compact(self) -> Leaves:
        """The same leaves in the least flash, for a layout that gives up some speed anyway."""
        return Leaves(self.program, may_count=True) if self.program.counts else self

    @cached_property
    def record(self) -> Record:
        return fit_record({part: self.ranges[part] for part in self.in_leaf}, BITS)

    def _values(self, gains: set[Gain]) -> dict[Gain, dict[str, int]]:
        if self.vectors:
            return {gain: {"vector": self.vectors.index[gain]} for gain in gains}
        nothing = ((min((gain[0][0] for gain in gains if gain), default=0), 0),)
        return {gain: dict(zip(("output", "amount"), (gain or nothing)[0])) for gain in gains}

    def code(self, tree: int, gain: Gain) -> int:
        """The leaf as one number, with the fields of `record`."""
        return self._codes[tree][gain]

    @cached_property
    def _codes(self) -> list[dict[Gain, int]]:
        return [{gain: self.record.encode(**parts) for gain, parts in tree.items()} for tree in self.values]

    def tag(self, tree: int) -> dict[str, int]:
        some_leaf = next(iter(self.values[tree].values()))
        return {part: some_leaf[part] for part in self.in_tag}

    def constant(self, part: str) -> int | None:
        """The part's value, if it is the same in every leaf."""
        return None if part in self.in_leaf + self.in_tag else min(self.ranges[part], default=0)

    @cached_property
    def most(self) -> list[int]:
        """List for each tree the most that it adds to all totals together."""
        return [max(sum(amount for _, amount in gain) for gain in gains) for gains in self.program.gains]

    @cached_property
    def peak(self) -> int:
        """The highest that a total can be. A lone total counts from zero, and takes its start at the end."""
        totals = (
            list(self.program.start) if self.program.result == "highest" else [0] * len(self.program.start)
        )
        for gains in self.program.gains:
            for output, amount in dict(sorted(pair for gain in gains for pair in gain)).items():
                totals[output] += amount
        return max(totals)

    @cached_property
    def majority(self) -> int | None:
        """The total at which a class has won, or None if none can get there before the last tree."""
        needed = (sum(self.program.start) + sum(self.most)) // 2 + 1
        return needed if self.program.result == "highest" and needed <= self.peak - self.most[-1] else None

    @cached_property
    def first_to_decide(self) -> int:
        """The first tree that can bring a total to the majority."""
        total = max(self.program.start)
        for tree, most in enumerate(self.most):
            total += most
            if self.majority and total >= self.majority:
                return tree
        return len(self.most)
