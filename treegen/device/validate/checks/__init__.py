"""What a header offers beside `NAME_predict` and `NAME_push`, each with the results that it must give.

To check something more, write a function that yields a `Check`, and list it in `MAKERS`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

import numpy as np

from treegen.device.validate.checks import alarm, answers, inputs
from treegen.device.validate.checks.check import Check, Subject
from treegen.model.model import Model

MAKERS: list[Callable[[Subject], Iterator[Check]]] = [
    answers.check_constants,
    answers.check_labels,
    answers.check_predict_from,
    answers.check_scores,
    alarm.check_alarm,
    inputs.check_ranges,
    inputs.check_saturation,
    inputs.check_features,
]


def list_checks(model: Model, header: str, probes: np.ndarray, close_calls: np.ndarray) -> list[Check]:
    subject = Subject(model, frozenset(re.findall(r"\w+", header)), probes, close_calls)
    return [check for make in MAKERS for check in make(subject)]
