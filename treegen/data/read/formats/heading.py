"""Finding where a table starts: past titles, export details and rows of units, or with no header at all."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from treegen.data.read.columns.numbers import NO_NUMBER, is_number, to_number
from treegen.data.read.formats.lines import UNIT
from treegen.data.read.formats.text import Line
from treegen.data.read.sheet import LABEL_NAMES, name_key
from treegen.errors import InputError
from treegen.words import counted, listed

MOST_TITLES = 50
SETTING = re.compile(r"[a-zA-Z]: ?(\d|[DQ]IO)")  # as in an ESP32's `mode:DIO, clock div:1`


@dataclass(frozen=True)
class Heading:
    header: Line | None
    width: int
    start: int  # the first line that may hold data
    body: list[Line]  # the first rows of data
    skipped: list[Line]
    numeric: set[int]  # the columns that mostly hold numbers


class _Profile:
    """Tells names from data by what the later rows hold."""

    def __init__(self, lines: list[Line]) -> None:
        widths = Counter(len(line.cells) for line in lines[len(lines) // 2 :])
        self.width = max(widths, key=lambda width: (widths[width] * min(width, 3), width))
        self.rows = [line.cells for line in lines if len(line.cells) == self.width]
        later = list(zip(*self.rows[len(self.rows) // 2 :][-12:]))
        self.used = sum(map(any, later))
        known = [[cell for cell in column if cell.lower() not in NO_NUMBER] for column in later]
        self.numeric = {at for at, cells in enumerate(known) if 2 * sum(map(is_number, cells)) > len(cells)}
        tallies = {at: Counter(row[at] for row in self.rows) for at in set(range(self.width)) - self.numeric}
        most = (len(self.rows) + 1) / 2
        self.levels = {at: tally for at, tally in tallies.items() if len(tally) <= most and any(later[at])}

    def words(self, line: Line) -> list[str]:
        """Return the words that stand where numbers belong."""
        there = (cell for at, cell in enumerate(line.cells) if at in self.numeric)
        return [cell for cell in there if cell.lower() not in NO_NUMBER and not is_number(cell)]

    def among_levels(self, line: Line, recurs: bool) -> list[str]:
        """Return the cells in columns of levels that recur there, or those that do not."""
        there = ((cell, self.levels[at]) for at, cell in enumerate(line.cells) if cell and at in self.levels)
        return [cell for cell, tally in there if (tally[cell] > 1) == recurs]

    def is_wordy(self, line: Line) -> bool:
        words = len(self.words(line))
        numbers = sum(is_number(cell) for at, cell in enumerate(line.cells) if at in self.numeric)
        return words > numbers or (words == numbers > 0 and not self.among_levels(line, True))

    def is_full(self, line: Line) -> bool:
        filled = sum(map(bool, line.cells)) + (self.width == len(line.cells) == 2 and not line.cells[0])
        is_boot_log = all(map(SETTING.search, line.cells)) and self.is_wordy(line)
        return abs(len(line.cells) - self.width) <= 1 and 2 * filled > self.used and not is_boot_log

    def is_units(self, line: Line) -> bool:
        words = self.words(line)
        familiar = 2 * sum(UNIT.fullmatch(word) is not None for word in words) > len(words)
        only_under_numbers = sum(map(bool, line.cells)) == len(words) < self.used
        return self.is_wordy(line) and not self.among_levels(line, True) and (familiar or only_under_numbers)

    def continues(self, header: Line, line: Line) -> bool:
        shares_a_name = not set(self.words(line)).isdisjoint(header.cells)
        return shares_a_name or line.cells[0].startswith("# ") or self.is_units(line)


def find_heading(source: str, lines: list[Line], header_line: int | None, known: Sequence[str]) -> Heading:
    """Find the header among a file's first lines that hold anything. `known` are names to expect."""
    profile = _Profile([line for line in lines if not line.cells[0].startswith("# ")] or lines)
    width = profile.width
    header = next((line for line in lines if line.number == header_line), None)
    if header_line and not header:
        raise InputError(f"{source} has no column names on line {header_line}. Check --header-line.")
    if header_line is None:
        header = _by_names(lines, known) or _by_shape(source, lines[:MOST_TITLES], profile, bool(known))
    if header is None:
        full = (at for at, line in enumerate(lines) if len(line.cells) == width and profile.is_full(line))
        at = next(full, 0)
        return Heading(None, width, lines[at].number, lines[at:], lines[:at], profile.numeric)
    at = end = lines.index(header)
    while end + 2 < len(lines) and profile.continues(header, lines[end + 1]):
        end += 1
    body = lines[end + 1 :]
    # A separator may end the header or the rows, and not the other.
    if not body or any(header.cells[width:]) or any(any(row[len(header.cells) :]) for row in profile.rows):
        width = len(header.cells)
    names = Line(header.number, (header.cells + [""] * width)[:width])
    skipped = lines[:at] + lines[at + 1 : end + 1]
    return Heading(names, width, lines[end].number + 1, body, skipped, profile.numeric)


def _by_names(lines: list[Line], known: Sequence[str]) -> Line | None:
    keys = set(map(name_key, known))
    needed = len(keys) - 1 if all(map(is_number, known[:-1])) else (len(keys) + 1) // 2
    names = ([cell for cell in line.cells if cell in keys or not is_number(cell)] for line in lines if keys)
    found = [len(keys.intersection(map(name_key, cells))) for cells in names]
    return lines[found.index(max(found))] if found and max(found) >= needed else None


def _by_shape(source: str, lines: list[Line], profile: _Profile, expects_names: bool) -> Line | None:
    """The header is the line of words above the numbers. Where there is none, the first line is judged."""
    full = list(filter(profile.is_full, lines))
    exact = [line for line in full if len(line.cells) == profile.width] or full
    # Export details may look like rows, so the data start where three rows come together.
    threes = (exact[at : at + 3] for at in range(len(exact)))
    data = next((rows[0].number for rows in threes if not any(map(profile.is_wordy, rows))), math.inf)
    wordy = [line for line in full if line.number < data and profile.is_wordy(line)]
    if not wordy:
        return exact[0] if exact and _is_header(source, exact[0], profile, expects_names) else None
    for is_likely in (
        lambda line: line in exact,
        lambda line: len(set(filter(None, line.cells))) >= profile.used - (not line.cells[0]),
        lambda line: line is full[0] or not profile.is_units(line),
        lambda line: not any(cell.endswith(":") for cell in line.cells),
        lambda line: not profile.among_levels(line, True),
    ):
        wordy = list(filter(is_likely, wordy)) or wordy
    first = wordy[0]
    if not set(first.cells) & set(profile.words(wordy[-1])):
        raise InputError(
            f"{source}: line {first.number} or line {wordy[-1].number} could hold the column names. "
            "Say which with --header-line, and remove any words between the names and the data."
        )
    if len(first.cells) != profile.width and sum(map(bool, first.cells)) != profile.used:
        raise InputError(
            f"{source}, line {first.number} has {counted(len(first.cells), 'name')}, and the rows have "
            f"{counted(profile.width, 'cell')}. Name every column, or give --header-line 0."
        )
    return first


def _is_header(source: str, line: Line, profile: _Profile, expects_names: bool) -> bool:
    """Tell whether a line that has words among words, and numbers among numbers, holds names."""
    recurring = profile.among_levels(line, True)
    strangers = profile.among_levels(line, False) + profile.words(line)
    numbers = [number for cell in line.cells if (number := to_number(cell)) is not None]
    names_target = any(word in cell.lower() for cell in strangers for word in LABEL_NAMES)
    is_apart = len(profile.rows) > 30 and _in_series(line.cells) and sum(map(_in_series, profile.rows)) == 1
    if not profile.numeric:
        if 2 * len(recurring) <= len(profile.levels) or names_target:
            return True
        in_doubt = bool(strangers) and len(set(line.cells)) >= profile.used
    elif recurring or len(set(numbers)) < len(numbers):
        return False
    elif names_target or (_in_series(line.cells) and profile.words(line)) or (is_apart and strangers):
        return True
    elif numbers == [*range(max(5, len(numbers)))]:
        return True  # the names that pandas gives
    else:
        in_doubt = bool(strangers or is_apart) and len(profile.rows) > 10 and not expects_names
    if in_doubt:
        raise InputError(
            f"{source}, line {line.number} ({listed(line.cells, 5)}) could be column names or data. "
            f"Say which with --header-line {line.number}, or --header-line 0 for no names."
        )
    return False


def _in_series(cells: list[str]) -> bool:
    """Tell whether the numbers in a line rise or fall, as wavelengths and positions in a header do."""
    numbers = [number for cell in cells if (number := to_number(cell)) is not None]
    return len(numbers) > 1 and sorted(set(numbers)) in (numbers, numbers[::-1])
