"""Choosing the grids that store a table's tests in the fewest bytes, by trying each length of step."""

from __future__ import annotations

import bisect
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from treegen.codegen.ir.program import Program, Test
from treegen.codegen.packing.grids import Grid, Grids, Kind, Points
from treegen.codegen.packing.records import BYTES

MAX_TEST_BITS = {False: 37, True: 29}  # what an AVR has registers for, without and with sums
LOOKUP_CODE = 30  # about the bytes of code that reading a grid takes
SHIFT_CODE = 10  # and what a shift that differs between grids adds
LOOKUP_SLOWDOWN = 1.4  # a table of whole bytes is there for speed, so grids must save this much in it
SHORT_MASK = 32  # up to this many levels, a mask for one level is cheaper than code for equality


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
        sizes = Counter(grids.sizes)
        best = (math.inf, 0)
        for stride in range(max(sizes), 0, -1):
            strides = sum(-(-size // stride) * count for size, count in sizes.items())
            if (bits := (strides - 1).bit_length()) + step_bits <= MAX_TEST_BITS[bool(program.sums)]:
                best = min(best, (table_bytes(bits, step_bits) + stride * strides, stride))
        size = best[0] if max(sizes) else table_bytes(0, step_bits)
        size += LOOKUP_CODE + (SHIFT_CODE if grids.options["shift"].bits else 0)
        return size * (LOOKUP_SLOWDOWN if unit == BYTES else 1), replace(grids, stride=best[1])

    return min(map(priced, _candidates(program, distinct)), key=lambda pair: pair[0])[1]


def fit_bit_grids(program: Program, tests: Sequence[Test]) -> Grids:
    """The same for a table in which the grids too are records of bits, so that round bases are shorter."""
    candidates = _candidates(program, list(dict.fromkeys(tests)), rounds_bases=True)
    return min(candidates, key=lambda grids: bits_taken(grids, len(tests)))


def bits_taken(grids: Grids, splits: int) -> int:
    """What the tests of these splits take in a table of bits, with their grids and the code to read those."""
    features = [feature for feature, _ in grids.points]
    column_bits = (max(features) - min(features)).bit_length()
    if grids.direct:
        return splits * (column_bits + grids.step_bits)
    bases = [grid.base for grid in grids.grids]
    shifts = [grid.shift for grid in grids.grids]
    shift_bits = (max(shifts) - min(shifts)).bit_length()
    base_bits = ((max(bases) - min(bases)) >> shared_zeros(bases)).bit_length()
    code = LOOKUP_CODE + (SHIFT_CODE if shift_bits else 0)
    test_bits = (len(bases) - 1).bit_length() + grids.step_bits
    return splits * test_bits + len(bases) * (column_bits + shift_bits + base_bits) + 8 * code


def shared_zeros(numbers: Sequence[int]) -> int:
    """How many low bits are zero in all of the numbers; none, if they are all zero."""
    common = math.gcd(*numbers)
    return max(0, (common & -common).bit_length() - 1)


def _candidates(program: Program, tests: list[Test], rounds_bases: bool = False) -> Iterator[Grids]:
    """The ways to store the tests. Faster ones come first, so that they win a tie."""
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
        kind = next(iter(points))[1]
        every = sorted({edge for edges in points.values() for edge in edges})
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
            for zeros in _roundings(bits) if rounds_bases and not shifts else [0]:
                grids: list[Grid] = []
                runs: list[list[int]] = []
                for (feature, kind), edges in ordered.items():
                    shift = shifts.get((feature, kind), usual)
                    own = _runs(edges, 1 << bits + shift, zeros) if kind == "below" else [edges]
                    bases = [run[0] >> zeros << zeros if kind == "below" else 0 for run in own]
                    grids += [Grid(feature, kind, base, shift) for base in bases]
                    runs += own
                yield Grids(program, grids, runs, points, list(masks))


def _roundings(step_bits: int) -> list[int]:
    """How many low bits of the bases to try as zeros. With more, a grid wastes more of its reach."""
    return sorted({max(0, step_bits - kept) for kept in (1, 3)})


def _step_lengths(
    ordered: dict[tuple[int, Kind], list[int]], shifts: dict[tuple[int, Kind], int], longest: int
) -> Iterator[int]:
    """The shortest step for each length of the grid's number, since longer ones gain next to nothing."""
    counts = [0] * (longest + 1)
    for key, edges in ordered.items():
        shift = shifts.get(key, 0)
        gap = min((b - a for a, b in pairwise(edges)), default=math.inf)
        for bits in range(longest + 1):
            reach = 1 << bits + shift
            counts[bits] += len(edges) if reach <= gap else len(_runs(edges, reach))
    for bits, count in reversed(list(enumerate(counts))):
        if bits == 0 or counts[bits - 1] > count * 1.1 or bits == longest:
            yield bits


def _runs(edges: list[int], reach: int, zeros: int = 0) -> list[list[int]]:
    """Cut sorted edges into the fewest runs that each lie within `reach` of a base with these low zeros."""
    runs = []
    first = 0
    while first < len(edges):
        base = edges[first] >> zeros << zeros
        end = bisect.bisect_left(edges, base + reach, first)
        runs.append(edges[first:end])
        first = end
    return runs


def _spacing(edges: Sequence[int]) -> int:
    """The largest shift that keeps every edge a whole number of steps from the first."""
    return shared_zeros([edge - edges[0] for edge in edges])
