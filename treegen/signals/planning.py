"""Choosing the types and scales of a window's numbers from the training samples."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from treegen.data.input_types import INPUT_TYPES, InputType, choose_input_type
from treegen.data.splits.holdout import with_ranges
from treegen.data.table import Schema, Table
from treegen.errors import InputError
from treegen.signals.features.units import triples
from treegen.signals.windows import MAX_BYTE_SIZE, MAX_EXPONENT, Window, basic_features

INT16 = INPUT_TYPES["int16"]
INT32 = INPUT_TYPES["int32"]


def plan_window(samples: Table, size: int, stride: int, input_type: str | None) -> Window:
    """Return a window with the basic features. `input_type` is that of the samples, which have no gaps."""
    if nominal := [column.name for column in samples.schema.inputs if column.is_nominal]:
        raise InputError(
            f"Windows are made of numbers, and column {nominal[0]!r} holds levels. Leave it out with --drop "
            "or, if it tells recordings apart, name it in --recording."
        )
    channels = tuple(replace(column, optional=False) for column in with_ranges(samples).schema.inputs)
    kind = choose_input_type(replace(samples, schema=Schema(channels, samples.schema.target)), input_type)
    if kind.size == 1 and size > MAX_BYTE_SIZE:
        raise InputError(f"A window of {kind.name} holds at most {MAX_BYTE_SIZE} samples. Use int16.")
    feature_type, exponents = _scaling(samples, kind) if kind.size == 4 else (kind, (0,) * len(channels))
    inputs = basic_features(size, len(channels))
    return Window(size, stride, channels, kind, feature_type, exponents, inputs, samples.recording)


def _scaling(samples: Table, kind: InputType) -> tuple[InputType, tuple[int, ...]]:
    """16 bits with room for readings twice those seen, or 32 if that would blur a channel's small steps."""
    sizes = np.empty(samples.x.shape[1])
    steps = np.empty(len(sizes))
    for at, values in enumerate(np.where(np.isfinite(samples.x), samples.x, 0).T):
        magnitudes = np.abs(values[values != 0])
        changes = np.abs(np.diff(values))
        sizes[at] = np.quantile(magnitudes, 0.999) if len(magnitudes) else 1  # a rare spike saturates
        steps[at] = np.quantile(changes[changes > 0], 0.25) if changes.any() else math.inf
    shared = sizes.copy()
    for axes in triples(
        tuple(samples.schema.names)
    ):  # one sensor's axes are added up, so they need one scale
        shared[list(axes)] = sizes[list(axes)].max()

    def exponents(of_sizes: np.ndarray, bits: int) -> np.ndarray:
        return np.clip(bits - 2 - np.frexp(of_sizes)[1], -MAX_EXPONENT, MAX_EXPONENT if kind.is_float else 0)

    for narrow in (exponents(shared, 16), exponents(sizes, 16)):
        is_exact = (narrow == 0) & (not kind.is_float)
        if (is_exact | (steps * 2.0**narrow >= 2)).all():
            return INT16, tuple(narrow.tolist())
    return INT32, tuple(exponents(sizes, 28).tolist()) if kind.is_float else (0,) * len(sizes)
