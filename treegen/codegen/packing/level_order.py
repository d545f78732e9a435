"""Subtrees as a succinct table, for chips that read whole words and count bits quickly.

The splits of all subtrees are numbered level by level, roots first, so no split stores where its
children are. Two bits for each split say which children are leaves, and counting the ones before a
bit gives that child's number. This is Jacobson's level-order representation, with a rank directory.

    tests      for each split, a grid and a step on it (see grids.py and decimals.py)
    grids, terms, masks, tags: only where the model needs them
    leaves     in the order of the ones in the shape
    directory  for each word of the shape, how many leaves come before it
    shape      from the start of a word, two bits for each split: its yes child, then its no child
"""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from treegen.codegen.ir.program import Node, Test
from treegen.codegen.packing.decimals import Decimals, find_decimals
from treegen.codegen.packing.grid_search import bits_taken, fit_bit_grids, shared_zeros
from treegen.codegen.packing.grids import Grids
from treegen.codegen.packing.layout import Layout
from treegen.codegen.packing.records import BITS, Record, fit_record

WORD = 32
HALF_WINDOW = 17  # the bits that a word holds from any bit of its first half on
SHORT_WINDOW = 25  # and from any bit of its first byte on
DECIMAL_CODE = 80  # about the bytes of code that decimal edges take
Columns = Mapping[str, Sequence[int]]  # the values of each field, by record


@dataclass(frozen=True)
class Section:
    """An array of records that are all as long as each other."""

    start: int  # in bits
    record: Record
    columns: Columns

    @property
    def count(self) -> int:
        return max(map(len, self.columns.values()), default=0)

    @property
    def end(self) -> int:
        return self.start + self.record.bits * self.count

    def digits(self) -> str:
        """The section in binary, last record first."""
        if not self.record.bits:
            return ""
        records = [0] * self.count
        for name, (offset, bits, low) in self.record.fields.items():
            if bits:
                records = [
                    record + (value - low << offset) for record, value in zip(records, self.columns[name])
                ]
        return "".join(map(f"{{:0{self.record.bits}b}}".format, reversed(records)))


def _fit_tests(layout: Layout) -> tuple[Grids, Decimals | None]:
    """Decimal edges are slower, so only a layout that is all table gets them, if they save bytes."""
    program = layout.program
    tests = [node.test for node in layout.cold if node.test]
    grids = fit_bit_grids(program, tests)
    if layout.hot or not program.input_type.is_float or not all(map(program.is_plain, tests)):
        return grids, None
    if decimals := find_decimals({test.limit + 1 for test in tests}):
        counted = fit_bit_grids(program, _counted(tests, decimals))
        added = len(tests) * decimals.correction_bits + 8 * DECIMAL_CODE
        if bits_taken(counted, len(tests)) + added < bits_taken(grids, len(tests)):
            return counted, decimals
    return grids, None


def _counted(tests: Sequence[Test], decimals: Decimals) -> list[Test]:
    """The tests with counts in place of their edges."""
    return [test._replace(limit=decimals.counts[test.limit + 1] - 1) for test in tests]


class LevelOrderTable:
    def __init__(self, layout: Layout) -> None:
        self.program = layout.program
        self.grids, self.decimals = _fit_tests(layout)
        self.kinds = {kind for _, kind in self.grids.points}
        self.has_numbers = any(kind == "below" and at < self.program.inputs for at, kind in self.grids.points)
        self.sections: dict[str, Section] = {}
        self.base_shift = 0  # a grid's base is stored without this many low bits, which are all zero
        roots = [*layout.whole, *layout.parts]
        self.numbers = {root: at for at, (_, root) in enumerate(roots)}
        self.roots = len(roots)

        splits: list[tuple[int, Node]] = list(roots)
        shape = []
        leaves = []
        for tree, split in splits:  # the list grows as it is read
            for child in split.children:
                shape.append(int(child.test is None))
                if child.test:
                    splits.append((tree, child))
                else:
                    leaves.append(layout.leaves.values[tree][child.gain])
        self._add_tests([split.test for _, split in splits if split.test])
        leaf_parts = {part: [leaf[part] for leaf in leaves] for part in layout.leaves.in_leaf}
        self._add("leaves", leaf_parts, layout.leaves.record)
        tags = [layout.leaves.tag(tree) for tree, _ in layout.whole]
        self._add("tags", {part: [tag[part] for tag in tags] for part in layout.leaves.in_tag})
        self._add_directory(shape)
        self.shape_start = -(-self._end // WORD) * WORD
        flag = fit_record({"is_leaf": (0, 1)}, BITS)
        self.sections["shape"] = Section(self.shape_start, flag, {"is_leaf": shape})

    @property
    def _end(self) -> int:
        return max((section.end for section in self.sections.values()), default=0)

    @property
    def size(self) -> int:
        """In bytes. Bits are read from two words at a time, which is why the shape comes last."""
        return 4 * -(-self._end // WORD)

    @cached_property
    def window(self) -> int:
        """How many bits one read must give. The fewer they are, the simpler the read on most chips."""
        widest = max(section.record.bits for section in self.sections.values())
        return next((window for window in (HALF_WINDOW, SHORT_WINDOW) if widest <= window), WORD)

    @cached_property
    def words(self) -> tuple[int, ...]:
        bits = sum(int(section.digits() or "0", 2) << section.start for section in self.sections.values())
        return struct.unpack(f"<{self.size // 4}I", bits.to_bytes(self.size, "little"))

    def _add(self, name: str, columns: Columns, record: Record | None = None) -> None:
        self.sections[name] = Section(self._end, record or fit_record(columns, BITS), columns)

    def _add_directory(self, shape: Sequence[int]) -> None:
        ones = [sum(shape[at : at + WORD]) for at in range(0, len(shape), WORD)]
        self.most_ones = max(ones)
        self._add("directory", {"leaves": list(accumulate(ones[:-1], initial=0))})

    def _add_tests(self, tests: Sequence[Test]) -> None:
        program = self.program
        grids = self.grids
        corrections = {}
        if self.decimals:
            corrections["correction"] = [self.decimals.corrections[test.limit + 1] for test in tests]
            tests = _counted(tests, self.decimals)
        places = [grids.places[test] for test in tests]
        steps = [step for _, step in places]
        if grids.direct and grids.grids[0].kind == "below":  # the fields' own lows serve as the base
            steps = [test.limit + 1 >> grids.grids[0].shift for test in tests]
        columns = {"grid": [grid for grid, _ in places], "step": steps, **corrections}
        self.diverts_missing = any(map(program.diverts_missing, grids.places))
        if self.diverts_missing:
            usual = next(test.missing for test in tests if program.diverts_missing(test))
            columns["missing"] = [test.missing if program.is_plain(test) else usual for test in tests]
        self._add("tests", columns)
        if not grids.direct:
            self._add_grids()
        self.mask_bits = max((max(mask) + 1 for mask in grids.masks), default=0)
        flags = [int(level in mask) for mask in grids.masks for level in range(self.mask_bits)]
        self._add("masks", {"holds": flags}, fit_record({"holds": (0, 1)}, BITS))

    def _add_grids(self) -> None:
        """A grid names an input or, for a sum, its first term."""
        terms: dict[str, list[int]] = {"column": [], "exponent": [], "minus": [], "last": []}
        first_terms = {}
        for feature in dict.fromkeys(grid.feature for grid in self.grids.grids):
            if own := self.program.terms(feature):
                first_terms[feature] = len(terms["column"])
                terms["column"] += [term.column for term in own]
                terms["exponent"] += [term.exponent for term in own]
                terms["minus"] += [int(term.sign < 0) for term in own]
                terms["last"] += [0] * (len(own) - 1) + [1]
        grids = self.grids.grids
        self.base_shift = shared_zeros([grid.base for grid in grids])
        columns = {
            "column": [first_terms.get(grid.feature, grid.feature) for grid in grids],
            "shift": [grid.shift for grid in grids],
            "is_sum": [int(grid.feature in first_terms) for grid in grids],
            "below": [int(grid.kind == "below") for grid in grids],
            "equal": [int(grid.kind == "equal") for grid in grids],
            "base": [grid.base >> self.base_shift for grid in grids],
        }
        needed = {
            "shift": any(self.sections["tests"].columns["step"]),
            "is_sum": self.has_numbers,
            "equal": {"equal", "among"} <= self.kinds,
        }
        columns |= {field: [0] * len(grids) for field, is_needed in needed.items() if not is_needed}
        self._add("grids", columns)
        if first_terms:
            self._add("terms", terms)
