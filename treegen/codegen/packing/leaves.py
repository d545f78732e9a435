"""How what a leaf adds is stored.

A leaf that adds to one total holds an output and an amount. Either one moves to the tree's tag when
it is the same all through each tree. Leaves that add to several totals point into a table of vectors.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from treegen.codegen.ir.program import Gain, Program
from treegen.codegen.packing.records import BITS, Record, bytes_for, fit_record


@dataclass(frozen=True)
class Vectors:
    """Dense: an amount for each output. Sparse: entries of 2 * output + is-last, then an amount."""

    data: bytes
    index: dict[Gain, int]  # times the stride, this is where a vector starts
    stride: int
    output_bytes: int  # 0 when dense
    amount_bytes: int


class Leaves:
    def __init__(self, program: Program) -> None:
        self.program = program
        every = sorted(set().union(*program.gains))
        self.vectors = _vectors(every, len(program.start)) if any(len(gain) > 1 for gain in every) else None
        self.values = [self._values(gains) for gains in program.gains]  # by tree, gain and part
        parts = ("vector",) if self.vectors else ("output", "amount")
        by_tree = {part: [{value[part] for value in tree.values()} for tree in self.values] for part in parts}
        self.ranges = {part: set().union(*sets) for part, sets in by_tree.items()}
        self.in_leaf = [part for part in parts if any(len(values) > 1 for values in by_tree[part])]
        self.in_tag = [part for part in parts if part not in self.in_leaf and len(self.ranges[part]) > 1]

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
        return self.record.encode(**self.values[tree][gain])

    def tag(self, tree: int) -> dict[str, int]:
        some_leaf = next(iter(self.values[tree].values()))
        return {part: some_leaf[part] for part in self.in_tag}

    def constant(self, part: str) -> int | None:
        """The part's value, if it is the same in every leaf."""
        return None if part in self.in_leaf + self.in_tag else min(self.ranges[part], default=0)

    @cached_property
    def most(self) -> list[int]:
        """By tree: the most that it adds to all totals together."""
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
        """A total this high has won. None if no total can get there before the last tree."""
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


def _vectors(gains: Sequence[Gain], outputs: int) -> Vectors:
    width = bytes_for(max(amount for gain in gains for _, amount in gain))
    lead = bytes_for(2 * outputs - 1)
    sparse_size = sum(max(1, len(gain)) for gain in gains) * (lead + width)
    dense = len(gains) * outputs * width <= sparse_size + len(gains)  # an offset is longer than an index
    data, index = bytearray(), {}
    for number, gain in enumerate(gains):
        index[gain] = number if dense else len(data)
        if dense:
            amounts = dict(gain)
            data += b"".join(amounts.get(output, 0).to_bytes(width, "little") for output in range(outputs))
        else:
            for at, (output, amount) in enumerate(gain or ((0, 0),), 1):
                data += (2 * output + (at >= len(gain))).to_bytes(lead, "little")
                data += amount.to_bytes(width, "little")
    return Vectors(bytes(data), index, outputs * width if dense else 1, 0 if dense else lead, width)
