"""Checks on what an anomaly detector's header offers: its score, its blame, and relearning."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from treegen.device.validate.checks.check import Check, Subject, digest
from treegen.device.validate.mismatches import row_text

MOST_ROWS = 300
RELEARNED_ROWS = 4  # that each call relearns from


def check_alarm(subject: Subject) -> Iterator[Check]:
    model = subject.model
    name = model.name
    alarm = model.alarm
    if not (alarm and subject.offers("score")):
        return
    x = _rows(subject)
    scores = alarm.scores(x)
    blames = alarm.blame(x)
    yield Check(
        f"{name}_score and {name}_blame",
        f"return fold(fold({name}_ALARM_SCORE, {name}_score(record.x)), {name}_blame(record.x));",
        subject.records(x),
        digest(np.c_[np.full(len(x), alarm.level), scores, blames]),
        lambda at: f"they should give {scores[at]} and input {blames[at]} for {row_text(model, x[at])}",
    )

    # A call may be repeated after a fault on the line, so each one relearns from rows made of its own.
    x = x[:: RELEARNED_ROWS + 1]
    expected = []
    for row in x:
        normal_rows = np.array([row, np.zeros_like(row), np.zeros_like(row), row])
        normal = alarm.relearn(normal_rows)
        test = normal_rows[:1]
        found = (normal.answers(test)[0], normal.scores(test)[0], normal.blame(test)[0])
        expected.append([*range(RELEARNED_ROWS)[::-1], normal.limit, *found])
    yield Check(
        f"{name}_relearn",
        f"const {name}_input_t zeros[{name}_INPUTS] = {{0}};\n"
        f"{name}_normal_t normal;\n"
        "uint32_t digest = 0;\n"
        f"{name}_relearn_start(&normal, {RELEARNED_ROWS});\n"
        f"for (int at = 0; at < {RELEARNED_ROWS}; at++) {{\n"
        f"  digest = fold(digest, {name}_relearn(&normal, at % 3 ? zeros : record.x));\n"
        "}\n"
        f"digest = fold(fold(digest, normal.limit), {name}_predict_with(&normal, record.x));\n"
        f"digest = fold(digest, {name}_score_with(&normal, record.x));\n"
        f"return fold(digest, {name}_blame_with(&normal, record.x));",
        subject.records(x),
        digest(np.array(expected)),
        lambda at: (
            f"the level, answer, score and blame should be {list(map(int, expected[at][RELEARNED_ROWS:]))}"
        ),
        stack=4 * len(alarm.distance.prototypes.metric.axes) + x.shape[1] * model.input_type.size + 32,
    )


def _rows(subject: Subject) -> np.ndarray:
    """Return the probes, and rows from within and around the training ranges."""
    model = subject.model
    ends = [(0, len(c.levels)) if c.levels else (c.low or 0, c.high or 0) for c in model.schema.inputs]
    low, high = np.array(ends, "f8").T
    places = np.random.default_rng(0).normal(
        0.5, np.linspace(0.05, 0.8, MOST_ROWS // 2)[:, None], (MOST_ROWS // 2, len(low))
    )
    kind = model.input_type
    around = np.clip(low + places * (high - low), kind.low, kind.high).astype(kind.dtype).astype("f8")
    for at, column in enumerate(model.schema.inputs):
        if column.levels:
            around[:, at] = np.floor(around[:, at].clip(0, len(column.levels) - 1))
    probes = np.concatenate([subject.probes, subject.close_calls])
    return np.concatenate([probes[:: len(probes) // (MOST_ROWS // 2) + 1], around])
