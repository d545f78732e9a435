"""Deciding what each column of a sheet is: numbers, levels, classes, or nothing to learn from."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from treegen.data.read.columns.levels import find_levels
from treegen.data.read.columns.numbers import NumberColumn, only_numbers, read_numbers
from treegen.data.read.columns.order import TIME_STAMP, comes_in_runs, judge_column, judge_numbers
from treegen.data.read.sheet import LABEL_NAMES, Sheet, fold, tidy
from treegen.data.size_limits import MAX_CLASSES, MAX_LEVELS, MAX_TEXT
from treegen.data.table import Column
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import listed

FEW_NUMBERS = 10  # so many whole numbers are classes, or can be levels beside words, as in 2, 3, 4, 5more
MEASUREMENT = re.compile(
    r"(?i)[+-]?\d+(?:[.,]\d+)? ?([^\d\s+.,-]{1,5})|([$€£¥]|[^\d:=]+[:=]) ?[+-]?\d[\d.,]*|(0x)[\da-f]+"
)


@dataclass(frozen=True, eq=False)
class EncodedColumn:
    column: Column
    values: np.ndarray  # numbers with NaN for missing, or int32 level codes with -1

    @property
    def gaps(self) -> np.ndarray:
        return self.values < 0 if self.column.is_nominal else np.isnan(self.values)


def encode_input(
    sheet: Sheet, at: int, kind: str | None, exact: bool, starts: np.ndarray | None = None
) -> EncodedColumn | str:
    """Return an input column, or why it is none. Given the user's `kind`, or no `starts`, it is kept."""
    cells = sheet.cells[at]
    name = sheet.names[at]
    starts = None if kind else starts
    kind = kind or cells.kind
    if kind == "time" and starts is not None:
        return TIME_STAMP
    if kind in ("nominal", "time"):
        return _nominal(sheet, at, exact)
    column = read_numbers(sheet, at)
    if kind is None and column.is_wordy:
        _refuse_units(sheet, at, column)
        if starts is not None and (reason := judge_column(sheet, at, starts)):
            return reason
    if kind is None and column.words and _are_levels(column):
        return _nominal(sheet, at, exact)
    way_out = f", or the column as levels with --nominal {name!r}"
    encoded = _numeric(sheet, at, only_numbers(sheet, at, column, way_out))
    if starts is None:
        return encoded
    return "empty" if encoded.column.low is None else judge_numbers(name, encoded.values, starts) or encoded


def encode_target(sheet: Sheet, at: int, task: str | None, exact: bool) -> EncodedColumn:
    task = task or {"numeric": "regression", "nominal": "classification"}.get(sheet.cells[at].kind or "")
    name = sheet.names[at]
    if task == "classification" or (task is None and holds_classes(sheet, at)):
        encoded = _nominal(sheet, at, exact, is_target=True)
        levels = encoded.column.levels or ()
        if not (task or len(levels) < 4 or isinstance(levels[0], str) or fold(name) in LABEL_NAMES):
            log.warning("The target %r is read as %d classes. Or use --target or --task.", name, len(levels))
        return encoded
    way_out = ", or the column as classes with --task classification"
    encoded = _numeric(sheet, at, only_numbers(sheet, at, read_numbers(sheet, at), way_out))
    if task is None:
        log.warning("The target %r is read as a quantity (regression). Or use --task classification.", name)
    return encoded


def _are_levels(column: NumberColumn) -> bool:
    """Words beside a few whole numbers are levels if they are as common, or are like `5+`."""
    values, counts = np.unique(column.numbers[~np.isnan(column.numbers)], return_counts=True)
    if not len(values) or (column.is_wordy and len(values) <= len(column.words)):
        return True
    word, count = max(column.words.items(), key=lambda pair: pair[1])
    is_level = count > 1 and (count >= 0.75 * np.median(counts) or re.match(r"\W*\d", str(word)))
    are_few = len(values) <= FEW_NUMBERS and counts.mean() >= 2 and (values == np.rint(values)).all()
    return bool(is_level and are_few)


@np.errstate(all="ignore")
def holds_classes(sheet: Sheet, at: int) -> bool:
    """Classes are words, a few whole numbers, or more that recur and are numbered from 0 or 1."""
    column = read_numbers(sheet, at)
    numbers = column.numbers
    if column.is_wordy or (np.floor(numbers) < numbers).any():
        return column.is_wordy
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(values) <= FEW_NUMBERS or len(values) >= 1000 or counts.mean() < 2:
        return len(values) <= FEW_NUMBERS
    if re.search("(?i)class|label", sheet.names[at]):
        return True
    is_numbered = values[0] in (0, 1) and np.ptp(values) < 1.1 * len(values)
    recur = counts.max() <= 1.25 * counts.min() or (counts.mean() >= 3 and len(values) <= 64)
    # The numbers of classes mean nothing, so no input follows them closely, as one does a temperature.
    inputs = (c.numbers for c in sheet.cells if c.numbers is not None and c is not sheet.cells[at])
    follows = (abs(np.corrcoef(np.nan_to_num(x), np.nan_to_num(numbers))[0, 1]) > 0.8 for x in inputs)
    return bool(is_numbered and recur and (comes_in_runs(numbers) or not any(follows)))


def _refuse_units(sheet: Sheet, at: int, column: NumberColumn) -> None:
    """Readings such as `23.5 C` must become neither levels nor an identifier."""
    words = [tidy(str(word)) for word in list(column.words)[:200]]
    units = [match[match.lastindex or 0] for match in map(MEASUREMENT.fullmatch, words) if match]
    if len(words) > FEW_NUMBERS and len(units) >= 0.9 * len(words) and len(set(units)) <= 3:
        row, word = column.first_word(sheet.cells[at])
        raise InputError(
            f"{sheet.where(row, at)}: cells such as {listed([word])} are numbers with text "
            f"attached. Leave a plain number, or read them as levels with --nominal {sheet.names[at]!r}."
        )


def _numeric(sheet: Sheet, at: int, numbers: np.ndarray) -> EncodedColumn:
    known = numbers
    if optional := not np.isfinite(numbers).all():
        is_infinite = np.isinf(numbers)  # which a sketch prints for a reading that failed
        if not sheet.is_text and is_infinite.any():
            raise InputError(
                f"{sheet.where(row := is_infinite.argmax(), at)}: a model cannot learn from infinity. "
                f"Correct it, or read it as a missing value with --missing-as={numbers[row]}."
            )
        numbers = np.where(is_infinite, np.nan, numbers)
        known = numbers[~np.isnan(numbers)]
    ends = (float(known.min()), float(known.max())) if len(known) else (None, None)
    whole = known.dtype.kind != "f" or all((part == np.rint(part)).all() for part in (known[:100], known))
    return EncodedColumn(Column(sheet.names[at], None, whole, optional, *ends), numbers)


def _nominal(sheet: Sheet, at: int, exact: bool, is_target: bool = False) -> EncodedColumn:
    name = sheet.names[at]
    limit, what = (MAX_CLASSES, "classes") if is_target else (MAX_LEVELS, "levels")
    way_out = "Check --target and --task" if is_target else f"Group them, or use --drop {name!r}"
    can_fit = len(sheet.cells[at].spelled()[0]) <= 4 * limit  # once spellings are merged
    levels, codes = find_levels(sheet, at, exact, is_target) if can_fit else ((), np.empty(0))
    if not can_fit or len(levels) > limit:
        raise InputError(f"{sheet.source}: column {name!r} is past the limit of {limit:,} {what}. {way_out}.")
    for code, level in enumerate(levels):
        if len(str(level)) > MAX_TEXT or level in (np.inf, -np.inf):
            raise InputError(
                f"{sheet.where((codes == code).argmax(), at)}: {listed([level])} cannot be a label, which is "
                f"finite and has at most {MAX_TEXT:,} characters. Look for a quote that is never closed."
            )
    return EncodedColumn(Column(name, levels, optional=bool((codes < 0).any())), codes)
