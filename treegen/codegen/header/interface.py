"""The part of a header that users read and call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from treegen.codegen.backends.c import c_text
from treegen.codegen.header.alarm import alarm_values
from treegen.codegen.header.saturation import saturation
from treegen.codegen.names import Names
from treegen.data.input_types import InputType
from treegen.data.table import Column
from treegen.model.file import fingerprint
from treegen.model.model import Model

SHOWN_LEVELS = 6


def interface_values(model: Model, names: Names) -> dict[str, object]:
    """What header/model.h.j2 prints about the model."""
    name = model.name
    schema = model.schema
    kind = model.input_type
    answers_a_number = model.task.answer == "number"
    labels = [str(label).replace("\0", " ") for label in schema.classes]
    labels_end = sum(len(label.encode()) + 1 for label in labels) - 1
    tests = _range_tests(name, kind, schema.inputs, names.inputs, model.used_inputs)
    range_checks = [(f"{name}_in_range", f"{name}_input_t", list(tests))]
    limits = [saturation(f"{name}_saturate", f"{name}_input_t", kind)]
    if window := model.window:
        tests = _range_tests(name, window.sample_type, window.channels, names.channels, model.used_channels)
        range_checks.append((f"{name}_sample_in_range", f"{name}_sample_t", list(tests)))
        limits.append(saturation(f"{name}_saturate_sample", f"{name}_sample_t", window.sample_type))
    # In an unsigned type, saturation would turn a negative code into the first level.
    is_level = [column.is_nominal and kind.low == 0 for column in schema.inputs]
    return {
        "name": name,
        "range_checks": range_checks,
        "limits": limits,
        "checks_levels": any(is_level),
        "saturated": [
            f"{name}_{'level_' if level else 'saturate'}({argument})"
            for level, argument in zip(is_level, names.arguments)
        ],
        "labels_end": labels_end,
        "summary": f'predicts "{schema.target.name}" ({model.kind}; {model.size_text}).',
        "input_type": kind,
        "answer_type": "int32_t" if answers_a_number else c_text.unsigned_type(len(labels) - 1),
        "answers_a_number": answers_a_number,
        "scale": c_text.real(model.scale),
        "hash": f"0x{fingerprint(model):08x}UL",
        "missing": f"({limits[0].missing.strip('()')})",
        "inputs": [
            {"name": column.name, "constant": constant, "argument": argument, "levels": levels}
            for column, constant, argument, levels in zip(
                schema.inputs, names.inputs, names.arguments, names.levels
            )
        ],
        "input_table": list(_input_table("x", schema.inputs, model.used_inputs)),
        "classes": names.classes,
        "labels": labels,
        "label_size": max((len(label.encode()) for label in labels), default=0) + 1,
        "scores_note": (
            f"Probabilities are the softmax of the scores times {model.scale:.9g}."
            if model.link == "softmax"
            else "A score over the sum of all is that class's probability."
        ),
        "window": model.window,
        "alarm": alarm_values(model),
    } | _window_values(model, names)


def _window_values(model: Model, names: Names) -> dict[str, object]:
    if not (window := model.window):
        return {}
    return {
        "channels": names.channels,
        "channel_table": list(_input_table("sample", window.channels, model.used_channels)),
    }


def _input_table(array: str, inputs: Sequence[Column], in_use: Sequence[int]) -> Iterator[str]:
    used = set(in_use)
    indent = len(array) + 6
    width = min(32, max(len("Input"), *(len(column.name) for column in inputs)))
    yield f"{'':{indent}} {'Input':{width}}  Values in training"
    for at, column in enumerate(inputs):
        notes = "; optional" if column.optional else ""
        if at not in used:
            notes += "; not used"
        yield f"{f'{array}[{at}]':{indent}} {column.name:{width}}  {_values(column)}{notes}"


def _values(column: Column) -> str:
    if column.levels is not None:
        shown = [f"{code} = {level}" for code, level in enumerate(column.levels[:SHOWN_LEVELS])]
        return ", ".join([*shown, "..."] if len(column.levels) > SHOWN_LEVELS else shown)
    return (
        "numbers" if column.low is None or column.high is None else f"{column.low:.10g} to {column.high:.10g}"
    )


def _range_tests(
    name: str, kind: InputType, inputs: Sequence[Column], constants: Sequence[str], used: Sequence[int]
) -> Iterator[str]:
    """For each input in use, a C test that holds when it is outside what training saw."""
    for at in used:
        column = inputs[at]
        value = f"x[{constants[at]}]"
        ends = (0, len(column.levels) - 1) if column.levels is not None else (column.low, column.high)
        if ends[0] is None or ends[1] is None:
            continue
        low, high = np.clip([ends[0], ends[1]], kind.low, kind.high).astype(kind.dtype).tolist()
        if kind.is_float:
            # Both helpers are false for NaN, which is out of range unless the column had gaps.
            under = np.nextafter(np.float32(low), np.float32(-np.inf))
            too_low = f"{name}_at_most_({value}, {c_text.limit(under)})"
            if column.optional:
                too_high = f"{name}_above_({value}, {c_text.limit(high)})"
            else:
                too_high = f"!{name}_at_most_({value}, {c_text.limit(high)})"
            yield too_high if low == -np.inf else f"{too_low} || {too_high}"
            continue
        known = f"{value} != {name}_MISSING"
        beyond = []
        if low > kind.low:
            beyond.append(f"{value} < {c_text.integer(low)}")
        if high < kind.high:
            beyond.append(f"{value} > {c_text.integer(high)}")
        if beyond:
            yield f"({' || '.join(beyond)}) && {known}" if column.optional else " || ".join(beyond)
