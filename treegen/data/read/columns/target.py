"""Finding the target when the user names none: a column, or else the names of the files."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from treegen.data.read.columns.numbers import read_numbers
from treegen.data.read.columns.order import ROW_NUMBER, TIME_STAMP, comes_in_runs, judge_numbers, judge_words
from treegen.data.read.file_labels import label_source, labels_from
from treegen.data.read.sheet import Sheet, fold
from treegen.errors import InputError
from treegen.progress import log

LABEL_NAMES = ("label", "class", "target")
FEW_CLASSES = 10


def find_target(sheet: Sheet, columns: Sequence[int], starts: np.ndarray, is_needed: bool) -> int | None:
    """Return the target among `columns`, or None if they are all readings."""
    if not (columns and sheet.has_labels):
        return None
    last = columns[-1]
    named = [at for at in columns if fold(sheet.names[at]) in LABEL_NAMES]
    is_plain = not (is_needed and sheet.is_ordered)  # else `class` or `target` may well be an input
    if named and (last in named or is_plain or fold(sheet.names[named[0]]) == "label"):
        return last if last in named else _told(sheet, named[0], last)
    if named:
        raise _either(sheet, named[0], last)
    last_is = _bookkeeping(sheet, last, starts)
    looked_at = [last] if not last_is and read_numbers(sheet, last).is_wordy else columns
    texts = (at for at in looked_at if read_numbers(sheet, at).is_wordy)
    words = [at for at in texts if not _bookkeeping(sheet, at, starts)]
    if last in words or (len(words) == 1 and not sheet.is_ordered):
        return _told(sheet, words[-1], last) if _wins_over_names(sheet, words[-1], is_words=True) else None
    if not is_needed:
        return None
    if words and not sheet.is_ordered:  # the last key of JSON lines may be any
        raise _either(sheet, words[0], last)
    is_reading = _is_reading(sheet, [at for at in columns if at not in words][-3:])
    if is_reading and len(words) == 1 and len(sheet.cells[words[0]].values) > 1:
        raise _either(sheet, words[0], last)
    if len(columns) > 2 and _leads(sheet, columns, words):
        raise _either(sheet, columns[0], last)
    if len(sheet.files) > 1:
        return last if not (is_reading or last_is) and _wins_over_names(sheet, last, is_words=False) else None
    if is_reading or last_is:
        raise InputError(
            f"{sheet.source} seems to have no label: its last column, {sheet.names[last]!r}, looks like "
            f"{last_is or 'one more reading'}. Name the target with --target, or use --task anomaly. "
            "If this is one class's file, give the other classes' files too, and their names label them."
        )
    return last


def _leads(sheet: Sheet, columns: Sequence[int], words: list[int]) -> bool:
    """Tell whether the first column looks like a label that the rows are sorted by, and the last does not."""
    first, *_, before, last = columns
    in_series = sheet.named and len(sheet.names[last]) > 1 and _in_series(sheet, [before, last])
    is_label = words == [first] or (
        not words and len(sheet.files) < 2 and in_series and _are_few(sheet, first)
    )
    return is_label and not _are_few(sheet, last) and comes_in_runs(sheet.cells[first].spelled()[1])


def _wins_over_names(sheet: Sheet, at: int, is_words: bool) -> bool:
    """Tell whether a column is the label. It may instead be a reading, a constant, or who made the take."""
    if sheet.file_of is None or len(sheet.files) < 2:
        return True
    part = "name" if is_words else label_source(sheet.files)
    names = np.unique(labels_from(sheet.files, part), return_inverse=True)[1]
    if not names.any() or not (is_words or _are_few(sheet, at)):
        return not names.any()
    codes = sheet.cells[at].spelled()[1]
    pairs = len(np.unique(codes * len(names) + names[sheet.file_of]))
    crosses_names = pairs > max(names.max() + 1, len(np.unique(codes)))
    if crosses_names and (not is_words or np.count_nonzero(np.diff(codes)) < len(sheet.files)):
        raise InputError(
            f"The labels could be in the column {sheet.names[at]!r}, or be the files' names. Say which with "
            f"--target {sheet.names[at]!r} or --label-from name. If the column tells people or machines "
            "apart, name it in --group."
        )
    return bool((codes != codes[0]).any())


def _bookkeeping(sheet: Sheet, at: int, starts: np.ndarray) -> str | None:
    column = read_numbers(sheet, at)
    if column.is_wordy:
        reason = judge_words(sheet.cells[at], column)
        return reason if reason == TIME_STAMP or len(column.words) > 3 * FEW_CLASSES else None
    reason = judge_numbers(sheet.names[at], column.numbers, starts)
    return reason if reason in (ROW_NUMBER, TIME_STAMP) else None


def _are_few(sheet: Sheet, at: int) -> bool:
    """Tell whether the column could number classes: it has few whole values, or they keep to their files."""
    numbers = read_numbers(sheet, at).numbers
    values = np.unique(numbers[~np.isnan(numbers)])
    keeps_to_files = int(np.count_nonzero(np.diff(numbers))) < len(sheet.files) < sheet.rows
    is_whole = bool((values == np.rint(values)).all())
    return is_whole and len(values) > 1 and (len(values) <= FEW_CLASSES or keeps_to_files)


def _is_reading(sheet: Sheet, three: Sequence[int]) -> bool:
    """Tell whether the last of three columns goes on as the others do: in name, or else in its values."""
    columns = [read_numbers(sheet, at).numbers for at in three]
    values = [np.unique(numbers[np.isfinite(numbers)]) for numbers in columns]
    if len(three) < 3 or min(map(len, values)) < 4:
        return False
    if values[2][0] in (0, 1) and (np.diff(values[2]) == 1).all() and len(values[2]) <= 3 * FEW_CLASSES:
        return False  # classes, numbered
    if 3 * len(values[2]) < min(map(len, values[:2])):
        return False
    if sheet.named:
        same_values = all(np.array_equal(values[2], other) for other in values[:2])
        return same_values or _in_series(sheet, three)
    spreads = [np.ptp(distinct) for distinct in values]
    return bool(max(spreads) < 3 * min(spreads))


def _in_series(sheet: Sheet, columns: Sequence[int]) -> bool:
    """Tell whether the names count up in one place, as `ax, ay, az` and `s9, s10, s11` do."""
    tokens = (re.findall(r"\d{1,9}|.", sheet.names[at]) for at in columns)
    parts = [[int(part) if part.isdecimal() else ord(part) for part in name] for name in tokens]
    if len(set(map(len, parts))) > 1:
        return False
    steps = np.diff(parts, axis=0)
    return bool((steps == steps[0]).all() and steps[0].sum() == np.abs(steps[0]).sum() == 1)


def _told(sheet: Sheet, at: int, last: int) -> int:
    if at != last:
        log.warning("The target is the column %r. --target chooses another.", sheet.names[at])
    return at


def _either(sheet: Sheet, one: int, last: int) -> InputError:
    return InputError(
        f"{sheet.source}: the target could be the column {sheet.names[one]!r}, or the last one, "
        f"{sheet.names[last]!r}. Say which, as in --target {sheet.names[one]!r}."
    )
