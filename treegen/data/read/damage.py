"""Leaving out the lines of a file that are no examples: damaged ones, messages and totals."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np

from treegen.data.read.columns.numbers import NO_NUMBER, is_number
from treegen.data.read.sheet import Cells, Sheet, fold, tidy
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import counted, listed

Misfit = tuple[int, list[str]]  # a line's number and cells
LONG_RUN = 8  # rows
MOST_DAMAGE = 0.2  # past this share of the lines, the file is more likely misread than damaged
# Two numbers, or a message and a number, have run together.
GARBLED = re.compile(
    r"[-+.0-9\xc0-\xff\ufffd]+|[A-Za-z]{3}[A-Za-z .!]*(?<! )-?\d[\d.]*|-?\d[\d.]*[A-Z][a-z]{3}.*"
)
TOTAL = re.compile(r"((?i:(grand |sub)?(totals?|sum|summe|gesamt))|Mean|Average|AVERAGE)[:.]?")


def without_damage(
    sheet: Sheet, numeric: Collection[int], misfits: Sequence[Misfit], skip_any: bool
) -> Sheet:
    """Drop what is no row. `misfits` are lines of the wrong shape, which only a log loses unasked."""
    assert sheet.lines is not None
    columns = [cells for at, cells in enumerate(sheet.cells) if at in numeric]
    texts = [cells for cells in columns if cells.numbers is None]
    words = sum((_rows_where(cells, _is_word) for cells in texts), np.zeros(sheet.rows, int))
    bad = words >= max(2, len(columns))  # a message with as many cells as a row
    for cells in texts:
        unique = {value for value, count in zip(cells.values, cells.tally) if count == 1}
        garbled = {value for value in unique if GARBLED.fullmatch(value.strip()) and _is_word(value)}
        bad |= _rows_where(cells, garbled.__contains__)
    is_log = 2 * len(columns) >= len(sheet.cells)  # mostly numbers
    if is_log and columns and len(sheet.cells) - 1 not in numeric:
        bad[_torn_labels(sheet.cells[-1])] = True
    cut = [line for line in misfits if not is_log or any(map(_is_data, line[1]))]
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
        count = counted(len(numbers), "damaged line")
        log.warning("%s: left out %s: %s.", sheet.source, count, listed(numbers))
    sheet = sheet.take(np.flatnonzero(~bad)) if bad.any() else sheet
    sheet = _without_totals(sheet) if numeric else sheet
    assert sheet.lines is not None
    steps = np.diff(sheet.lines)
    if len(steps) and steps.max() > steps.min():
        sheet.breaks = np.r_[False, steps > np.median(steps)]
    return sheet


def _torn_labels(cells: Cells) -> list[int]:
    """Return the rows whose word occurs once, and is a long run's word cut short or with more joined on."""
    values, codes = cells.spelled()
    rare = [code for code, count in enumerate(cells.tally) if count == 1]
    rows: list[int] = (
        np.flatnonzero(np.isin(codes, rare)).tolist() if 0 < 2 * len(rare) <= len(values) else []
    )
    after_runs = (row for row in rows if row >= LONG_RUN and not np.ptp(codes[row - LONG_RUN : row]))
    words = {row: sorted(fold(str(values[code])) for code in codes[row - 1 : row + 1]) for row in after_runs}
    return [row for row, (short, long) in words.items() if re.match(re.escape(short or "?") + "[a-z]", long)]


def _is_data(cell: str) -> bool:
    return is_number(cell.strip()) or "\n" in cell  # a quote that is never closed swallows lines


def _is_word(text: str) -> bool:
    return not is_number(text := tidy(text)) and text.lower() not in NO_NUMBER


def _rows_where(cells: Cells, test: Callable[[str], bool]) -> np.ndarray:
    values, codes = cells.spelled()
    return np.array([*map(test, values), False])[codes]


def _without_totals(sheet: Sheet) -> Sheet:
    """Drop a last row that alone is called a total, or that holds the sums."""
    while sheet.rows > 3 and any(map(_ends_in_total, sheet.cells)):
        log.warning("%s, line %d is a total, so it is left out.", *sheet.place(sheet.rows - 1))
        sheet = sheet.take(np.arange(sheet.rows - 1))
    return sheet


def _ends_in_total(cells: Cells) -> bool:
    if cells.numbers is None:
        last = cells.spelled()[1][-1]
        return cells.tally[last] == 1 and TOTAL.fullmatch(cells.values[last].strip()) is not None
    above = cells.numbers[:-1]
    return bool(len(above) > 9 and above.min() > 0 and np.isclose(above.sum(), cells.numbers[-1], 1e-6, 0))
