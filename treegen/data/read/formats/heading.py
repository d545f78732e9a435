"""Finding where a table starts: past titles, export details and rows of units, or with no header at all."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from treegen.data.read.formats.text import Line
from treegen.data.read.numbers import NO_NUMBER, is_number
from treegen.data.read.sheet import name_key
from treegen.errors import InputError
from treegen.words import counted, listed

MOST_TITLES = 50
UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|.*[°%/²³µ].*|-|[kmcnuh]?(m|g|s|v|a|w|l|pa|hz|bar|ohm)|c|f|k|db|lu?x|pp[mb]|rpm|rad|raw|"
    r"[a-z]*(deg|unit|volt|count|sec|meter|metre)[a-z]*"
)
TARGET_NAME = re.compile(r"(?i).*(class|label|target|decision|output|category|result).*|y")


@dataclass(frozen=True)
class Heading:
    header: Line | None
    width: int
    body: list[Line]  # the first rows of data
    skipped: list[Line]


def find_heading(source: str, lines: list[Line], header_line: int | None, known: Sequence[str]) -> Heading:
    """`lines` are the first of a file that hold anything, tidied. `known` are names to expect."""
    later = Counter(len(line.cells) for line in lines[min(len(lines) // 2, MOST_TITLES) :])
    width = max(later, key=lambda size: (later[size], size))
    if header_line:
        at = next((at for at, line in enumerate(lines) if line.number == header_line), None)
        if at is None:
            raise InputError(f"{source} has no column names on line {header_line}. Check --header-line.")
        return _headed(lines, at, at + 1, width)

    rows = [at for at, line in enumerate(lines) if len(line.cells) == width]
    judge = _Judge([lines[at].cells for at in rows])
    at = None if header_line == 0 else _by_names(lines, known)
    if header_line is None and at is None:
        at = _by_shape(source, lines, judge, expects_names=bool(known))
    if at is None:
        start = next((at for at in rows if 2 * _filled(lines[at]) > judge.used), rows[0])
        return Heading(None, width, lines[start:], lines[:start])
    below = lines[at + 1].cells if at + 2 < len(lines) else []
    has_units = len(below) == width and judge.is_wordy(below) and _are_units(below, judge)
    return _headed(lines, at, at + 1 + has_units, width)


def _headed(lines: list[Line], at: int, start: int, width: int) -> Heading:
    """A separator may end the header or the rows, and not the other."""
    header, body = lines[at], lines[start:]
    named = max(place for place, cell in enumerate(header.cells) if cell) + 1
    if (
        not body
        or width < named
        or any(any(line.cells[len(header.cells) :]) for line in body if len(line.cells) == width)
    ):
        width = len(header.cells)
    names = (header.cells + [""] * width)[:width]
    return Heading(Line(header.number, names), width, body, lines[:at] + lines[at + 1 : start])


class _Judge:
    """Tells names from data by what the later rows hold."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.width = len(rows[0])
        self.columns = [Counter(column) for column in zip(*rows)]
        later = list(zip(*rows[min(len(rows) // 2, MOST_TITLES) :]))
        self.rows = len(rows)
        self.used = sum(map(any, later))
        self.numeric = [
            at for at, column in enumerate(later) if 2 * sum(map(is_number, column)) > sum(map(bool, column))
        ]
        self.nominal = [
            at
            for at, column in enumerate(self.columns)
            if at not in self.numeric and 2 * len(column) <= len(rows) + 1 and any(later[at])
        ]

    def words(self, cells: list[str]) -> list[str]:
        """The words that stand where numbers belong."""
        there = (cells[at] for at in self.numeric if at < len(cells))
        return [cell for cell in there if cell and not is_number(cell)]

    def is_wordy(self, cells: list[str]) -> bool:
        words = [word for word in self.words(cells) if word.lower() not in NO_NUMBER]
        numbers = sum(is_number(cells[at]) for at in self.numeric if at < len(cells))
        return len(words) > numbers or (bool(words) and len(words) == numbers and not self.recurring(cells))

    def strangers(self, cells: list[str]) -> list[str]:
        """The cells that stand among levels, and occur nowhere else."""
        return [cells[at] for at in self.nominal if at < len(cells) and self.columns[at][cells[at]] == 1]

    def recurring(self, cells: list[str]) -> int:
        """How many of these cells are levels of their column."""
        return sum(self.columns[at][cells[at]] > 1 for at in self.nominal if at < len(cells) and cells[at])


def _filled(line: Line) -> int:
    return sum(map(bool, line.cells))


def _by_names(lines: list[Line], known: Sequence[str]) -> int | None:
    keys = set(map(name_key, known))
    found = [len(keys.intersection(map(name_key, line.cells))) for line in lines[: MOST_TITLES * bool(keys)]]
    needed = len(keys) - 1 if all(map(is_number, known[:-1])) else (len(keys) + 1) // 2
    return found.index(max(found)) if found and max(found) >= needed else None


def _by_shape(source: str, lines: list[Line], judge: _Judge, expects_names: bool) -> int | None:
    top = lines[:MOST_TITLES]
    full = [
        at
        for at, line in enumerate(top)
        if abs(len(line.cells) - judge.width) <= 1
        and (
            2 * _filled(line) > judge.used
            or (judge.width == 2 and len(line.cells) == 2 and not line.cells[0])
        )
    ]
    if not full:
        return None
    follows_gap = [at for at in full[1:] if top[at].number > top[at - 1].number + 1]
    fresh = [
        at for at in follows_gap if judge.is_wordy(top[at].cells) and top[at].cells != top[full[0]].cells
    ]
    full = [at for at in full if at >= max(fresh[:1], default=0)]
    exact = [at for at in full if len(top[at].cells) == judge.width] or full
    wordy: list[int] = []
    for at in full:
        if judge.is_wordy(top[at].cells):
            wordy.append(at)
        elif at in exact:
            break
    if wordy:
        return _among_wordy(source, top, [at for at in wordy if at in exact] or wordy, judge)

    line = top[exact[0]]
    if not judge.numeric:
        recurring = judge.recurring(line.cells)
        if 2 * recurring <= len(judge.nominal) or any(
            map(TARGET_NAME.fullmatch, judge.strangers(line.cells))
        ):
            return exact[0]
        if recurring < len(judge.nominal) and _is_distinct(line, judge):
            raise _names_or_data(source, line)
        return None
    numbers, words = (
        [c for c in line.cells if is_number(c)],
        [c for c in line.cells if c and not is_number(c)],
    )
    counts_up = any(numbers == [str(n + first) for n in range(len(numbers))] for first in (0, 1))
    strangers = judge.strangers(line.cells)
    if judge.recurring(line.cells) or len(set(numbers)) < len(numbers):
        return None
    if any(map(TARGET_NAME.fullmatch, words)) and (strangers or judge.words(line.cells)):
        return exact[0]
    if counts_up and len(numbers) >= 5 and numbers[0] == "0":
        return exact[0]  # the names that pandas gives
    in_doubt = (counts_up and len(numbers) >= 3) or (strangers and all(strangers))
    if in_doubt and judge.rows > 10 and not expects_names:
        raise _names_or_data(source, line)
    return None


def _names_or_data(source: str, line: Line) -> InputError:
    return InputError(
        f"{source}, line {line.number} ({listed(line.cells, 5)}) could be column names or data. "
        f"Say which with --header-line {line.number}, or --header-line 0 for no names."
    )


def _among_wordy(source: str, top: list[Line], wordy: list[int], judge: _Judge) -> int:
    """The header among the lines of words above the data."""
    if len(wordy) > 1 and _are_units(top[wordy[-1]].cells, judge) and _is_distinct(top[wordy[-2]], judge):
        wordy = wordy[:-1]
    likely = [at for at in wordy if _is_distinct(top[at], judge)] or wordy
    likely = [at for at in likely if not any(cell.endswith(":") for cell in top[at].cells)] or likely
    likely = [at for at in likely if not judge.recurring(top[at].cells)] or likely
    first, last = top[likely[0]], top[likely[-1]]
    if first.cells != last.cells:
        raise InputError(
            f"{source}: line {first.number} or line {last.number} could hold the column names. "
            "Say which with --header-line, and remove any words between the names and the data."
        )
    if len(first.cells) != judge.width and _filled(first) != judge.used:
        raise InputError(
            f"{source}, line {first.number} has {counted(len(first.cells), 'name')}, and the rows have "
            f"{counted(judge.width, 'cell')}. Name every column, or pass over the line with --header-line 0."
        )
    return likely[0]


def _is_distinct(line: Line, judge: _Judge) -> bool:
    return len(set(filter(None, line.cells))) >= judge.used - (not line.cells[0])


def _are_units(cells: list[str], judge: _Judge) -> bool:
    words = judge.words(cells)
    familiar = 2 * sum(UNIT.fullmatch(word) is not None for word in words) > len(words)
    only_under_numbers = sum(map(bool, cells)) == len(words) < judge.used
    return not judge.recurring(cells) and (familiar or only_under_numbers)
