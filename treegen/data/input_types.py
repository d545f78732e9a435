"""The C types that a model's inputs can have, and how table values map to them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from treegen.data.table import Schema, Table
from treegen.errors import InputError

FLOAT_MAX = float(np.finfo("f4").max)
HEADROOM = 8  # int16 is the default only if it holds this many times the largest value; a 12-bit ADC fits


@dataclass(frozen=True)
class InputType:
    name: str
    ctype: str
    dtype: str
    low: float
    high: float
    missing: float  # stands for a missing value, in nominal and optional columns

    @property
    def is_float(self) -> bool:
        return self.name == "float"

    @property
    def size(self) -> int:
        return np.dtype(self.dtype).itemsize

    def round_down(self, thresholds: np.ndarray) -> np.ndarray:
        """For each t, the value v of this type for which `x <= v` means `x <= t`; low - 1 for never."""
        if not self.is_float:
            return np.clip(np.floor(thresholds), self.low - 1, self.high)
        with np.errstate(all="ignore"):
            near = thresholds.astype("f4")
            return np.where(near > thresholds, np.nextafter(near, np.float32(-np.inf)), near).astype("f8")

    def halfway(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Thresholds that part values of this type. Between 2.1 and 2.2 it is 2.15, and not 2.1499999."""
        ends = np.array([low, high])
        with np.errstate(invalid="ignore"):  # halfway to infinity is no place for a cut
            if self.is_float:
                middle = (ends.astype("f4").astype(str).astype("f8") / 2).sum(axis=0).astype("f4")
            else:
                middle = self.round_down((ends / 2).sum(axis=0))
        return np.where((ends[0] <= middle) & (middle < ends[1]), middle, ends[0])


INPUT_TYPES = {
    kind.name: kind
    for kind in (
        InputType("uint8", "uint8_t", "u1", 0, 255, 255),
        InputType("int8", "int8_t", "i1", -128, 127, -128),
        InputType("int16", "int16_t", "<i2", -(2**15), 2**15 - 1, -(2**15)),
        InputType("int32", "int32_t", "<i4", -(2**31), 2**31 - 1, -(2**31)),
        InputType("float", "float", "<f4", -np.inf, np.inf, np.nan),
    )
}


def find_input_type(name: str) -> InputType:
    if name not in INPUT_TYPES:
        raise InputError(f"There is no input type {name!r}. Choose from {', '.join(INPUT_TYPES)}.")
    return INPUT_TYPES[name]


def choose_input_type(table: Table, name: str | None = None) -> InputType:
    """The named type, if the table fits it; else one with room for readings far beyond those seen."""
    chosen = _roomy_type(table) if name is None else find_input_type(name)
    check_fit(table.schema, table.x, chosen)
    for at, column in enumerate(table.schema.inputs):
        if column.optional and not column.is_nominal and (table.x[:, at] == chosen.missing).any():
            raise InputError(
                f"Column {column.name!r} has missing cells and also holds {chosen.missing}, which is how "
                f"{chosen.name} marks a missing value. Choose a wider --input-type."
            )
    return chosen


def _roomy_type(table: Table) -> InputType:
    columns = table.schema.inputs
    if all(column.levels is not None and len(column.levels) <= 255 for column in columns):
        return INPUT_TYPES["uint8"]
    if not all(column.is_nominal or column.whole for column in columns):
        return INPUT_TYPES["float"]
    largest = _largest_size(table.x)
    if HEADROOM * largest <= INPUT_TYPES["int16"].high:
        return INPUT_TYPES["int16"]
    return INPUT_TYPES["int32" if largest <= INPUT_TYPES["int32"].high else "float"]


def _largest_size(x: np.ndarray) -> float:
    """Return the largest magnitude of the known values, without the copy that `abs` would make."""
    return max(np.fmax.reduce(x, None, initial=0), -np.fmin.reduce(x, None, initial=0))


def check_fit(schema: Schema, x: np.ndarray, input_type: InputType) -> None:
    """Refuse any value that the type would wrap or cut."""
    if input_type.is_float:
        if _largest_size(x) <= FLOAT_MAX:
            return
        with np.errstate(all="ignore"):
            bad = np.isfinite(x) & np.isinf(x.astype("f4"))
    else:
        bad = (x < input_type.low) | (x > input_type.high) | (np.floor(x) < x)
    if bad.any():
        row, at = np.argwhere(bad)[0]
        way_out = "Rescale it" if input_type.is_float else "Make the model with a wider --input-type"
        raise InputError(
            f"Row {row + 1}, column {schema.inputs[at].name!r}: {x[row, at]:.10g} does not fit the input "
            f"type {input_type.name}. {way_out}, or correct the value."
        )


@np.errstate(all="ignore")
def to_board(schema: Schema, x: np.ndarray, input_type: InputType) -> np.ndarray:
    """Rows as the board takes them."""
    check_fit(schema, x, input_type)
    gaps = np.isnan(x)
    for at in np.flatnonzero(gaps.any(axis=0)):
        column = schema.inputs[at]
        if not (input_type.is_float or column.optional or column.is_nominal):
            raise InputError(
                f"Row {gaps[:, at].argmax() + 1}, column {column.name!r} is missing. It never was in "
                f"training, so this {input_type.name} model has no value that tells the board so. "
                "Fill the cell, or make the model with --input-type float."
            )
    return np.where(gaps, input_type.missing, x).astype(input_type.dtype)
