"""Arrays of numbers as strict JSON, and the error for a file that does not hold together."""

from __future__ import annotations

import math
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

INT32_MIN = -(2**31)
INT32_MAX = 2**31 - 1
MAX_MATRIX_CELLS = 250_000_000  # in one file, once its sparse matrices are spread out

Count = Annotated[int, Meta(ge=0, le=INT32_MAX)]
Numbers = list[float | None]  # None is NaN


class Damaged(Exception):
    """The message says what is wrong with a model file."""


class Record(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A JSON object of the model file."""


class Matrix(Record):
    """A matrix row by row. With `skips`, only the cells that are not zero, and the zeros before each."""

    skips: list[Count] | None = None
    values: list[float] = []


class MemoryBudget:
    """Counts the memory that a file asks for, since a few bytes can describe a huge sparse matrix."""

    def __init__(self) -> None:
        self._cells = 0

    def claim(self, key: str, cells: int) -> None:
        self._cells += cells
        require(self._cells <= MAX_MATRIX_CELLS, key, f"stay within {MAX_MATRIX_CELLS:,} cells")


def require(holds: Any, key: str, what: str) -> None:
    if not holds:
        raise Damaged(f"{key} must {what}")


def pack_numbers(values: Any) -> list[Any]:
    """Return a list without needless `.0`, with "inf", "-inf" and null for what JSON cannot spell."""
    values = np.asarray(values)
    if values.dtype.kind != "f" or ((np.abs(values) < 2**53) & (values == np.rint(values))).all():
        return values.astype("i8").tolist()
    items = values.tolist()
    for at in np.flatnonzero(~np.isfinite(values)):
        items[at] = None if math.isnan(items[at]) else str(items[at])
    return items


def numbers(key: str, items: list[Any], length: int, missing: bool = False) -> np.ndarray:
    require(len(items) == length, key, f"have {length} items")
    values = np.array(items, "f8")
    require(missing or not np.isnan(values).any(), key, "hold numbers")
    return values


def integers(key: str, items: list[int], low: int, high: int, length: int | None = None) -> np.ndarray:
    require(length in (None, len(items)), key, f"have {length} items")
    fits = low <= min(items, default=low) and max(items, default=high) <= high
    require(fits, key, f"be whole numbers from {low} to {high}")
    return np.array(items, "i8")


def pack_matrix(matrix: np.ndarray) -> Matrix:
    flat = matrix.ravel()
    filled = np.flatnonzero(flat != 0)
    if 2 * len(filled) >= len(flat):
        return Matrix(values=pack_numbers(flat))
    skips = np.diff(filled, prepend=-1) - 1
    return Matrix(skips=skips.tolist(), values=pack_numbers(flat[filled]))


def unpack_matrix(key: str, matrix: Matrix, shape: tuple[int, int], dtype: str) -> np.ndarray:
    """Reverse `pack_matrix`. Scores are "i4", and any other `dtype` is for counts."""
    flat = np.zeros(math.prod(shape), dtype)
    filled: Any = slice(None)
    if matrix.skips is not None:
        filled = np.cumsum(np.array(matrix.skips, "i8") + 1) - 1
        require((filled < len(flat)).all(), key, "stay inside their matrix")
    values = numbers(key, matrix.values, len(flat[filled]))
    low, high = (INT32_MIN, INT32_MAX) if dtype == "i4" else (0, 2**53)
    require(((low <= values) & (values <= high)).all(), key, f"be from {low} to {high}")
    flat[filled] = values
    require((flat[filled] == values).all(), key, "be whole numbers")
    return flat.reshape(shape)
