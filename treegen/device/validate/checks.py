"""What a header offers beside `NAME_predict` and `NAME_push`, each with the results that it must give.

To check something more, write a function like those below and list it in `MAKERS`.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from treegen.codegen.names import c_names
from treegen.data.input_types import InputType, to_board
from treegen.data.table import Column
from treegen.device.validate.mismatches import row_text
from treegen.device.validate.rows import spread
from treegen.model import predictor
from treegen.model.model import Model

MULTIPLIER = 16777619  # odd, so that a change to any one value changes the digest
WINDOWS = 8
MOST_CLOSE_CALLS = 5000
MOST_REPEATED_ROWS = 1000  # for a function that only passes its inputs on to NAME_predict


@dataclass(frozen=True)
class Check:
    title: str
    body: str  # C statements that read `record` and return a number; see templates/project/checks.ino.j2
    records: np.ndarray  # a row for each call, as the board takes it
    expected: np.ndarray
    describe: Callable[[int], str]  # says what a call, given by number, should have done
    stack: int = 0  # bytes that the body takes

    @property
    def record_size(self) -> int:
        return self.records[0].nbytes


@dataclass(frozen=True)
class Subject:
    """What is checked."""

    model: Model
    words: frozenset[str]  # those in the header, which need not offer everything that another does
    probes: np.ndarray  # coded rows that reach every leaf and lie on every threshold
    close_calls: np.ndarray  # coded rows on which a small change alters the answer

    def offers(self, function: str) -> bool:
        return f"{self.model.name}_{function}" in self.words

    def records(self, x: np.ndarray) -> np.ndarray:
        return to_board(self.model.schema, x, self.model.input_type)


def list_checks(model: Model, header: str, probes: np.ndarray, close_calls: np.ndarray) -> list[Check]:
    subject = Subject(model, frozenset(re.findall(r"\w+", header)), probes, close_calls)
    return [check for make in MAKERS for check in make(subject)]


def digest(values: np.ndarray) -> np.ndarray:
    """Fold each row of whole numbers into one, as the sketch does."""
    result = np.zeros(len(values), "u4")
    for column in values.astype("i8").astype("u4").T:
        result = result * np.uint32(MULTIPLIER) + column
    return result


def _indexes(count: int) -> np.ndarray:
    return np.arange(count, dtype="<u2")[:, None]


def _constants(subject: Subject) -> Iterator[Check]:
    model, name = subject.model, subject.model.name
    names, kind = c_names(model), model.input_type
    values: dict[str, float] = {
        f"{name}_INPUTS": len(names.inputs),
        f"{name}_CLASSES": len(names.classes),
        f"{name}_LABEL_SIZE": max(map(len, _label_bytes(model)), default=0) + 1,
        f"{name}_MISSING": kind.missing,
    }
    if window := model.window:
        values[f"{name}_CHANNELS"] = len(names.channels)
        values[f"{name}_WINDOW"] = window.size
        values[f"{name}_STRIDE"] = window.stride
    for group in (names.inputs, names.classes, names.channels, *names.levels):
        values |= {constant: at for at, constant in enumerate(group)}
    claims = [
        f"{constant} != {constant}" if math.isnan(value) else f"{constant} == {value:.0f}LL"
        for constant, value in values.items()
        if constant in subject.words
    ]
    if subject.offers("SCALE"):
        claims.append(f"(float){name}_SCALE == {np.float32(model.scale):.8e}f")
    # A claim that holds compiles to nothing.
    tests = [f"if (!({claim}) && record.index == {at}) return 0;" for at, claim in enumerate(claims)]
    yield Check(
        "constants",
        "\n".join([*tests, "return 1;"]),
        _indexes(len(claims)),
        np.ones(len(claims), int),
        lambda at: f"{claims[at].removesuffix('LL')} does not hold",
    )


def _label_bytes(model: Model) -> list[bytes]:
    return [str(label).replace("\0", " ").encode() for label in model.schema.classes]


def _labels(subject: Subject) -> Iterator[Check]:
    if not subject.offers("label"):
        return
    name, labels = subject.model.name, _label_bytes(subject.model)
    yield Check(
        f"{name}_label",
        f"char text[{name}_LABEL_SIZE];\n"
        "uint32_t digest = 0;\n"
        f"for (char *at = {name}_label(record.index, text); *at; at++) digest = fold(digest, (uint8_t)*at);\n"
        "return digest;",
        _indexes(len(labels)),
        np.array([digest(np.frombuffer(label, "u1")[None])[0] for label in labels]),
        lambda at: f"class {at} should be {labels[at].decode()!r}",
        stack=max(map(len, labels)) + 1,
    )


def _predict_from(subject: Subject) -> Iterator[Check]:
    if not subject.offers("predict_from"):
        return
    model = subject.model
    x = spread(np.concatenate([subject.probes, subject.close_calls]), MOST_REPEATED_ROWS)
    arguments = ", ".join(f"record.x[{at}]" for at in range(x.shape[1]))
    records, answers = subject.records(x), model.answers(x)
    yield Check(
        f"{model.name}_predict_from",
        f"return {model.name}_predict_from({arguments});",
        records,
        answers,
        lambda at: f"it should answer {model.task.label(model, answers[at])} for {row_text(model, x[at])}",
        stack=2 * records[0].nbytes,
    )


def _scores(subject: Subject) -> Iterator[Check]:
    if not subject.offers("scores"):
        return
    model = subject.model
    # Rows that share goals can lie on a threshold between equal leaves, which close calls avoid.
    x = np.concatenate([subject.probes, spread(subject.close_calls, MOST_CLOSE_CALLS)])
    totals = predictor.totals(model, x)
    count = totals.shape[1]
    yield Check(
        f"{model.name}_scores",
        f"int32_t scores[{count}];\n"
        "memset(scores, 0x55, sizeof scores);\n"
        f"{model.name}_scores(record.x, scores);\n"
        "uint32_t digest = 0;\n"
        f"for (int at = 0; at < {count}; at++) digest = fold(digest, scores[at]);\n"
        "return digest;",
        subject.records(x),
        digest(totals),
        lambda at: f"it should give {totals[at].tolist()} for {row_text(model, x[at])}",
        stack=8 * count,
    )


def _ranges(subject: Subject) -> Iterator[Check]:
    model, name = subject.model, subject.model.name
    if subject.offers("in_range"):
        columns = model.schema.inputs
        yield _range_check(f"{name}_in_range", "x", model.input_type, columns, model.used_inputs)
    if (window := model.window) and subject.offers("sample_in_range"):
        kind, columns = window.sample_type, window.channels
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


def _saturation(subject: Subject) -> Iterator[Check]:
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


def _features(subject: Subject) -> Iterator[Check]:
    """A record is two samples, and the sketch fills a window with an irregular run of them."""
    model, name = subject.model, subject.model.name
    if not (window := model.window) or model.schema.trigger or not subject.offers("features"):
        return
    ends = np.array([_ends(channel, window.sample_type) or (0, 100) for channel in window.channels], "f8")
    pairs = (
        np.random.default_rng(0).uniform(*ends.T, (WINDOWS, 2, len(ends))).astype(window.sample_type.dtype)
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


MAKERS: list[Callable[[Subject], Iterator[Check]]] = [
    _constants,
    _labels,
    _predict_from,
    _scores,
    _ranges,
    _saturation,
    _features,
]
