"""What must hold of a window that a model file gives."""

from __future__ import annotations

from treegen.errors import InputError
from treegen.signals.features import Feature
from treegen.signals.features.basic import Basic
from treegen.signals.windows import MAX_BYTE_SIZE, MAX_EXPONENT, MAX_SIZE, Window

FEATURE_TYPES = {  # by the type of a sample
    "uint8": ("uint8", "int16"),
    "int8": ("int8", "int16"),
    "int16": ("int16",),
    "int32": ("int16", "int32"),
    "float": ("int16", "int32"),
}


def check_window(window: Window, inputs: int, classes: int) -> None:
    samples = window.sample_type
    _require(window.feature_type.name in FEATURE_TYPES[samples.name], "sample_type must suit input_type")
    longest = MAX_BYTE_SIZE if samples.size == 1 else MAX_SIZE
    _require(2 <= window.size <= longest, f"size must be from 2 to {longest:,}")
    _require(1 <= window.stride <= MAX_SIZE, f"stride must be from 1 to {MAX_SIZE:,}")
    _require(len(window.exponents) == len(window.channels), "exponents must have one item for each channel")
    least = -MAX_EXPONENT if samples.is_float else 0 if samples == window.number_type else -31
    most = MAX_EXPONENT if samples.is_float else 0
    _require(all(least <= e <= most for e in window.exponents), f"exponents must be from {least} to {most}")

    leads = classes if window.blend else 0
    _require(inputs == len(window.inputs) + leads, "inputs must be the features of the window")
    _require(len(window.places) == len(window.inputs), "the features of the window must differ")
    if window.blend:
        highest = int(window.feature_type.high)
        suits = window.feature_type.size > 1 and window.blend.is_sound(classes, highest)
        _require(suits, "blend must have a byte of weight for each term and class")
    shown, hidden = window.features_behind(range(inputs))
    for feature in (*shown.values(), *hidden):
        _require(is_sound(feature, window), f"a feature of the kind {feature.kind} must suit the window")
    if window.blend and (pushes := window.blend.pushes) != 1:
        is_early = all(feature.last <= window.size - pushes + 1 for feature in hidden)
        is_apart = len(hidden) == len(window.blend.terms) and 1 < pushes <= window.stride
        _require(is_early and is_apart, "a blend that is spread over pushes must end before them")
    _require(not (window.running and hidden), "a running window must have its blend's features as inputs")


def is_sound(feature: Feature, window: Window) -> bool:
    return (
        0 <= feature.reach <= feature.first < feature.last <= window.size
        and all(0 <= channel < len(window.channels) for channel in feature.sources)
        and all(abs(value) <= max(window.feature_type.high, 32767) for value in feature.arguments.values())
        and (window.feature_type.size > 1 or isinstance(feature, Basic))
        and not (window.running and feature.needs_mean)
        and feature.is_sound(window.is_wide)
    )


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise InputError(message)
