"""Deciding what each column of a sheet is: numbers, levels, classes, or nothing to learn from."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from treegen.data.read import bookkeeping
from treegen.data.read.levels import find_levels
from treegen.data.read.numbers import Reading, only_numbers, read_numbers
from treegen.data.read.sheet import Sheet, tidy
from treegen.data.size_limits import MAX_CLASSES, MAX_LEVELS, MAX_TEXT
from treegen.data.table import Column
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import listed

FEW_NUMBERS = 10  # so many whole numbers can be levels beside words, as in 2, 3, 4, 5more
FEW_CLASSES = 30  # so many whole numbers are classes, however they are spaced
CLASS_NAME = re.compile("class|label|category", re.IGNORECASE)
MEASUREMENT = re.compile(
    r"[+-]?\d+([.,]\d+)? ?(?P<unit>[^\d\s+.,-]{1,5})|(?P<prefix>[$€£¥]|[^\d:=]+[:=]) ?[+-]?\d[\d.,]*"
)


@dataclass(frozen=True, eq=False)
class Coded:
    column: Column
    values: np.ndarray  # numbers with NaN for missing, or int32 level codes with -1

    @property
    def gaps(self) -> np.ndarray:
        return self.values < 0 if self.column.is_nominal else np.isnan(self.values)


def code_input(sheet: Sheet, at: int, kind: str | None, exact: bool, keep: bool) -> Coded | str:
    """An input column, or why it is none. `kind` is the user's choice; `keep` forbids leaving it out."""
    cells, name = sheet.cells[at], sheet.names[at]
    keep, kind = keep or kind is not None, kind or cells.kind
    if kind == "time" and not keep:
        return bookkeeping.TIME_STAMP
    if kind in ("nominal", "time"):
        return _nominal(sheet, at, exact)
    reading = read_numbers(sheet, at)
    title = None if name == f"column{at + 1}" else name
    if kind is None and reading.words:
        in_words, in_numbers = sum(reading.words.values()), int(np.count_nonzero(~np.isnan(reading.numbers)))
        if in_words > in_numbers:
            _refuse_units(sheet, at, reading)
            if not keep and (reason := bookkeeping.judge_words(title, reading.words)):
                return reason
        if _are_levels(reading, in_words, in_numbers):
            return _nominal(sheet, at, exact)
    way_out = f", or the column as levels with --nominal {name!r}"
    coded = _numeric(sheet, at, only_numbers(sheet, at, reading, way_out))
    if keep:
        return coded
    if coded.column.low is None:
        return "empty"
    return bookkeeping.judge_numbers(title, coded.values, coded.column.whole, at == 0) or coded


def code_target(sheet: Sheet, at: int, task: str | None, exact: bool) -> Coded:
    cells, name = sheet.cells[at], sheet.names[at]
    task = task or {"numeric": "regression", "nominal": "classification"}.get(cells.kind or "")
    if task == "classification":
        return _nominal(sheet, at, exact, is_target=True)
    reading = read_numbers(sheet, at)
    if task is None:
        in_words = sum(reading.words.values())
        if in_words > (~np.isnan(reading.numbers)).sum():
            if len(reading.words) > FEW_CLASSES and (reason := bookkeeping.judge_words(name, reading.words)):
                raise InputError(
                    f"{sheet.source}: the target, column {name!r}, looks like {reason}: it has "
                    f"{len(reading.words):,} values in {sheet.rows:,} rows. Name the target with --target, "
                    "or insist with --task classification."
                )
            return _nominal(sheet, at, exact, is_target=True)
        if _are_classes(name, reading.numbers):
            return _nominal(sheet, at, exact, is_target=True)
    way_out = ", or the column as classes with --task classification"
    coded = _numeric(sheet, at, only_numbers(sheet, at, reading, way_out))
    if task is None:
        log.warning(
            "The target %r is read as a quantity (regression). --task classification reads it as classes.",
            name,
        )
    return coded


def _are_levels(reading: Reading, in_words: int, in_numbers: int) -> bool:
    """Whether the words in a column are its levels, rather than strays among its numbers."""
    if not in_numbers:
        return True
    numbers = np.unique(reading.numbers[~np.isnan(reading.numbers)])
    if in_words >= in_numbers and len(numbers) <= len(reading.words):
        return True
    recurring = max(reading.words.values()) >= 2 and in_words >= 0.02 * in_numbers
    repeated = 2 * len(numbers) <= in_numbers or in_words >= in_numbers
    return (
        len(numbers) <= FEW_NUMBERS and recurring and repeated and bool((numbers == np.rint(numbers)).all())
    )


def _are_classes(name: str, numbers: np.ndarray) -> bool:
    if (np.floor(numbers) < numbers).any():
        return False
    values, counts = np.unique(numbers, return_counts=True)
    values, counts = values[~np.isnan(values)], counts[~np.isnan(values)]
    if len(values) <= FEW_NUMBERS or (len(values) <= FEW_CLASSES and counts.mean() >= 2):
        return True
    numbered = values[0] in (0, 1) and np.ptp(values) < 1.1 * len(values)
    even = counts.min() >= 2 and counts.max() <= 1.25 * counts.min()
    expected = counts.mean() >= 3 and (len(values) <= 64 or CLASS_NAME.search(name))
    if numbered and (even or expected) and len(values) < 1000:
        log.warning(
            "The target %r is read as %d classes. --task regression reads it as a quantity.",
            name,
            len(values),
        )
        return True
    return False


def _refuse_units(sheet: Sheet, at: int, reading: Reading) -> None:
    """Readings such as `23.5 C` or `temp:23.5` must become neither levels nor an identifier."""
    words = [tidy(str(word)) for word in list(reading.words)[:200]]
    units = [match["unit"] or match["prefix"] for match in map(MEASUREMENT.fullmatch, words) if match]
    units = ["0x" for word in words if re.fullmatch("(?i)0x[0-9a-f]+", word)] or units
    if len(words) > FEW_NUMBERS and len(units) >= 0.9 * len(words) and len(set(units)) <= 3:
        row, word = reading.first_word(sheet.cells[at])
        raise InputError(
            f"{sheet.where(row, at)}: cells such as {listed([word])} are numbers with text "
            f"attached. Leave a plain number, or read them as levels with --nominal {sheet.names[at]!r}."
        )


def _numeric(sheet: Sheet, at: int, numbers: np.ndarray) -> Coded:
    low, high = numbers.min(), numbers.max()
    optional = bool(np.isnan(low))
    known = numbers[~np.isnan(numbers)] if optional else numbers
    if not len(known):
        return Coded(Column(sheet.names[at], whole=True, optional=True), numbers)
    if optional:
        low, high = known.min(), known.max()
    if np.isinf([low, high]).any():
        row = np.isinf(numbers).argmax()
        raise InputError(
            f"{sheet.where(row, at)}: a model cannot learn from infinity. "
            f"Correct it, or read it as a missing value with --missing-as={numbers[row]}."
        )
    whole = known.dtype.kind != "f" or all((part == np.rint(part)).all() for part in (known[:100], known))
    return Coded(Column(sheet.names[at], None, whole, optional, float(low), float(high)), numbers)


def _nominal(sheet: Sheet, at: int, exact: bool, is_target: bool = False) -> Coded:
    name, (values, _) = sheet.names[at], sheet.cells[at].spelled()
    limit, what = (MAX_CLASSES, "classes") if is_target else (MAX_LEVELS, "levels")
    way_out = "Check --target and --task" if is_target else f"Group them, or use --drop {name!r}"
    too_many = InputError(
        f"{sheet.source}: column {name!r} is past the limit of {limit:,} {what}. {way_out}."
    )
    if len(values) > 4 * limit:  # more than merging spellings could save
        raise too_many
    levels, codes = find_levels(sheet, at, exact, is_target)
    if len(levels) > limit:
        raise too_many
    for code, level in enumerate(levels):
        if len(str(level)) > MAX_TEXT or level in (np.inf, -np.inf):
            raise InputError(
                f"{sheet.where((codes == code).argmax(), at)}: {listed([level])} cannot be a label, which is "
                f"finite and has at most {MAX_TEXT:,} characters. Look for a quote that is never closed."
            )
    return Coded(Column(name, levels, optional=bool((codes < 0).any())), codes)
