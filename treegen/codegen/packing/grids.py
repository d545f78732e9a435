"""How tests are stored in a packed table: each split names a grid, and a step on it.

A grid is one feature with evenly spaced edges, `base + (step << shift)`, and a test holds when the
value is below its edge. For levels, the step is the one level to equal, or the number of a bit mask.
Long steps mean a grid for each feature, and steps of no bits a list of the distinct tests; the
cheapest length wins. Where one grid suits every input, the split names the input instead.
"""

from __future__ import annotations

import bisect
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from treegen.codegen.ir.program import Program, Test, sum_range
from treegen.codegen.packing.records import BYTES, Record, bytes_for, fit_record
from treegen.model.sums import Term

Kind = Literal["below", "equal", "among"]
Points = dict[tuple[int, Kind], dict[int, list[Test]]]  # the tests, by feature and kind, then by edge

MAX_TEST_BITS = {False: 37, True: 29}  # what an AVR has registers for, without and with sums
LOOKUP_CODE = 30  # about the bytes of code that reading a grid takes
LOOKUP_SLOWDOWN = 1.4  # a table of whole bytes is there for speed, so grids must save this much in it
SHORT_MASK = 32  # up to this many levels, a mask for one level is cheaper than code for equality


class Grid(NamedTuple):
    feature: int
    kind: Kind
    base: int = 0
    shift: int = 0


@dataclass(frozen=True)
class Grids:
    program: Program
    grids: Sequence[Grid]
    runs: Sequence[Sequence[int]]  # by grid: its edges, in order
    points: Points
    masks: Sequence[frozenset[int]]
    direct: bool = False  # splits name inputs, and share the one grid
    stride: int = 0  # bytes; a grid with many terms takes several strides, and so several numbers

    @cached_property
    def places(self) -> dict[Test, tuple[int, int]]:
        """The grid (or input, when direct) and the step. Slow, so candidates are priced without it."""
        if self.direct:
            return {
                test: (test.feature, self._step(self.grids[0], edge))
                for edges in self.points.values()
                for edge, same in edges.items()
                for test in same
            }
        return {
            test: (at, self._step(grid, edge))
            for at, (grid, run) in enumerate(zip(self.grids, self.runs))
            for edge in run
            for test in self.points[grid.feature, grid.kind][edge]
        }

    @cached_property
    def step_bits(self) -> int:
        ends = self.runs[0] if self.direct else [run[-1] for run in self.runs]
        grids = [self.grids[0]] * len(ends) if self.direct else self.grids
        return max(map(self._step, grids, ends)).bit_length()

    def _step(self, grid: Grid, edge: int) -> int:
        if self.direct:  # with a base of 0, negative edges are two's complement
            return (edge - grid.base) % 256**self.program.input_type.size >> grid.shift
        return (edge - grid.base) >> grid.shift if grid.kind == "below" else edge

    @cached_property
    def _varieties(self) -> list[Grid]:
        """The grids that differ in more than their base."""
        return list({(grid.feature, grid.kind, grid.shift): grid for grid in self.grids}.values())

    @cached_property
    def numbers(self) -> Sequence[int]:
        """What a split stores for each grid, and last the number of strides in the table."""
        if self.direct:
            return range(self.program.inputs + 1)
        return [0, *accumulate(-(-size // self.stride) if self.stride else 1 for size in self.sizes)]

    @cached_property
    def sizes(self) -> list[int]:
        fixed, term = self.base_field[0] + self.options.size(), self.term.size()
        terms = {feature: len(self.program.terms(feature)) or 1 for feature, _ in self.points}
        return [fixed + term * terms.get(grid.feature, 1) for grid in self.grids]

    @cached_property
    def width(self) -> int:
        """Bytes that hold any value and edge, signed unless that is one byte of uint8."""
        kind = self.program.input_type
        spans = [sum_range(terms, kind) for grid in self.grids if (terms := self.program.terms(grid.feature))]
        if not spans:
            return kind.size
        plain = kind.size if len(spans) < len(self.grids) else 2
        return max(plain, *(bytes_for(2 * max(high - low, high, -low)) for low, high in spans))

    @cached_property
    def base_field(self) -> tuple[int, int]:
        """A base is stored as whole bytes above a common low: (bytes, low)."""
        low, high = min(grid.base for grid in self.grids), max(grid.base for grid in self.grids)
        size = bytes_for(high - low)
        return size, 0 if size and low >= 0 and bytes_for(high) == size else low

    @cached_property
    def options(self) -> Record:
        rows = [self._options(grid) for grid in self._varieties]
        return fit_record({name: {row[name] for row in rows} for name in rows[0]})

    @cached_property
    def term(self) -> Record:
        rows = [row for grid in self._varieties for row in self._terms(grid)]
        return fit_record({name: {row[name] for row in rows} for name in rows[0]})

    @cached_property
    def most_terms(self) -> int:
        return max(len(self.program.terms(grid.feature)) or 1 for grid in self.grids)

    @cached_property
    def mask_stride(self) -> int:
        return max((max(mask) // 8 + 1 for mask in self.masks), default=0)

    @property
    def table_bytes(self) -> int:
        grids = self.sizes[0] if self.direct else self.stride * self.numbers[-1]
        return grids + self.mask_stride * len(self.masks)

    def tables(self) -> dict[str, bytes]:
        size, low = self.base_field
        grids = (
            (grid.base - low).to_bytes(size, "little")
            + self.options.to_bytes(**self._options(grid))
            + b"".join(self.term.to_bytes(**term) for term in self._terms(grid))
            for grid in self.grids
        )
        masks = (
            sum(1 << level for level in mask).to_bytes(self.mask_stride, "little") for mask in self.masks
        )
        return {
            "grids": b"".join(grid + bytes(-len(grid) % (self.stride or 1)) for grid in grids),
            "masks": b"".join(masks),
        }

    def _options(self, grid: Grid) -> dict[str, int]:
        kind, is_sum = grid.kind, self._is_sum(grid)
        return {"shift": grid.shift, "sum": is_sum, "below": kind == "below", "equal": kind == "equal"}

    def _is_sum(self, grid: Grid) -> bool:
        return grid.feature >= self.program.inputs or (grid.kind == "below" and self._inputs_are_sums)

    @cached_property
    def _inputs_are_sums(self) -> bool:
        """Beside sums, a plain input is best read as a sum of one term, so that one routine serves."""
        program = self.program
        has_sums = any(feature >= program.inputs for feature, _ in self.points)
        tests = (test for edges in self.points.values() for same in edges.values() for test in same)
        return has_sums and not any(map(program.diverts_missing, tests))

    def _terms(self, grid: Grid) -> Iterator[dict[str, int]]:
        terms = self.program.terms(grid.feature) or (Term(grid.feature),)
        for at, (column, sign, exponent) in enumerate(terms, 1):
            yield {"column": column, "exponent": exponent, "minus": sign < 0, "last": at == len(terms)}


def fit_grids(program: Program, tests: Sequence[Test], unit: int) -> Grids:
    """The cheapest way to store `tests`, which has one entry for each split."""
    distinct = list(dict.fromkeys(tests))
    flags = 2 + any(map(program.diverts_missing, distinct))

    def table_bytes(number_bits: int, step_bits: int) -> float:
        return len(tests) * math.ceil((number_bits + step_bits + flags) / unit) * unit / 8

    def priced(grids: Grids) -> tuple[float, Grids]:
        step_bits = grids.step_bits
        if grids.direct:
            inputs = [feature for feature, _ in grids.points]
            return table_bytes((max(inputs) - min(inputs)).bit_length(), step_bits), grids
        sizes, best = Counter(grids.sizes), (math.inf, 0)
        for stride in range(max(sizes), 0, -1):
            strides = sum(-(-size // stride) * count for size, count in sizes.items())
            if (bits := (strides - 1).bit_length()) + step_bits <= MAX_TEST_BITS[bool(program.sums)]:
                best = min(best, (table_bytes(bits, step_bits) + stride * strides, stride))
        size = best[0] if max(sizes) else table_bytes(0, step_bits)
        size += LOOKUP_CODE + 10 * bool(grids.options["shift"].bits)
        return size * (LOOKUP_SLOWDOWN if unit == BYTES else 1), replace(grids, stride=best[1])

    return min(map(priced, _candidates(program, distinct)), key=lambda pair: pair[0])[1]


def _candidates(program: Program, tests: list[Test]) -> Iterator[Grids]:
    """Faster ones come first, so that they win a tie."""
    sets = [test.levels for test in tests if test.levels is not None]
    use_masks = any(len(levels) > 1 for levels in sets)
    all_masks = use_masks and all(max(levels) < SHORT_MASK for levels in sets)
    masks = {levels: None for levels in sets if all_masks or len(levels) > 1}
    numbers = {levels: at for at, levels in enumerate(masks)}
    points: Points = defaultdict(lambda: defaultdict(list))
    for test in tests:
        if test.levels is None:
            points[test.feature, "below"][test.limit + 1].append(test)
        elif test.levels in numbers:
            points[test.feature, "among"][numbers[test.levels]].append(test)
        else:
            points[test.feature, "equal"][min(test.levels)].append(test)

    if len({kind for _, kind in points}) == 1 and all(feature < program.inputs for feature, _ in points):
        kind, every = next(iter(points))[1], sorted({edge for edges in points.values() for edge in edges})
        ways = [(0, 0), (every[0], 0), (every[0], _spacing(every))] if kind == "below" else [(0, 0)]
        for base, shift in ways:
            yield Grids(program, [Grid(0, kind, base, shift)], [every], points, list(masks), direct=True)

    ordered = {key: sorted(edges) for key, edges in points.items()}
    spaced = {key: _spacing(edges) for key, edges in ordered.items() if key[1] == "below" and len(edges) > 1}
    for shifts in ({}, spaced)[: 1 + any(spaced.values())]:
        usual = min(shifts.values(), default=0)
        longest = max(
            ((edges[-1] - edges[0]) >> shifts.get(key, 0)).bit_length() for key, edges in ordered.items()
        )
        for bits in _step_lengths(ordered, shifts, longest):
            grids: list[Grid] = []
            runs: list[list[int]] = []
            for (feature, kind), edges in ordered.items():
                shift = shifts.get((feature, kind), usual)
                own = _runs(edges, 1 << bits + shift) if kind == "below" else [edges]
                grids += [Grid(feature, kind, run[0] if kind == "below" else 0, shift) for run in own]
                runs += own
            yield Grids(program, grids, runs, points, list(masks))


def _step_lengths(
    ordered: dict[tuple[int, Kind], list[int]], shifts: dict[tuple[int, Kind], int], longest: int
) -> Iterator[int]:
    """The shortest step for each length of the grid's number, since longer ones gain next to nothing."""
    counts = [0] * (longest + 1)
    for key, edges in ordered.items():
        shift, gap = shifts.get(key, 0), min((b - a for a, b in pairwise(edges)), default=math.inf)
        for bits in range(longest + 1):
            reach = 1 << bits + shift
            counts[bits] += len(edges) if reach <= gap else len(_runs(edges, reach))
    for bits, count in reversed(list(enumerate(counts))):
        if bits == 0 or counts[bits - 1] > count * 1.1 or bits == longest:
            yield bits


def _runs(edges: list[int], reach: int) -> list[list[int]]:
    """Cut sorted edges into the fewest runs that each span less than `reach`."""
    runs, first = [], 0
    while first < len(edges):
        runs.append(edges[first : (first := bisect.bisect_left(edges, edges[first] + reach, first))])
    return runs


def _spacing(edges: Sequence[int]) -> int:
    """The largest shift that keeps every edge a whole number of steps from the first."""
    common = math.gcd(*(edge - edges[0] for edge in edges))
    return max(0, (common & -common).bit_length() - 1)
