"""Subtrees as a packed table.

    tree  := its length and tag, then a split
    split := head, tail, then its subtrees (yes first)
    tail  := its leaves (yes first) or, if it has none, how far to skip the yes subtree

A split is padded to a whole number of units: bits for the least flash, or bytes for speed. In a
table of bits a tail can start with a flag for a twig, a yes subtree of one split, whose size is known.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Literal

import numpy as np

from treegen.codegen.ir.program import Node
from treegen.codegen.packing.grids import Grids
from treegen.codegen.packing.leaves import Leaves
from treegen.codegen.packing.records import BITS, Field, Record, fit_record, whole_bytes

Subtree = tuple[int, Node]  # with the number of its tree
Kind = Literal["two leaves", "one leaf", "twig", "skip"]
KINDS: tuple[Kind, ...] = ("two leaves", "one leaf", "twig", "skip")

TWIG_CODE = 8 * 26  # bits of code that it takes to handle twigs
TIGHT_GAIN = 0.93  # a tail that shares a byte with the head is slower, so it must shrink the table to this


class Shapes:
    """The kinds and extents of splits that are listed parents first, as arrays."""

    def __init__(self, splits: Sequence[Node]) -> None:
        self.under_yes = np.array([node.children[0].splits for node in splits])
        self.under_no = np.array([node.splits for node in splits]) - 1 - self.under_yes

    def kinds(self, has_twigs: bool) -> np.ndarray:
        """Return each split's place in KINDS."""
        kinds = (self.under_yes > 0).astype(int) + (self.under_no > 0)
        is_twig = (self.under_yes == 1) & has_twigs
        return kinds + ((kinds == 2) & ~is_twig)


class Format:
    """Where a split keeps what, in bits."""

    def __init__(self, head: Record, leaf: Record, shapes: Shapes, unit: int, tail: int, twigs: bool) -> None:
        self.head = head
        self.leaf = leaf
        self.unit = unit
        self.tail = tail
        self.twig = Field(tail, int(twigs), 0)
        self.skip = Field(tail + twigs, 0, 0)  # in units
        self.kinds = shapes.kinds(twigs)
        self._measure(shapes)
        while (bits := int(self.skips.max()).bit_length()) > self.skip.bits:
            self.skip = self.skip._replace(bits=bits)  # which makes subtrees longer again
            self._measure(shapes)
        self.total = int(self.starts[-1])
        self.kinds_in_use = [KINDS[kind] for kind in dict.fromkeys(self.kinds.tolist())]

    def _measure(self, shapes: Shapes) -> None:
        """Work out the size of each kind, where each split starts, and how far each one skips."""
        ends: dict[Kind, int] = {
            "two leaves": self.tail + 2 * self.leaf.bits,
            "one leaf": self.tail + self.leaf.bits,
            "twig": self.skip.offset,
            "skip": self.skip.offset + self.skip.bits,
        }
        self.sizes = {kind: end + -end % self.unit for kind, end in ends.items()}
        self.starts = np.append(0, np.array([self.sizes[kind] for kind in KINDS])[self.kinds].cumsum())
        after = np.arange(1, len(self.starts))
        yes_subtrees = self.starts[after + shapes.under_yes] - self.starts[after]
        self.skips = np.where(self.kinds == KINDS.index("skip"), yes_subtrees // self.unit, 0)

    def leaf_field(self, second: bool, part: str) -> Field:
        field = self.leaf[part]
        return field._replace(offset=self.tail + second * self.leaf.bits + field.offset)


class Packed:
    """The `whole` trees are walked one after another from the start. Branch code jumps into the `parts`."""

    def __init__(
        self,
        leaves: Leaves,
        grids: Grids,
        splits: Sequence[Node],
        whole: Sequence[Subtree],
        parts: Sequence[Subtree],
        unit: int,
    ) -> None:
        """`splits` lists those of the whole trees and then of the parts, parents first."""
        self.leaves = leaves
        self.grids = grids
        self.splits = splits
        self.whole = whole
        self.subtrees = [*whole, *parts]
        self.diverts_missing = any(map(leaves.program.diverts_missing, grids.places))
        self.format = self._best_format(Shapes(splits), unit)

        self.firsts = list(accumulate((root.splits for _, root in self.subtrees), initial=0))
        lengths = [whole_bytes(bits) for bits in np.diff(self.format.starts[self.firsts]).tolist()]
        tags = {part: leaves.ranges[part] for part in leaves.in_tag}
        self.tree = fit_record({"length": {0, *lengths[: len(whole)]}} | tags)
        self.end = len(whole) * self.tree.size() + sum(lengths[: len(whole)])  # of the whole trees
        offsets = list(accumulate(lengths[len(whole) :], initial=self.end))
        self.entries = {root: offset for (_, root), offset in zip(parts, offsets)}
        self.size = offsets[-1] + grids.table_bytes

    def _best_format(self, shapes: Shapes, unit: int) -> Format:
        program = self.leaves.program
        places = self.grids.places
        head = {
            "step": {0, *(step for _, step in places.values())},
            "grid": {self.grids.numbers[grid] for grid, _ in places.values()},
            "yes_leaf": set((shapes.under_yes == 0).tolist()),
            "no_leaf": set((shapes.under_no == 0).tolist()),
            "missing": {test.missing for test in places if program.is_plain(test) and self.diverts_missing},
        }
        tight = fit_record(head, BITS)
        leaf = self.leaves.record
        plain = Format(tight, leaf, shapes, unit, tight.bits, twigs=False)
        if unit == BITS:
            twigs = Format(tight, leaf, shapes, unit, tight.bits, twigs=True)
            return twigs if twigs.total + TWIG_CODE < plain.total else plain
        roomy = Format(fit_record(head), leaf, shapes, unit, 8 * tight.size(), twigs=False)
        return roomy if plain.total > TIGHT_GAIN * roomy.total else plain

    def tables(self) -> dict[str, bytes]:
        data = bytearray()
        for at, (tree, _) in enumerate(self.subtrees):
            digits = "".join(reversed(list(self._records(tree, range(*self.firsts[at : at + 2])))))
            body = int("0" + digits, 2).to_bytes(whole_bytes(len(digits)), "little")
            if at < len(self.whole):
                data += self.tree.to_bytes(length=len(body), **self.leaves.tag(tree))
            data += body
        return {"splits": bytes(data), **self.grids.tables()}

    def _records(self, tree: int, places: range) -> Iterator[str]:
        """Each split in binary."""
        form = self.format
        for at in places:
            node = self.splits[at]
            assert node.test
            yes, no = node.children
            grid, step = self.grids.places[node.test]
            flags = {"yes_leaf": not yes.test, "no_leaf": not no.test, "missing": node.test.missing}
            record = form.head.encode(grid=self.grids.numbers[grid], step=step, **flags)
            for place, leaf in enumerate(child for child in node.children if not child.test):
                record |= self.leaves.code(tree, leaf.gain) << form.tail + place * form.leaf.bits
            kind = KINDS[form.kinds[at]]
            if kind == "twig":
                record |= 1 << form.twig.offset
            elif kind == "skip":
                record |= int(form.skips[at]) << form.skip.offset
            if size := form.sizes[kind]:
                yield f"{record:0{size}b}"
