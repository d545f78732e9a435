"""Numbers and arrays as strict JSON, and a reader that checks each field as it is taken."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from typing import Any

import numpy as np

from treegen.data.size_limits import MAX_TEXT

INT32_MIN, INT32_MAX = -(2**31), 2**31 - 1
MAX_MATRIX_CELLS = 250_000_000  # in one file, once its sparse matrices are spread out
SPECIAL = {"inf": math.inf, "-inf": -math.inf, None: math.nan}
REQUIRED: Any = object()


class Damaged(Exception):
    """What is wrong with a model file."""


def pack_numbers(values: Any) -> list[Any]:
    """A list without needless `.0`, with "inf", "-inf" and null for what JSON cannot spell."""
    values = np.asarray(values)
    if values.dtype.kind != "f" or ((np.abs(values) < 2**53) & (values == np.rint(values))).all():
        return values.astype("i8").tolist()
    items = values.tolist()
    for at in np.flatnonzero(~np.isfinite(values)):
        items[at] = None if math.isnan(items[at]) else str(items[at])
    return items


def pack_matrix(matrix: np.ndarray) -> dict[str, Any]:
    """Row by row. Where most cells are zero, only the others, each with the zeros skipped before it."""
    flat = matrix.ravel()
    filled = np.flatnonzero(flat != 0)
    if 2 * len(filled) >= len(flat):
        return {"values": pack_numbers(flat)}
    return {"skips": (np.diff(filled, prepend=-1) - 1).tolist(), "values": pack_numbers(flat[filled])}


def is_text(value: Any) -> bool:
    return type(value) is str and len(value) <= MAX_TEXT and not re.search("[\ud800-\udfff]", value)


class Record:
    """A JSON object. Each method takes one field out, and `finish` refuses any that is left."""

    def __init__(self, fields: Any, path: str = "", root: Record | None = None) -> None:
        if not isinstance(fields, dict):
            raise Damaged(f"{path.rstrip('.')} must be an object")
        self._fields, self._path, self._root = fields, path, root or self
        self._cells = 0

    def __contains__(self, key: str) -> bool:
        return key in self._fields

    def require(self, holds: Any, key: str, what: str) -> None:
        if not holds:
            raise Damaged(f"{self._path}{key} must {what}")

    def finish(self) -> None:
        for key in self._fields:
            raise Damaged(f"the field {self._path + key[:40]!r} is unknown to this version of treegen")

    def claim(self, key: str, cells: int) -> None:
        """Count memory that a few bytes of the file ask for."""
        self._root._cells += cells
        self.require(self._root._cells <= MAX_MATRIX_CELLS, key, f"stay within {MAX_MATRIX_CELLS:,} cells")

    def _take(self, key: str, default: Any = REQUIRED) -> Any:
        self.require(key in self or default is not REQUIRED, key, "be present")
        return self._fields.pop(key, default)

    def flag(self, key: str) -> bool:
        value = self._take(key, False)
        self.require(type(value) is bool, key, "be true or false")
        return value

    def text(self, key: str, pattern: str = "(?s).*") -> str:
        value = self._take(key)
        self.require(is_text(value), key, f"be text of at most {MAX_TEXT:,} characters")
        self.require(re.fullmatch(pattern, value), key, f"match {pattern}")
        return value

    def choice(self, key: str, choices: Collection[str]) -> str:
        value = self.text(key)
        self.require(value in choices, key, f"be one of {', '.join(choices)}")
        return value

    def integer(self, key: str, low: int = 0, high: int = 2**63 - 1) -> int:
        value = self._take(key)
        self.require(
            type(value) is int and low <= value <= high, key, f"be a whole number from {low} to {high}"
        )
        return value

    def number(self, key: str, missing: bool = False) -> float:
        return float(self._as_numbers(key, [self._take(key)], missing)[0])

    def items(self, key: str, length: int | None = None) -> list[Any]:
        """A list, which may be left out when it is empty."""
        value = self._take(key, [])
        self.require(type(value) is list, key, "be a list")
        self.require(length in (None, len(value)), key, f"have {length} items")
        return value

    def integers(self, key: str, low: int, high: int, length: int | None = None) -> np.ndarray:
        items = self.items(key, length)
        fits = set(map(type, items)) <= {int} and low <= min(items, default=low)
        self.require(fits and max(items, default=high) <= high, key, f"be whole numbers from {low} to {high}")
        return np.array(items, "i8")

    def numbers(self, key: str, length: int | None = None, missing: bool = False) -> np.ndarray:
        return self._as_numbers(key, self.items(key, length), missing)

    def _as_numbers(self, key: str, items: list[Any], missing: bool = False) -> np.ndarray:
        try:
            if not set(map(type, items)) <= {int, float}:
                items = [item if type(item) in (int, float) else SPECIAL[item] for item in items]
            values = np.array(items, "f8")
        except (KeyError, TypeError, OverflowError):
            raise Damaged(f"{self._path}{key} must hold numbers") from None
        self.require(missing or not np.isnan(values).any(), key, "hold numbers")
        return values

    def matrix(self, key: str, rows: int, columns: int, low: int, high: int, dtype: str) -> np.ndarray:
        """The reverse of `pack_matrix`."""
        self.claim(key, rows * columns)
        record, flat = self.record(key), np.zeros(rows * columns, dtype)
        filled: Any = slice(None)
        if "skips" in record:
            filled = np.cumsum(record.integers("skips", 0, len(flat)) + 1) - 1
            record.require((filled < len(flat)).all(), "skips", "stay inside the matrix")
        values = record.numbers("values", len(flat[filled]))
        record.require(((low <= values) & (values <= high)).all(), "values", f"be from {low} to {high}")
        flat[filled] = values
        record.require((flat[filled] == values).all(), "values", "be whole numbers")
        record.finish()
        return flat.reshape(rows, columns)

    def record(self, key: str) -> Record:
        return Record(self._take(key), f"{self._path}{key}.", self._root)

    def records(self, key: str) -> list[Record]:
        return [
            Record(item, f"{self._path}{key}[{at}].", self._root) for at, item in enumerate(self.items(key))
        ]
