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
    """The target among `columns`, or None if they are all readings and the files' names are to label them."""
    if not (columns and sheet.has_labels):
        return None
    last = columns[-1]
    if named := [at for at in columns if fold(sheet.names[at]) in LABEL_NAMES]:
        if last in named or not sheet.is_ordered or fold(sheet.names[named[0]]) == "label":
            return last if last in named else _told(sheet, named[0])
        if is_needed and (len(sheet.files) < 2 or read_numbers(sheet, named[0]).is_wordy):
            raise _either(sheet, named[0], last)
    reasons = {
        at: _bookkeeping(sheet, at, starts) for at in columns if at == last or sheet.cells[at].numbers is None
    }
    words = [at for at, reason in reasons.items() if not reason and read_numbers(sheet, at).is_wordy]
    if last in words or (len(words) == 1 and not sheet.is_ordered):
        at = words[-1]
        if len(sheet.files) > 1 and not _wins_over_names(sheet, at):
            return None
        return at if at == last else _told(sheet, at)
    if not is_needed:
        return None
    is_reading = _is_reading(sheet, [at for at in columns if at not in words][-3:])
    if len(words) == 1 and len(sheet.cells[words[0]].values) > 1:
        is_sorted = comes_in_runs(sheet.cells[words[0]].spelled()[1])
        if is_reading or (
            words == columns[:1] and len(columns) > 2 and is_sorted and not _are_few(sheet, last)
        ):
            raise _either(sheet, words[0], last)
    if not words and len(sheet.files) < 2 and len(columns) > 2 and _are_few(sheet, columns[0]):
        pair = [sheet.names[at] for at in columns[-2:]]
        is_sorted = comes_in_runs(read_numbers(sheet, columns[0]).numbers)
        if is_sorted and sheet.named and len(pair[1]) > 1 and _in_series(pair) and not _are_few(sheet, last):
            raise _either(sheet, columns[0], last)
    if len(sheet.files) > 1:
        return _among_files(sheet, last, is_reading or bool(reasons[last]))
    if reasons[last]:
        raise InputError(
            f"{sheet.source}: the last column, {sheet.names[last]!r}, looks like {reasons[last]}. "
            "Name the target with --target."
        )
    if is_reading:
        raise InputError(
            f"{sheet.source} seems to have no label: its last column, {sheet.names[last]!r}, is a reading "
            "like those before it. If it is one class's file, give the other classes' files too, and their "
            f"names label them. Otherwise name the target, as in --target {sheet.names[last]!r}, or use "
            "--task anomaly."
        )
    return last


def _among_files(sheet: Sheet, last: int, is_reading: bool) -> int | None:
    """Whether a last column of numbers is the target, or the files' names are."""
    if is_reading:
        return None
    labels = np.unique(labels_from(sheet.files, label_source(sheet.files)), return_inverse=True)[1]
    if not labels.any():  # the names tell no classes apart
        return last
    if not _are_few(sheet, last):
        return None
    values = np.unique(read_numbers(sheet, last).numbers, return_inverse=True)[1]
    if values.max() == labels.max() == len(np.unique(values * len(labels) + labels[sheet.file_of])) - 1:
        return last
    raise _column_or_names(sheet, last)


def _wins_over_names(sheet: Sheet, at: int) -> bool:
    """Whether a column of words is the label. It may be a constant, or the person who made the takes."""
    names = np.unique(labels_from(sheet.files, "name"), return_inverse=True)[1]
    codes = sheet.cells[at].spelled()[1]
    if names.any() and (codes == codes[0]).all():
        return False
    if 1 < names.max() + 1 < len(sheet.files) and np.count_nonzero(np.diff(codes)) < len(sheet.files):
        pairs = len(np.unique(codes * len(names) + names[sheet.file_of]))
        if pairs > max(names.max() + 1, len(np.unique(codes))):
            raise _column_or_names(sheet, at)
    return True


def _column_or_names(sheet: Sheet, at: int) -> InputError:
    return InputError(
        f"The labels could be in the column {sheet.names[at]!r}, or be the files' names. Say which with "
        f"--target {sheet.names[at]!r} or --label-from name. If the column tells people or machines apart, "
        "name it in --group."
    )


def _bookkeeping(sheet: Sheet, at: int, starts: np.ndarray) -> str | None:
    column = read_numbers(sheet, at)
    if column.is_wordy:
        reason = judge_words(sheet.cells[at], column)
        return reason if reason == TIME_STAMP or len(column.words) > 3 * FEW_CLASSES else None
    reason = judge_numbers(sheet.names[at], column.numbers, starts)
    return reason if reason in (ROW_NUMBER, TIME_STAMP) else None


def _are_few(sheet: Sheet, at: int) -> bool:
    """Whether the column could number classes: it has few whole values, or they keep to their files."""
    numbers = read_numbers(sheet, at).numbers
    values = np.unique(numbers[~np.isnan(numbers)])
    keeps_to_files = int(np.count_nonzero(np.diff(numbers))) < len(sheet.files) < sheet.rows
    is_whole = bool((values == np.rint(values)).all())
    return is_whole and len(values) > 1 and (len(values) <= FEW_CLASSES or keeps_to_files)


def _is_reading(sheet: Sheet, three: Sequence[int]) -> bool:
    """Whether the last of three columns goes on as the others do: in name, or else in its values."""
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
        return same_values or _in_series([sheet.names[at] for at in three])
    spreads = [np.ptp(distinct) for distinct in values]
    return bool(max(spreads) < 3 * min(spreads))


def _in_series(names: Sequence[str]) -> bool:
    """Whether the names count up in one place, as `ax, ay, az` and `s9, s10, s11` do."""
    parts = [
        [int(part) if part.isdecimal() else ord(part) for part in re.findall(r"\d{1,9}|.", n)] for n in names
    ]
    if len(set(map(len, parts))) > 1:
        return False
    steps = np.diff(parts, axis=0)
    return bool((steps == steps[0]).all() and steps[0].sum() == np.abs(steps[0]).sum() == 1)


def _told(sheet: Sheet, at: int) -> int:
    log.warning("The target is the column %r. --target chooses another.", sheet.names[at])
    return at


def _either(sheet: Sheet, one: int, last: int) -> InputError:
    return InputError(
        f"{sheet.source}: the target could be the column {sheet.names[one]!r}, or the last one, "
        f"{sheet.names[last]!r}. Say which, as in --target {sheet.names[one]!r}."
    )
