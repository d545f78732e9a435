"""Leaving out the lines of a file that are no examples: damaged ones, messages, empty rows and totals."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np

from treegen.data.read.columns.numbers import NO_NUMBER, is_number
from treegen.data.read.sheet import Cells, Sheet, tidy
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import counted, listed

MOST_DAMAGE = 0.2  # past this share of the lines, the file is more likely misread than damaged
GARBLED = re.compile(
    r"[-+.0-9\xc0-\xff\ufffd]+|[A-Za-z]{3}[A-Za-z .!]*(?<! )-?\d[\d.]*"
)  # two numbers, or text and a number, run together
TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|mean|average|avg)[:.]?")


def without_damage(
    sheet: Sheet,
    numeric: Collection[int],
    misfits: Sequence[tuple[int, list[str]]],
    skip_any: bool,
    keep_empty: bool = False,
) -> Sheet:
    """Return the sheet without its damaged rows.

    `misfits` are the lines that gave no row. Only a log, which is mostly numbers, loses lines unasked.
    """
    assert sheet.lines is not None
    columns = [cells for at, cells in enumerate(sheet.cells) if at in numeric]
    texts = [cells for cells in columns if cells.numbers is None]
    words = sum((_rows_where(cells, _is_word) for cells in texts), np.zeros(sheet.rows, int))
    bad = words >= max(2, len(columns))  # a message with as many cells as a row
    for cells in texts:
        unique = {value for value, count in zip(cells.values, cells.tally) if count == 1}
        garbled = {value for value in unique if GARBLED.fullmatch(value.strip()) and _is_word(value)}
        bad |= _rows_where(cells, garbled.__contains__)
    is_log = 2 * len(columns) >= len(sheet.cells)
    cut = [
        (n, cells)
        for n, cells in misfits
        if not is_log or any(is_number(c.strip()) or "\n" in c for c in cells)
    ]
    lost = int(bad.sum()) + sum(1 + "".join(cells).count("\n") for _, cells in cut)
    if not skip_any and lost > (MOST_DAMAGE * (sheet.rows + len(cut)) if is_log else 0):
        bad[:] = False  # such a cell is then refused, with its line and column
        if cut and (sheet.named or len(cut) > 1 or cut[0][0] < sheet.lines.max(initial=0)):
            raise InputError(
                f"{sheet.source}, line {cut[0][0]} has {counted(len(cut[0][1]), 'cell')} where "
                f"{len(sheet.cells)} belong ({listed(cut[0][1])}). Correct it, check --separator, or leave "
                "such lines out with --skip-bad-lines."
            )
    if numbers := sorted([*sheet.lines[bad].tolist(), *(number for number, _ in misfits)]):
        log.warning(
            "%s: left out %s: %s.", sheet.source, counted(len(numbers), "damaged line"), listed(numbers)
        )
    if not keep_empty:
        bad |= _empty_rows(sheet)
    sheet = _without_totals(sheet.take(np.flatnonzero(~bad)) if bad.any() else sheet, numeric)
    assert sheet.lines is not None
    steps = np.diff(sheet.lines)
    if len(steps) and steps.max() > steps.min():
        sheet.breaks = np.r_[False, steps > np.median(steps)]
    return sheet


def _is_word(text: str) -> bool:
    return not is_number(text := tidy(text)) and text.lower() not in NO_NUMBER


def _rows_where(cells: Cells, test: Callable[[str], bool]) -> np.ndarray:
    values, codes = cells.spelled()
    return np.array([*map(test, values), False])[codes]


def _empty_rows(sheet: Sheet) -> np.ndarray:
    empty = np.ones(sheet.rows, bool)
    for cells in sheet.cells:
        if cells.numbers is not None and empty.any():
            empty &= np.isnan(cells.numbers)
    for cells in sheet.cells:
        if empty.any():
            empty &= _rows_where(cells, lambda text: not text.strip())
    return empty


def _without_totals(sheet: Sheet, numeric: Collection[int]) -> Sheet:
    """A last row is a total if it alone is called so, or if it holds the sums."""
    while numeric and sheet.rows > 3:
        last = [
            (c.values[at], c.tally[at])
            for c in sheet.cells
            if c.numbers is None
            for at in c.spelled()[1][-1:]
        ]
        filled = [c.numbers for c in sheet.cells if c.numbers is not None and np.isfinite(c.numbers[-1])]
        sums = (
            np.count_nonzero(n) > 3 and abs(n[np.isfinite(n)].sum() - 2 * n[-1]) < 1e-6 * n[-1]
            for n in filled
        )
        if not (any(n == 1 and TOTAL.fullmatch(text.strip()) for text, n in last) or (filled and all(sums))):
            break
        log.warning(
            "%s, line %d is a total and not an example, so it is left out.", *sheet.place(sheet.rows - 1)
        )
        sheet = sheet.take(np.arange(sheet.rows - 1))
    return sheet
