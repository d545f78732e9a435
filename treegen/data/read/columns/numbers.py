"""Numbers as people write them: with a decimal point or comma, and with marks between thousands."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np

from treegen.data.read.sheet import Cells, Sheet, tidy
from treegen.errors import InputError
from treegen.words import counted, listed

# Among numbers these mean a missing value. Among words they are words. Arduino prints ovf for a huge float.
NO_NUMBER = frozenset(("", "?", "-", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "<na>", "ovf"))
PLAIN_NUMBERS = re.compile(r"[-+.0-9eEna \0]*")
AMBIGUOUS = re.compile(r"[+−-]?[1-9][0-9]{0,2}[.,][0-9]{3}(?:[eE][+-]?[0-9]+)?")  # as 1,234 is

_FORMS = {
    mark: re.compile(
        rf"[+−-]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}([{other} '’])[0-9]{{3}}(?:\1[0-9]{{3}})*)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?|[+-]?(?i:inf|infinity)"
    )
    for mark, other in (".,", ",.")
}


def to_number(text: str, decimal: str = ".") -> float | None:
    match = _FORMS[decimal].fullmatch(text)
    if match is None:
        return None
    return float((text.replace(match[1], "") if match[1] else text).replace(",", ".").replace("−", "-"))


def is_number(text: str) -> bool:
    return bool(_FORMS["."].fullmatch(text) or _FORMS[","].fullmatch(text))


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Return the mark that more of these numbers need, if any does."""
    marked = (text for text in texts if "." in text or "," in text)
    lead = sum(bool(_FORMS["."].fullmatch(text)) - bool(_FORMS[","].fullmatch(text)) for text in marked)
    return None if lead == 0 else "." if lead > 0 else ","


def number_cells(texts: Sequence[str]) -> Cells:
    """Return a column of numbers with decimal points. If it holds anything else, it stays text."""
    written = "\0".join(texts)
    plain = texts
    if "" in texts or not PLAIN_NUMBERS.fullmatch(written):
        plain = ["nan" if text.strip().lower() in NO_NUMBER else text for text in texts]
    with contextlib.suppress(ValueError):
        if plain is texts or PLAIN_NUMBERS.fullmatch("\0".join(plain)):
            return Cells(np.array(plain, "f8"), respell=lambda: Cells.of(written.split("\0")))
    return Cells.of(texts)


@dataclass(frozen=True, eq=False)
class NumberColumn:
    """A column read as numbers."""

    numbers: np.ndarray  # NaN where a cell is missing or is a word
    words: dict[Any, int]  # the values that are not numbers, each with how many cells hold it

    @property
    def is_wordy(self) -> bool:
        return bool(self.words) and sum(self.words.values()) > int(np.isfinite(self.numbers).sum())

    def first_word(self, cells: Cells) -> tuple[int, Any]:
        """Return the row of the first word, and the word."""
        values, codes = cells.spelled()
        row = int(np.array([value in self.words for value in values] + [False])[codes].argmax())
        return row, values[codes[row]]


def read_numbers(sheet: Sheet, at: int) -> NumberColumn:
    cells = sheet.cells[at]
    markers = [n for text in sheet.missing if (n := to_number(text.replace(",", "."))) is not None]
    numbers = cells.numbers
    words = {}
    if numbers is None:
        values, codes = cells.spelled()
        parsed = _parse(sheet, at, [tidy(value) if isinstance(value, str) else value for value in values])
        words = {value: n for value, n, number in zip(values, cells.tally, parsed) if n and number is None}
        by_code = np.array([*parsed, math.nan], "f8")
        numbers = np.broadcast_to(np.nan, len(codes)) if np.isnan(by_code).all() else by_code[codes]
    return NumberColumn(np.where(np.isin(numbers, markers), np.nan, numbers) if markers else numbers, words)


def _parse(sheet: Sheet, at: int, values: list[Any]) -> list[float | None]:
    texts = [value for value in values if isinstance(value, str)]
    doubtful = [text for text in texts if AMBIGUOUS.fullmatch(text) and text not in sheet.missing]
    decimal = (decimal_mark(texts) if doubtful and not sheet.decimal_given else None) or sheet.decimal
    if doubtful and decimal is None and not (sheet.point_is_usual and "," not in "".join(doubtful)):
        row = (sheet.cells[at].spelled()[1] == values.index(doubtful[0])).argmax()
        raise InputError(
            f"{sheet.where(row, at)}: the mark in {doubtful[0]!r} could start decimals or separate "
            "thousands. Name the decimal mark with --decimal . or --decimal ,"
        )
    marks = (",." if decimal == "," else ".,")[: 1 if sheet.decimal_given else 2]

    def number(value: Any) -> float | None:
        if not isinstance(value, str):
            return _as_float(value)
        if value in sheet.missing or value.lower() in NO_NUMBER:
            return math.nan
        return next((n for mark in marks if (n := to_number(value, mark)) is not None), None)

    return list(map(number, values))


def _as_float(value: Any) -> float | None:
    try:
        return float(value) if isinstance(value, Number) else None  # type: ignore[arg-type]
    except OverflowError:
        return math.inf if value > 0 else -math.inf
    except TypeError:
        return None


def only_numbers(sheet: Sheet, at: int, reading: NumberColumn, way_out: str = "") -> np.ndarray:
    """Return the numbers of a column that may hold nothing else."""
    if reading.words:
        row, word = reading.first_word(sheet.cells[at])
        others = sum(reading.words.values()) - 1
        more = f" (and {counted(others, 'more cell')} like it)" if others else ""
        raise InputError(
            f"{sheet.where(row, at)}: {listed([word])} is not a number{more}. Correct it, "
            f"or read it as a missing value with --missing-as {listed([word])}{way_out}."
        )
    return reading.numbers
