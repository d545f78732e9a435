"""The levels of a nominal column: which spellings are one level, and the order that they take."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from treegen.data.read.columns.numbers import NO_NUMBER, to_number
from treegen.data.read.sheet import Sheet, fold, tidy
from treegen.data.table import Label
from treegen.progress import log
from treegen.words import listed

# Other texts this short are symbols, in which case has a meaning: K and k, Aa and aa, mW and MW.
SHORT_WORDS = frozenset(("y", "n", "t", "f", "m", "no", "ok", "on", "up", "go", "hi", "lo", "ja", "si", "sí"))


def label_key(label: Any) -> Hashable:
    """Return one key for all spellings of a label, such as `Yes` and `yes.`, or 1 and `1,0`."""
    if isinstance(label, bool) or not isinstance(label, int | float):
        text = fold(str(label))
        if re.fullmatch(r"[+-]?[0-9]{1,300}", text):
            return int(text)
        number = to_number(text) if "," not in text else to_number(text, ",")
        if number is None or math.isinf(number):
            return text.removesuffix(".") if text[-2:-1].isalpha() else text
        return number
    return label


def written(sheet: Sheet, at: int) -> tuple[list[Any], np.ndarray]:
    """Return a column's tidied values, with None for missing, and each row's place among them."""
    cells = sheet.cells[at]
    values, codes = cells.spelled()
    markers = {key for key in map(label_key, sheet.missing) if not isinstance(key, str)}
    declared = set(cells.levels)

    def label(value: Any) -> Any:
        if value not in declared:
            value = value if isinstance(value, int | float) else tidy(str(value))
            if value in sheet.missing or (markers and label_key(value) in markers):
                return None
        return value

    return list(map(label, values)), codes


def find_levels(
    sheet: Sheet, at: int, exact: bool = False, is_target: bool = False
) -> tuple[tuple[Label, ...], np.ndarray]:
    """Return the levels in order, and each row's level, -1 for missing.

    `exact` keeps every spelling apart.
    """
    values, codes = written(sheet, at)
    declared = list(dict.fromkeys(sheet.cells[at].levels))
    counts: dict[Any, int] = {}
    for value, count in zip(values, sheet.cells[at].tally):
        if value is not None and count:
            counts[value] = counts.get(value, 0) + count
    words = [value for value in counts if isinstance(label_key(value), str)]
    no_number = {"nan"} if is_target else NO_NUMBER
    if not declared and len(words) < len(counts) and all(label_key(word) in no_number for word in words):
        counts = {value: count for value, count in counts.items() if value not in words}

    usual = {value: value for value in counts} if exact or declared else _merge(sheet.names[at], counts)
    levels = declared + _in_order(list(set(usual.values()) - set(declared)))
    places = {level: code for code, level in enumerate(levels)}
    recode = np.array([places[usual[value]] if value in usual else -1 for value in values] + [-1], "i4")
    return _typed(levels, sheet.is_text, is_target), recode[codes]


def _merge(name: str, counts: dict[Any, int]) -> dict[Any, Any]:
    """Return each spelling's commonest twin."""
    groups: dict[Hashable, list[Any]] = {}
    for value in sorted(counts, key=lambda value: (-counts[value], len(str(value)), str(value))):
        groups.setdefault(label_key(value), []).append(value)
    twins = {key: group for key, group in groups.items() if len(group) > 1}
    for key, group in twins.items():
        if isinstance(key, str) and len(key) <= 2 and key not in SHORT_WORDS:
            log.info("Column %r: upper and lower case make different levels, as in %s.", name, listed(group))
            return {value: value for value in counts}
    if twins:
        merged = "; ".join(f"{listed(g[1:])} as {listed(g[:1])}" for g in list(twins.values())[:5])
        log.warning("Column %r: read %s. --exact-labels keeps them apart.", name, merged)
    return {value: group[0] for group in groups.values() for value in group}


def _in_order(levels: list[Any]) -> list[Any]:
    """Sort numbers by value, and text by code point."""
    levels.sort(key=str)
    if any(isinstance(label_key(level), str) for level in levels):
        return levels
    return sorted(levels, key=label_key)  # type: ignore[arg-type]


def _typed(levels: list[Any], is_text: bool, is_target: bool) -> tuple[Label, ...]:
    """Give the labels one type. Text becomes numbers only where they print as it was spelled."""
    types = set(map(type, levels))
    if is_text and types == {str}:
        keys = list(map(label_key, levels))
        if list(map(str, keys)) == levels and len(set(map(type, keys))) == 1 and len(set(keys)) == len(keys):
            return tuple(keys)  # type: ignore[arg-type]
    elif types == {float} and not is_target and all(level.is_integer() for level in levels):
        return tuple(map(int, levels))  # pandas holds whole numbers as floats once one is missing
    return tuple(levels if len(types) == 1 else map(str, levels))


def match_levels(levels: Sequence[Label], values: Sequence[Any], as_codes: bool = False) -> list[int | None]:
    """Return each value's level: by its spelling, else by another spelling of it, else perhaps as a code."""
    exact = {tidy(str(level)): code for code, level in enumerate(levels)}
    exact |= {str(level): code for code, level in enumerate(levels)}
    keys = {label_key(level): code for code, level in enumerate(levels)}
    if len(keys) < len(levels):  # spelling tells these levels apart
        keys = {}

    def match(value: Any) -> int | None:
        if as_codes and type(value) in (int, float):
            return int(value) if 0 <= value < len(levels) and value == int(value) else None
        text = str(value)
        found = exact.get(text, exact.get(tidy(text), keys.get(label_key(value))))
        return keys.get(int(value)) if found is None and isinstance(value, bool) else found

    return list(map(match, values))
