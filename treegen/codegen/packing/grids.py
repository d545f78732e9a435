"""How tests are stored in a packed table: each split names a grid, and a step on it.

A grid is one feature with evenly spaced edges, `base + (step << shift)`, and a test holds when the
value is below its edge. For levels, the step is the one level to equal, or the number of a bit mask.
Long steps mean a grid for each feature, and steps of no bits a list of the distinct tests; the
cheapest length wins. Where one grid suits every input, the split names the input instead.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

from treegen.codegen.ir.program import Program, Test, sum_range
from treegen.codegen.packing.records import Record, bytes_for, fit_record
from treegen.model.sums import Term

Kind = Literal["below", "equal", "among"]
Points = dict[tuple[int, Kind], dict[int, list[Test]]]  # the tests, by feature and kind, then by edge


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
        fixed = self.base_field[0] + self.options.size()
        term = self.term.size()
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
        low = min(grid.base for grid in self.grids)
        high = max(grid.base for grid in self.grids)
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
        kind = grid.kind
        is_sum = self._is_sum(grid)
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
