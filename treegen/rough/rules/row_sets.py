"""Sets of rows as bits, and a bitmap index that gives the rows within a range of a column's values."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from treegen.jit import kernel

MARKS = 64  # stored sets for each column


class RowIndex(NamedTuple):
    """A range-encoded bitmap index. A value's code is its rank among the column's distinct values.

    The rows below a code are a stored set, corrected by the few rows between it and the code.
    """

    codes: np.ndarray  # (columns, rows)
    gap: np.ndarray  # by column: the code of a missing value, which is the highest
    values: np.ndarray  # (columns, codes): the value of each code
    order: np.ndarray  # (columns, rows): the rows, sorted by code
    starts: np.ndarray  # (columns, codes): where each code begins in `order`
    nearest: np.ndarray  # (columns, codes): the mark that is nearest to each code
    marks: np.ndarray  # (columns, marks): places in `order`
    stored: np.ndarray  # (columns, marks, words): the rows before each mark


def index_rows(x: np.ndarray) -> RowIndex:
    rows, width = x.shape
    known = [np.unique(column[~np.isnan(column)]) for column in x.T]
    size = max(map(len, known)) + 2
    index = RowIndex(
        codes=np.array([np.searchsorted(values, column) for values, column in zip(known, x.T)], "i4"),
        gap=np.array([len(values) for values in known]),
        values=np.full((width, size), np.inf),
        order=np.argsort(x.T, axis=1).astype("u4", order="C"),
        starts=np.zeros((width, size), "i4"),
        nearest=np.zeros((width, size), "u1"),
        marks=np.zeros((width, MARKS + 1), "i4"),
        stored=np.zeros((width, MARKS + 1, (rows + 63) // 64), "u8"),
    )
    for at, (values, codes) in enumerate(zip(known, index.codes)):
        index.values[at, : len(values)] = values
        starts = index.starts[at]
        starts[1:] = np.cumsum(np.bincount(codes, minlength=size - 1))
        marked = np.arange(len(values) + 1)
        if len(values) > MARKS:
            marked = np.unique(np.searchsorted(starts, np.linspace(0, starts[len(values)], MARKS + 1)))
        places = starts[marked]
        index.marks[at, : len(marked)] = places
        index.nearest[at] = np.searchsorted((places[1:] + places[:-1]) / 2, starts)
        index.stored[at, : len(marked)] = [as_bits(codes < code) for code in marked]
    return index


def as_bits(flags: np.ndarray) -> np.ndarray:
    packed = np.zeros((len(flags) + 63) // 64 * 8, "u1")
    packed[: (len(flags) + 7) // 8] = np.packbits(flags, bitorder="little")
    return packed.view("<u8")


def as_rows(bits: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.unpackbits(bits.view("u1"), bitorder="little").view(bool))


@kernel
def select(index: RowIndex, descriptor: np.ndarray, among: np.ndarray, result: np.ndarray) -> None:
    """Put in `result` the rows of `among` that meet a descriptor: (column, low code, end code, outside)."""
    column = descriptor[0]
    first = index.stored[column, index.nearest[column, descriptor[1]]]
    second = index.stored[column, index.nearest[column, descriptor[2]]]
    flip = ~np.uint64(0) if descriptor[3] else np.uint64(0)
    for word in range(len(result)):
        result[word] = (first[word] ^ second[word] ^ flip) & among[word]
    for end in range(1, 3):
        place = index.starts[column, descriptor[end]]
        mark = index.marks[column, index.nearest[column, descriptor[end]]]
        for row in index.order[column, min(place, mark) : max(place, mark)]:
            home = np.uint32(row >> 6)
            result[home] ^= among[home] & (np.uint64(1) << np.uint64(row & 63))
