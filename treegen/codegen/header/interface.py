"""The part of a header that users read and call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from treegen.codegen.backends.c import c_text
from treegen.codegen.ir.program import rank
from treegen.codegen.names import Names
from treegen.data.input_types import InputType
from treegen.data.table import Column
from treegen.model.file import fingerprint
from treegen.model.model import Model

SHOWN_LEVELS = 6


def interface_values(model: Model, names: Names) -> dict[str, object]:
    """What header/model.h.j2 prints about the model."""
    schema, kind = model.schema, model.input_type
    labels = [str(label).replace("\0", " ") for label in schema.classes]
    return {
        "name": model.name,
        "summary": f'predicts "{schema.target.name}" ({model.kind}; {model.size_text}).',
        "input_type": kind,
        "answer_type": "int32_t" if schema.is_regression else c_text.unsigned_type(len(labels) - 1),
        "is_regression": schema.is_regression,
        "scale": c_text.real(model.scale),
        "hash": f"0x{fingerprint(model):08x}UL",
        "missing": '__builtin_nanf("")'
        if kind.is_float
        else f"({c_text.integer(int(kind.missing)).strip('()')})",
        "missing_note": "no reading" if kind.is_float else "no reading, for a level or an optional input",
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
        "out_of_range": list(_range_tests(model.name, kind, schema.inputs, names.inputs, model.used_inputs)),
        "window": model.window,
        "has_floats": kind.is_float,
    } | _window_values(model, names)


def _window_values(model: Model, names: Names) -> dict[str, object]:
    if not (window := model.window):
        return {}
    tests = _range_tests(model.name, window.sample_type, window.channels, names.channels, model.used_channels)
    return {
        "channels": names.channels,
        "channel_table": list(_input_table("sample", window.channels, model.used_channels)),
        "sample_out_of_range": list(tests),
        "has_floats": window.sample_type.is_float,
    }


def _input_table(array: str, inputs: Sequence[Column], in_use: Sequence[int]) -> Iterator[str]:
    used, indent = set(in_use), len(array) + 6
    width = min(32, max(len("Input"), *(len(column.name) for column in inputs)))
    yield f"{'':{indent}} {'Input':{width}}  Values in training"
    for at, column in enumerate(inputs):
        notes = "; optional" * column.optional + "; not used" * (at not in used)
        yield f"{f'{array}[{at}]':{indent}} {column.name:{width}}  {_values(column)}{notes}"


def _values(column: Column) -> str:
    if column.levels is not None:
        shown = [f"{code} = {level}" for code, level in enumerate(column.levels[:SHOWN_LEVELS])]
        return ", ".join(shown) + ", ..." * (len(column.levels) > SHOWN_LEVELS)
    return (
        "numbers" if column.low is None or column.high is None else f"{column.low:.10g} to {column.high:.10g}"
    )


def _range_tests(
    name: str, kind: InputType, inputs: Sequence[Column], constants: Sequence[str], used: Sequence[int]
) -> Iterator[str]:
    """For each input in use, a C test that holds when it is outside what training saw."""
    for at in used:
        column, value = inputs[at], f"x[{constants[at]}]"
        ends = (0, len(column.levels) - 1) if column.levels is not None else (column.low, column.high)
        if ends[0] is None or ends[1] is None:
            continue
        low, high = np.clip([ends[0], ends[1]], kind.low, kind.high).astype(kind.dtype).tolist()
        if kind.is_float:
            low, high = rank(low) - (low == 0), rank(high)  # -0.0 ranks just below 0.0
            number, known = f"(int32_t){name}_rank_({value})", f"{name}_bits_({value}) << 1 <= 0xff000000"
        else:
            number, known = value, f"{value} != {name}_MISSING"
        beyond = [f"{number} < {c_text.integer(low)}"] * (kind.is_float or low > kind.low)
        beyond += [f"{number} > {c_text.integer(high)}"] * (kind.is_float or high < kind.high)
        if beyond:
            yield f"({' || '.join(beyond)}) && {known}" if column.optional else " || ".join(beyond)
