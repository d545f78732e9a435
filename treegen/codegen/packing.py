"""Subtrees as a packed table.

    split := head, then its leaves (yes first), or if it has none the size of its yes subtree;
             then its subtrees (yes first)
    tree  := its size, a split, its tag

Each part is padded to a whole number of units: bits for the least flash, or bytes for speed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from treegen.codegen.grids import fit_grids
from treegen.codegen.leaves import Leaves
from treegen.codegen.program import Node, Program
from treegen.codegen.records import Record, fit_record

Subtree = tuple[int, Node]  # with the number of its tree


class Packed:
    def __init__(
        self, program: Program, leaves: Leaves, whole: Sequence[Subtree], parts: Sequence[Subtree], unit: int
    ) -> None:
        """`whole` trees are walked one after another from position 0. Branch code jumps into the `parts`."""
        self.unit, self.leaves = unit, leaves
        splits = [node for _, root in (*whole, *parts) for node in root.walk() if node.test]
        tests = [node.test for node in splits if node.test]
        self.grids = fit_grids(program, tests, unit)
        self.diverts_missing = any(map(program.diverts_missing, self.grids.places))
        chosen, steps = zip(*self.grids.places.values())
        outcomes = {test.missing for test in tests if test.levels is None and test.feature < program.inputs}
        self.head = fit_record(
            {
                "step": {0, *steps},
                "grid": chosen,
                "yes_leaf": {not node.children[0].test for node in splits},
                "no_leaf": {not node.children[1].test for node in splits},
                "missing": outcomes if self.diverts_missing else (),
            },
            unit,
        )
        self.leaf, self.tag = (
            fit_record({part: leaves.ranges[part] for part in held}, unit)
            for held in (leaves.in_leaf, leaves.in_tag)
        )
        self.skip, self._sizes = self._fit_skips(splits)
        self.length = fit_record({"length": {0, *(self._sizes[root] for _, root in whole)}}, unit)

        self._data, self._pending, self._bits = bytearray(), 0, 0
        for tree, root in whole:
            self._write(self.length, length=self._sizes[root])
            self._write_subtree(tree, root)
            self._write(self.tag, **leaves.tag(tree))
        self.end = self._position  # of the whole trees
        self.entries: dict[Node, int] = {}
        for tree, root in parts:
            self.entries[root] = self._position
            self._write_subtree(tree, root)
        self.size = self._position

    def tables(self) -> dict[str, bytes]:
        return {
            "splits": bytes(self._data) + bytes([self._pending] * (self._bits > 0)),
            **self.grids.tables(),
        }

    def _fit_skips(self, splits: Sequence[Node]) -> tuple[Record, dict[Node, int]]:
        """Longer skips make longer subtrees, so widen them until they settle."""
        head, leaf, skip = self.head.size(self.unit), self.leaf.size(self.unit), fit_record({"skip": ()})
        while True:
            sizes: dict[Node, int] = {}
            skipped, room = {0}, skip.size(self.unit)
            for node in reversed(splits):
                yes, no = node.children
                sizes[node] = head + sizes.get(yes, leaf) + sizes.get(no, leaf)
                if yes.test and no.test:
                    sizes[node] += room
                    skipped.add(sizes[yes])
            skip = fit_record({"skip": skipped}, self.unit)
            if skip.size(self.unit) == room:
                return skip, sizes

    def _write_subtree(self, tree: int, root: Node) -> None:
        for record, values in self._records(tree, root):
            self._write(record, **values)

    def _records(self, tree: int, root: Node) -> Iterator[tuple[Record, dict[str, int]]]:
        for node in root.walk():
            if node.test:
                (yes, no), (grid, step) = node.children, self.grids.places[node.test]
                flags = {"yes_leaf": not yes.test, "no_leaf": not no.test, "missing": node.test.missing}
                yield self.head, {"grid": grid, "step": step, **flags}
                if yes.test and no.test:
                    yield self.skip, {"skip": self._sizes[yes]}
                yield from (
                    (self.leaf, self.leaves.values[tree][end.gain]) for end in (yes, no) if not end.test
                )

    def _write(self, record: Record, **values: int) -> None:
        self._pending |= record.encode(**values) << self._bits
        self._bits += record.size(self.unit) * self.unit
        while self._bits >= 8:
            self._data.append(self._pending & 255)
            self._pending, self._bits = self._pending >> 8, self._bits - 8

    @property
    def _position(self) -> int:
        return (8 * len(self._data) + self._bits) // self.unit
