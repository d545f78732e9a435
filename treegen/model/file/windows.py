"""The window of a model that takes samples."""

from __future__ import annotations

from typing import Any

import numpy as np

from treegen.data.input_types import INPUT_TYPES, InputType
from treegen.data.table import Column
from treegen.model.file.values import Record
from treegen.signals.windows import MAX_BYTE_SIZE, MAX_EXPONENT, MAX_SIZE, Window


def pack_window(window: Window) -> dict[str, Any]:
    """All but the channels."""
    return {
        "size": window.size,
        "stride": window.stride,
        "sample_type": window.sample_type.name,
        "exponents": window.exponents,
        **({} if window.recording is None else {"recording": window.recording}),
    }


def unpack_window(record: Record, channels: tuple[Column, ...], feature_type: InputType) -> Window:
    kind = INPUT_TYPES[record.choice("sample_type", INPUT_TYPES)]
    suits = feature_type.name in (("int16", "int32") if kind.is_float else (kind.name,))
    record.require(suits, "sample_type", "suit input_type")
    ends = [end for channel in channels for end in (channel.low, channel.high) if end is not None]
    plain = not any(channel.is_nominal or channel.optional for channel in channels)
    record.require(plain and (kind.is_float or np.isfinite(ends).all()), "channels", "be plain numbers")
    size = record.integer("size", 2, MAX_BYTE_SIZE if kind.size == 1 else MAX_SIZE)
    stride, most = record.integer("stride", 1, MAX_SIZE), MAX_EXPONENT * kind.is_float
    exponents = tuple(record.integers("exponents", -most, most, len(channels)).tolist())
    recording = record.text("recording") if "recording" in record else None
    record.finish()
    return Window(size, stride, channels, kind, feature_type, exponents, recording)
