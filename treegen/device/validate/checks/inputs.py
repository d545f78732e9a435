"""Checks of what a header does with readings: ranges, saturation and the features of a window."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Column
from treegen.device.validate.checks.check import Check, Subject, digest

WINDOWS = 8


def check_ranges(subject: Subject) -> Iterator[Check]:
    model = subject.model
    name = subject.model.name
    if subject.offers("in_range"):
        columns = model.schema.inputs
        yield _range_check(f"{name}_in_range", "x", model.input_type, columns, model.used_inputs)
    if (window := model.window) and subject.offers("sample_in_range"):
        kind = window.sample_type
        columns = window.channels
        yield _range_check(f"{name}_sample_in_range", "sample", kind, columns, model.used_channels)


def _range_check(
    function: str, member: str, kind: InputType, columns: Sequence[Column], used: Sequence[int]
) -> Check:
    """From a row that is in range, move each input in turn to its ends and just past them."""
    ends = {at: found for at in used if (found := _ends(columns[at], kind))}
    cases: list[tuple[int, float, bool]] = [(0, ends[0][0] if 0 in ends else 0, True)]
    for at, (low, high) in ends.items():
        for value in {low, high, _beside(low, -1, kind), _beside(high, 1, kind), kind.missing}:
            is_missing = math.isnan(value) or value == kind.missing
            cases.append((at, value, low <= value <= high or (is_missing and columns[at].optional)))
    usual = [ends[at][0] if at in ends else 0 for at in range(len(columns))]
    records = np.tile(np.array(usual, kind.dtype), (len(cases), 1))
    for record, (at, value, _) in zip(records, cases):
        record[at] = value
    return Check(
        function,
        f"return {function}(record.{member});",
        records,
        np.array([inside for _, _, inside in cases], int),
        lambda at: f"it should give {cases[at][2]:d} when {columns[cases[at][0]].name} is {cases[at][1]:.9g}",
    )


def _ends(column: Column, kind: InputType) -> tuple[float, float] | None:
    low, high = (0, len(column.levels) - 1) if column.levels is not None else (column.low, column.high)
    if low is None or high is None:
        return None
    low, high = np.clip([low, high], kind.low, kind.high).astype(kind.dtype).tolist()
    return low, high


@np.errstate(all="ignore")
def _beside(value: float, way: int, kind: InputType) -> float:
    """The next value of the type, if there is one."""
    if kind.is_float:
        return float(np.nextafter(np.float32(value), np.float32(way * np.inf)))
    return min(max(value + way, kind.low), kind.high)


def check_saturation(subject: Subject) -> Iterator[Check]:
    model = subject.model
    kinds = {"saturate": model.input_type, "saturate_sample": model.window and model.window.sample_type}
    for macro, kind in kinds.items():
        if kind and not kind.is_float and subject.offers(macro):
            yield _saturation_check(f"{model.name}_{macro}", kind)


def _saturation_check(macro: str, kind: InputType) -> Check:
    """Each reading is given as a float and, if it fits one, as an int32_t."""
    readings = np.array([0, 1, 100, -100, 300, 40_000, -40_000, 2e9, -2e9, 1e12, -1e12])
    expected = readings.clip(kind.low + (kind.low == kind.missing), kind.high - (kind.high == kind.missing))
    return Check(
        macro,
        f"int32_t found = {macro}(record.real);\n"
        "if (record.real > 2e9f || record.real < -2e9f) return found;\n"
        f"return {macro}((int32_t)record.real) == found ? found : ~found;",
        readings.astype("<f4")[:, None],
        expected.astype("i8"),
        lambda at: f"it should turn {readings[at]:.0f} into {expected[at]:.0f}",
    )


def check_features(subject: Subject) -> Iterator[Check]:
    """A record is two samples, and the sketch fills a window with an irregular run of them."""
    model = subject.model
    name = subject.model.name
    if not (window := model.window) or model.schema.trigger or not subject.offers("features"):
        return
    ends = np.array([_ends(channel, window.sample_type) or (0, 100) for channel in window.channels], "f8")
    pairs = (
        np.random.default_rng(0)
        .uniform(ends[:, 0], ends[:, 1], (WINDOWS, 2, len(ends)))
        .astype(window.sample_type.dtype)
    )
    samples = pairs[:, np.arange(window.size) % 7 % 2].reshape(-1, len(ends))
    values = window.features(samples.astype("f8"), np.arange(WINDOWS) * window.size)[:, model.used_inputs]
    folds = [f"digest = fold(digest, {name}_features()[{at}]);" for at in model.used_inputs]
    body = [
        f"{name}_push(record.sample);  // the reset must forget this",
        f"{name}_reset();",
        f"for (int at = 0; at < {window.size}; at++) {name}_push(record.sample + at % 7 % 2 * {len(ends)});",
        "uint32_t digest = 0;",
    ]
    yield Check(
        f"{name}_features",
        "\n".join([*body, *folds, "return digest;"]),
        pairs.reshape(WINDOWS, -1),
        digest(values),
        lambda at: f"the inputs in use should be {values[at].astype(int).tolist()} after a made-up window",
    )
