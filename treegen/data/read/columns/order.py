"""Columns that say which row this is, or when it was taken. A model must not learn from them.

Values decide whether a column follows the order of the file. Only then does its name count.
"""

from __future__ import annotations

import re

import numpy as np

from treegen.data.read.columns.numbers import read_numbers
from treegen.data.read.sheet import Sheet

ROW_NUMBER = "a row number"
IDENTIFIER = "an identifier"
TIME_STAMP = "a time stamp"
RECORDING = "the name of a recording"
STEADY_RISE = "a counter or a clock"  # or a quantity that was swept: the values cannot tell

TIME_UNITS = {
    "s|secs?|seconds?": 1,
    "ms|msec|millis(econds?)?": 1e-3,
    "[uµμ]s|micros(econds?)?": 1e-6,
    "ns": 1e-9,
}
TIME_WORD = re.compile("|".join(["(up|date|unix)?time(stamp)?|stamp|elapsed|epoch|ts?", *TIME_UNITS]))
COUNT_WORD = re.compile(r"id|index|idx|row|sample|seq|no|nr|num|number|n|i|#|unnamed")
MOMENT = re.compile(
    r"\[?(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d)\b|\d\d?:\d\d?(:\d\d?|$| ?[ap]m)|"
    r"\d\d?[ -][a-z]{3,9}[ -]\d{2,4}|([a-z]{3},? )?[a-z]{3,9} \d\d?,? \d{2,4}|\d{8}t\d{6})",
    re.IGNORECASE,
)
FEW_ROWS = 10  # fewer can rise by chance
EPOCH = 1e9  # seconds since 1970 are past this


def name_words(name: str) -> list[str]:
    """Split a name, so that `sampleID`, `Sample_Id` and `sample id.` all give `sample` and `id`."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def names_recordings(name: str) -> bool:
    return bool(re.fullmatch(f"recording(name|{COUNT_WORD.pattern})?", "".join(name_words(name))))


def judge_numbers(name: str, numbers: np.ndarray, starts: np.ndarray) -> str | None:
    """Return what a numeric column is, unless it is a reading. `starts` marks each recording's first row."""
    words = name_words(name)
    times = [word for word in words if TIME_WORD.fullmatch(word)]
    is_named = bool(times or any(map(COUNT_WORD.fullmatch, words)))
    if not is_named and np.count_nonzero((np.diff(numbers[:100]) < 0) & ~starts[1:100]) > 2:
        return None  # the usual sensor, at the cost of a glance
    known = numbers[~np.isnan(numbers)].astype("f8")
    steps = np.diff(known)[~starts[~np.isnan(numbers)][1:]]
    if len(steps) < (2 if is_named else FEW_ROWS - 1):
        return None
    is_whole = bool((known == np.rint(known)).all())
    steps = -steps if is_named and steps.max() <= 0 else steps  # the newest row may come first
    rises = steps[steps > 0]
    # A board's clock starts again when it is reset, and may tick more slowly than rows are written.
    few_falls = (steps < 0).sum() <= (0.15 * len(steps) if is_named else 2)
    if few_falls and len(rises) >= min(0.8 * len(steps), FEW_ROWS if times else len(steps)):
        is_steady = (np.abs(rises / np.median(rises) - 1) <= 0.5).mean() >= 0.9
        if known.min() > EPOCH or (times and (is_steady or (times == words and len(name) > 1))):
            return TIME_STAMP
        if is_steady and name == "column1":  # as a sketch prints millis() or a count before its readings
            return ROW_NUMBER if (rises == 1).all() else TIME_STAMP
        if is_named and is_whole and (rises == 1).mean() >= 0.9:
            return ROW_NUMBER
        if is_steady or (is_whole and is_named) or times:
            return STEADY_RISE
    return IDENTIFIER if words[-1:] == ["id"] and is_whole and len(np.unique(known)) == len(known) else None


def judge_column(sheet: Sheet, at: int, starts: np.ndarray) -> str | None:
    """Return what a column is, unless it holds readings or levels."""
    column = read_numbers(sheet, at)
    if not column.is_wordy:
        return judge_numbers(sheet.names[at], column.numbers, starts)
    distinct = len(column.words)
    sample = [str(word).strip() for word in list(column.words)[:200]]
    if distinct > 1 and sum(MOMENT.match(word) is not None for word in sample) >= 0.9 * len(sample):
        is_in_order = np.count_nonzero(np.diff(sheet.cells[at].spelled()[1])) < 2 * distinct
        return TIME_STAMP if is_in_order or distinct > 2 * FEW_ROWS else None
    repeats_little = distinct >= (0.9 if distinct < 100 else 0.5) * sum(column.words.values())
    return IDENTIFIER if distinct >= FEW_ROWS and repeats_little else None


def comes_in_runs(codes: np.ndarray) -> bool:
    """Tell whether neighbouring rows agree more often than by chance (the Wald-Wolfowitz runs test)."""
    chance = ((np.unique(codes, return_counts=True)[1] / len(codes)) ** 2).sum()
    agreeing = np.count_nonzero(codes[1:] == codes[:-1])
    return bool(agreeing - chance * (len(codes) - 1) > 2 * np.sqrt(len(codes) * chance * (1 - chance)) > 0)
