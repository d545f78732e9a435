"""Checks of what a header says of its answers: constants, labels, scores and NAME_predict_from."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from treegen.codegen.names import c_names
from treegen.device.validate.checks.check import Check, Subject, digest
from treegen.device.validate.mismatches import row_text
from treegen.device.validate.rows import spread
from treegen.model import predictor
from treegen.model.model import Model

MOST_CLOSE_CALLS = 5000
MOST_CLOSE_BYTES = 250_000  # wide rows take long to send, and NAME_predict has had them all
MOST_REPEATED_ROWS = 1000  # for a function that only passes its inputs on to NAME_predict


def check_constants(subject: Subject) -> Iterator[Check]:
    model = subject.model
    name = subject.model.name
    names = c_names(model)
    kind = model.input_type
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


def check_labels(subject: Subject) -> Iterator[Check]:
    if not subject.offers("label"):
        return
    name = subject.model.name
    labels = _label_bytes(subject.model)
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


def check_predict_from(subject: Subject) -> Iterator[Check]:
    if not subject.offers("predict_from"):
        return
    model = subject.model
    x = spread(np.concatenate([subject.probes, subject.close_calls]), MOST_REPEATED_ROWS)
    arguments = ", ".join(f"record.x[{at}]" for at in range(x.shape[1]))
    records = subject.records(x)
    answers = model.answers(x)
    yield Check(
        f"{model.name}_predict_from",
        f"return {model.name}_predict_from({arguments});",
        records,
        answers,
        lambda at: f"it should answer {model.task.label(model, answers[at])} for {row_text(model, x[at])}",
        stack=2 * records[0].nbytes,
    )


def check_scores(subject: Subject) -> Iterator[Check]:
    if not subject.offers("scores"):
        return
    model = subject.model
    # Rows that share goals can lie on a threshold between equal leaves, which close calls avoid.
    row_bytes = len(model.schema.inputs) * model.input_type.size
    most = min(MOST_CLOSE_CALLS, 1 + MOST_CLOSE_BYTES // row_bytes)
    x = np.concatenate([subject.probes, spread(subject.close_calls, most)])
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


def _indexes(count: int) -> np.ndarray:
    return np.arange(count, dtype="<u2")[:, None]


def _label_bytes(model: Model) -> list[bytes]:
    return [str(label).replace("\0", " ").encode() for label in model.schema.classes]
