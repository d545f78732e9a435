"""Finding the target when the user names none: a column, or else the names of the files."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from treegen.data.read.columns.file_labels import wins_over_names
from treegen.data.read.columns.kinds import holds_classes
from treegen.data.read.columns.numbers import read_numbers
from treegen.data.read.columns.order import ROW_NUMBER, TIME_STAMP, comes_in_runs, judge_column
from treegen.data.read.sheet import LABEL_NAMES, Sheet, fold
from treegen.errors import InputError
from treegen.progress import log


def find_target(
    sheet: Sheet, columns: Sequence[int], starts: np.ndarray, is_needed: bool, group: object = None
) -> int | None:
    """Return the target among `columns`, or None if they are all readings."""
    at = _candidate(sheet, columns, starts, is_needed) if columns and sheet.has_labels else None
    if at is None or not wins_over_names(sheet, at, group):
        return None
    if at != columns[-1]:
        log.warning("The target is the column %r. --target chooses another.", sheet.names[at])
    return at


def _candidate(sheet: Sheet, columns: Sequence[int], starts: np.ndarray, is_needed: bool) -> int | None:
    last = columns[-1]
    if named := [at for at in columns if fold(sheet.names[at]) in LABEL_NAMES]:
        if last in named:
            return last
        if is_needed and sheet.is_ordered and fold(sheet.names[named[0]]) != "label":
            raise _either(sheet, named[0], last)  # `class` or `target` may well be an input
        return named[0]
    if _holds_words(sheet, last, starts):
        return last
    words = [at for at in columns if _holds_words(sheet, at, starts)]
    if len(words) == 1 and not sheet.is_ordered:  # the keys of JSON come in any order
        return words[0]
    if not is_needed:
        return None
    numbers = [at for at in columns if at not in words]
    looks_like = judge_column(sheet, last, starts)
    if looks_like not in (ROW_NUMBER, TIME_STAMP) and not read_numbers(sheet, last).is_wordy:
        looks_like = "one more reading" if _is_reading(sheet, numbers[-3:]) else None
        are_clocks = (judge_column(sheet, at, starts) == TIME_STAMP for at in columns[:-1])
        if len(columns) == 1 or (len(sheet.files) > 1 and all(are_clocks)):  # nothing is left to learn from
            looks_like = "a reading"
    leads = words == columns[:1] and len(columns) > 2 and comes_in_runs(sheet.cells[words[0]].spelled()[1])
    rivals = [at for at in words if len(sheet.cells[at].values) > 1]
    if rivals and (looks_like or not sheet.is_ordered or (leads and not holds_classes(sheet, last))):
        raise _either(sheet, rivals[0], last)
    if looks_like and len(sheet.files) < 2:
        raise InputError(
            f"{sheet.source} seems to have no label: its last column, {sheet.names[last]!r}, looks like "
            f"{looks_like}. Name the target with --target, or use --task anomaly. "
            "If this is one class's file, give the other classes' files too, and their names label them."
        )
    return None if looks_like else last


def _holds_words(sheet: Sheet, at: int, starts: np.ndarray) -> bool:
    """Tell whether the column holds words that could be labels. In a small table none need recur."""
    column = read_numbers(sheet, at)
    if not column.is_wordy:
        return False
    reason = judge_column(sheet, at, starts)
    return reason is None or (reason != TIME_STAMP and len(column.words) <= 30)


def _is_reading(sheet: Sheet, columns: Sequence[int]) -> bool:
    """Tell whether the last column goes on as those before it do, in its name or in its values."""
    numbers = [column[np.isfinite(column)] for column in (read_numbers(sheet, at).numbers for at in columns)]
    last = np.unique(numbers[-1])
    is_classes = holds_classes(sheet, columns[-1])
    if len(last) < 4 or (is_classes and last[0] in (-1, 0, 1)):
        return False
    if is_classes and last[0] > len(last) > np.ptp(last) / 2:  # a steady sensor, such as 40 to 46
        return True
    names = [sheet.names[at] for at in columns]
    if sheet.named and _in_series(names if len(names[-1]) == 1 else names[-2:]):
        return True
    *before, spread = (np.ptp(column) if len(column) else 0 for column in numbers)
    is_whole = not any((np.floor(column) < column).any() for column in numbers)
    is_alike = len(before) == 2 and spread < 1.5 * max(before) and max(before) < 3 * min(*before, spread)
    return bool(is_alike and (is_whole or not (sheet.named or is_classes)))


def _in_series(names: Sequence[str]) -> bool:
    """Tell whether the names count up in one place, as `x, y, z` and `s9, s10` do."""
    tokens = (re.findall(r"\d{1,9}|.", name) for name in names)
    parts = [[int(part) if part.isdecimal() else ord(part) for part in name] for name in tokens]
    if len("".join(names)) < 3 or len(names) < 2 or len(set(map(len, parts))) > 1:
        return False
    steps = np.diff(parts, axis=0)
    return bool((steps == steps[0]).all() and steps[0].sum() == np.abs(steps[0]).sum() == 1)


def _either(sheet: Sheet, one: int, last: int) -> InputError:
    return InputError(
        f"{sheet.source}: the target could be the column {sheet.names[one]!r}, or the last one, "
        f"{sheet.names[last]!r}. Say which, as in --target {sheet.names[one]!r}."
    )
