"""Columns that say which row this is, or when it was taken. A model must not learn from them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

ROW_NUMBER, IDENTIFIER, TIME_STAMP = "a row number", "an identifier", "a time stamp"
RECORDING = "the name of a recording"

ID_NAME = re.compile(
    r"(.* )?(id|uid|uuid|guid)|id .*|unnamed .*|#|no|nr|n°|"
    r"(row|record|sample|serial|case|line|seq|sequence|entry|packet|frame)( ?(id|no|nr|num|number|index))"
)
COUNTER_NAME = re.compile(
    r"index|idx|row|record|sample|seq|sequence|counter|key|frame|packet|n|i|(.* )?(number|num|nr|no)|"
    r"obs|observation|trial|run|case|line|entry|item|example|instance|subject|participant|patient"
)
QUANTITY_NAME = re.compile(
    r"[a-hu-z]|[axf] ?\d+|(.* )?(temp|temperature|humidity|moisture|pressure|light|lux|distance|dist|angle|"
    r"speed|rpm|voltage|volts|current|weight|height|length|size|age|level|value|sensor|adc)( ?\d+| .*)?"
)
STAMP_NAME = re.compile(r"(.* )?(time ?stamp|date ?time|unix ?time|uptime|millis|micros)( .*)?|date|epoch")
CLOCK_NAME = re.compile(
    r"(.* )?(time|date|elapsed|clock|ticks?|stamp|zeit|temps|tiempo|tempo)( .*)?|"
    r"(t |ts )?(t|ts|s|ms|us|secs?|seconds|milliseconds|minutes)"
)
MOMENT = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d)\b|\d\d?:\d\d(:\d\d|$| ?[ap]m)|"
    r"\d\d?[ -][a-z]{3,9}[ -]\d{2,4}|([a-z]{3},? )?[a-z]{3,9} \d\d?,? \d{2,4}|\d{8}t\d{6}",
    re.IGNORECASE,
)
RECORDING_NAME = re.compile(r"recording( ?(id|no|nr|num|number|index|name))?")
FEW_ROWS = 10  # below this, only a name is evidence


def is_named_so(name: str) -> bool:
    return any(form.fullmatch(_words(name)) for form in (ID_NAME, COUNTER_NAME, STAMP_NAME, CLOCK_NAME))


def names_recordings(name: str) -> bool:
    return RECORDING_NAME.fullmatch(_words(name)) is not None


def judge_numbers(name: str | None, numbers: np.ndarray, whole: bool, is_first: bool) -> str | None:
    """What a numeric column is, if it is bookkeeping. `name` is None where the file gives none."""
    words = _words(name or "")
    by_name = is_named_so(name or "")
    if not by_name and not (_rises(numbers[:200]) or (whole and _distinct_share(numbers[:200]) == 1)):
        return None  # the usual sensor, at the cost of a glance
    if not by_name and name != "X" and QUANTITY_NAME.fullmatch(words):  # R calls its row numbers X
        return None
    numbers = numbers[~np.isnan(numbers)].astype("f8")
    if len(numbers) < (3 if by_name else FEW_ROWS):
        return None
    steps = np.diff(numbers if numbers[0] <= numbers[-1] or not by_name else numbers[::-1])
    if STAMP_NAME.fullmatch(words) or CLOCK_NAME.fullmatch(words):
        ticking = (steps < 0).mean() <= 0.02 and (steps > 0).sum() >= min(len(steps), FEW_ROWS)
        unordered = (STAMP_NAME.fullmatch(words) or numbers.min() > 1e9) and _distinct_share(numbers) > 0.5
        return TIME_STAMP if _rises(numbers) or ticking or unordered else None
    if whole and ID_NAME.fullmatch(words) and _distinct_share(numbers) >= 0.9:
        return ROW_NUMBER if (steps == 1).all() else IDENTIFIER
    if whole and by_name and _rises(numbers):
        return ROW_NUMBER
    if whole and (steps == 1).all() and (is_first or numbers[0] in (0, 1)):
        return ROW_NUMBER
    leads_a_log = name is None and is_first
    if len(numbers) < 3 * FEW_ROWS and not leads_a_log:
        return None
    shuffled_count = whole and numbers.min() in (0, 1) and np.ptp(numbers) == len(numbers) - 1
    if shuffled_count and _distinct_share(numbers) == 1:
        return ROW_NUMBER
    tick = np.median(steps)
    if _rises(numbers) and (np.abs(steps - tick) <= tick / 2).mean() >= 0.9:
        # A named column in exactly even steps is more likely a setting that was swept.
        jitters = whole and (steps != tick).any()
        return TIME_STAMP if numbers.min() > 1e9 or jitters or leads_a_log else None
    return None


def judge_words(name: str | None, words: Mapping[Any, int]) -> str | None:
    """What a text column is, if it is bookkeeping. `words` counts the cells of each value."""
    sample, cells = [str(word).strip() for word in list(words)[:200]], sum(words.values())
    if len(words) > 1 and sum(MOMENT.match(word) is not None for word in sample) >= 0.9 * len(sample):
        return TIME_STAMP
    enough = 3 if ID_NAME.fullmatch(_words(name or "")) else FEW_ROWS
    repeats_little = len(words) >= (0.9 if len(words) < 100 else 0.5) * cells
    return IDENTIFIER if len(words) >= enough and repeats_little else None


def _words(name: str) -> str:
    """`sampleID`, `Sample_Id` and `sample id.` are all `sample id`."""
    return " ".join(re.findall(r"[^\W_]+°?|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _rises(numbers: np.ndarray) -> bool:
    """At nearly every step: a clock starts again when its board is reset."""
    return len(numbers) > 1 and bool((numbers[1:] > numbers[:-1]).mean() >= 0.95)


def _distinct_share(numbers: np.ndarray) -> float:
    return len(np.unique(numbers)) / max(len(numbers), 1)
