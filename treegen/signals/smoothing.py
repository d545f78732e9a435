"""Steadying a stream of answers. The generated `NAME_smooth` does the same.

A class takes over once it outnumbers the present one among the last N answers: a majority filter with
hysteresis. A number is the median of the last N, the lower of two middle ones.
"""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import numpy as np

MAX_SMOOTH = 64


@dataclass(frozen=True)
class Steadiness:
    """How a stream of answers followed the true labels. It holds no rows."""

    answers: int
    changes: int  # of the answer, from one to the next
    true_changes: int
    delay: float  # the mean number of answers from a true change to the first right answer
    accuracy: float


def smoothed(answers: np.ndarray, count: int, is_first: np.ndarray, are_numbers: bool = False) -> np.ndarray:
    """Smooth over the last `count` answers, starting afresh wherever `is_first` is set."""
    recent: deque[int] = deque(maxlen=count)
    result = []
    steady = 0
    for answer, starts in zip(answers.tolist(), is_first.tolist()):
        if starts:
            recent.clear()
        recent.append(answer)
        if are_numbers:
            steady = sorted(recent)[(len(recent) - 1) // 2]
        elif answer != steady and recent.count(answer) > recent.count(steady):
            steady = answer
        result.append(steady)
    return np.array(result, answers.dtype)


def steadiness(answers: np.ndarray, truth: np.ndarray) -> Steadiness:
    """Measure classes that were answered in one stream. A stretch that is never right counts in full."""
    turns = np.flatnonzero(np.diff(truth)) + 1
    is_right = answers == truth
    delays = [int(part.argmax()) if part.any() else len(part) for part in np.split(is_right, turns)[1:]]
    changes = int(np.count_nonzero(np.diff(answers)))
    return Steadiness(
        len(answers), changes, len(turns), float(np.mean(delays or [0])), float(is_right.mean())
    )
