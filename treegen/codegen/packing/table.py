"""Subtrees as a packed table.

    tree  := its length and tag, then a split
    split := head, tail, then its subtrees (yes first)
    tail  := its leaves (yes first) or, if it has none, how far to skip the yes subtree

A split is padded to a whole number of units: bits for the least flash, or bytes for speed. In a
table of bits a tail can start with a flag for a twig, a yes subtree of one split, whose size is known.
"""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from treegen.codegen.ir.program import Node
from treegen.codegen.packing.grids import Grids
from treegen.codegen.packing.leaves import Leaves
from treegen.codegen.packing.records import BITS, Field, Record, fit_record, whole_bytes

Subtree = tuple[int, Node]  # with the number of its tree
Kind = Literal["two leaves", "one leaf", "twig", "skip"]

TWIG_CODE = 8 * 26  # bits of code that it takes to handle twigs
TIGHT_GAIN = 0.93  # a tail that shares a byte with the head is slower, so it must shrink the table to this


class Format:
    """Where a split keeps what, in bits."""

    def __init__(
        self, head: Record, leaf: Record, splits: Sequence[Node], unit: int, tail: int, twigs: bool
    ) -> None:
        self.head, self.leaf, self.unit, self.tail = head, leaf, unit, tail
        self.twig = Field(tail, int(twigs), 0)
        self.skip = Field(tail + twigs, 0, 0)  # in units
        self.kinds = {node: self._kind(node) for node in splits}
        while (bits := self._measure(splits).bit_length()) > self.skip.bits:
            self.skip = self.skip._replace(bits=bits)  # which makes subtrees longer again
        self.total = sum(self.sizes[kind] * count for kind, count in Counter(self.kinds.values()).items())

    def _kind(self, node: Node) -> Kind:
        yes, no = node.children
        if yes.test and no.test:
            return "twig" if self.twig.bits and yes.splits == 1 else "skip"
        return "one leaf" if yes.test or no.test else "two leaves"

    def _measure(self, splits: Sequence[Node]) -> int:
        """Work out the sizes, and return the longest skip."""
        ends: dict[Kind, int] = {
            "two leaves": self.tail + 2 * self.leaf.bits,
            "one leaf": self.tail + self.leaf.bits,
            "twig": self.skip.offset,
            "skip": self.skip.offset + self.skip.bits,
        }
        self.sizes = {kind: end + -end % self.unit for kind, end in ends.items()}
        self.subtrees: dict[Node, int] = {}
        longest = 0
        for node in reversed(splits):
            yes, no = self.subtrees.get(node.children[0], 0), self.subtrees.get(node.children[1], 0)
            self.subtrees[node] = self.sizes[kind := self.kinds[node]] + yes + no
            longest = max(longest, yes) if kind == "skip" else longest
        return longest // self.unit

    def leaf_field(self, second: bool, part: str) -> Field:
        field = self.leaf[part]
        return field._replace(offset=self.tail + second * self.leaf.bits + field.offset)


class Packed:
    def __init__(
        self, leaves: Leaves, grids: Grids, whole: Sequence[Subtree], parts: Sequence[Subtree], unit: int
    ) -> None:
        """`whole` trees are walked one after another from the start. Branch code jumps into the `parts`."""
        self.leaves = leaves
        program = leaves.program
        splits = [node for _, root in (*whole, *parts) for node in root.walk() if node.test]
        tests = [node.test for node in splits if node.test]
        self.grids = grids
        self.diverts_missing = any(map(program.diverts_missing, self.grids.places))
        chosen, steps = zip(*self.grids.places.values())
        outcomes = {test.missing for test in tests if test.levels is None and test.feature < program.inputs}
        head = {
            "step": {0, *steps},
            "grid": {self.grids.numbers[grid] for grid in chosen},
            "yes_leaf": {not node.children[0].test for node in splits},
            "no_leaf": {not node.children[1].test for node in splits},
            "missing": outcomes if self.diverts_missing else (),
        }
        tight, leaf = fit_record(head, BITS), leaves.record
        self.format = Format(tight, leaf, splits, unit, tight.bits, twigs=False)
        if unit == BITS:
            twigs = Format(tight, leaf, splits, unit, tight.bits, twigs=True)
            self.format = twigs if twigs.total + TWIG_CODE < self.format.total else self.format
        else:
            roomy = Format(fit_record(head), leaf, splits, unit, 8 * tight.size(), twigs=False)
            self.format = roomy if self.format.total > TIGHT_GAIN * roomy.total else self.format

        bodies = {root: self._pack(tree, root) for tree, root in (*whole, *parts)}
        lengths = {0, *(len(bodies[root]) for _, root in whole)}
        self.tree = fit_record({"length": lengths} | {part: leaves.ranges[part] for part in leaves.in_tag})
        self._data = bytearray()
        for tree, root in whole:
            self._data += self.tree.to_bytes(length=len(bodies[root]), **leaves.tag(tree)) + bodies[root]
        self.end = len(self._data)  # of the whole trees
        self.entries: dict[Node, int] = {}
        for _, root in parts:
            self.entries[root] = len(self._data)
            self._data += bodies[root]

    def tables(self) -> dict[str, bytes]:
        return {"splits": bytes(self._data), **self.grids.tables()}

    def _pack(self, tree: int, root: Node) -> bytes:
        form, values, records = self.format, self.leaves.values[tree], []
        leaf = functools.cache(lambda gain: form.leaf.encode(**values[gain]))
        for node in root.walk():
            if not node.test:
                continue
            (yes, no), (grid, step), kind = node.children, self.grids.places[node.test], form.kinds[node]
            flags = {"yes_leaf": not yes.test, "no_leaf": not no.test, "missing": node.test.missing}
            record = form.head.encode(grid=self.grids.numbers[grid], step=step, **flags)
            for at, child in enumerate(child for child in node.children if not child.test):
                record |= leaf(child.gain) << form.tail + at * form.leaf.bits
            if kind == "twig":
                record |= 1 << form.twig.offset
            elif kind == "skip":
                record |= form.subtrees[yes] // form.unit << form.skip.offset
            records.append(f"{record:0{form.sizes[kind]}b}" if form.sizes[kind] else "")
        return int("0" + "".join(reversed(records)), 2).to_bytes(whole_bytes(form.subtrees[root]), "little")
