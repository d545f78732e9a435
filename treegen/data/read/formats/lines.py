"""The lines that sketches print: bare numbers, `name:value` and `Name = value` cells, and JSON objects.

Log files and `capture` both read their lines here.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from treegen.data.read.sheet import tidy

NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|.*[°%/²³µ*^$€£].*|-|[kmcnuh]?(m|g|s|t|v|a|w|l|pa|hz|bar|ohm)|c|f|k|db[ma]?|lu?x|pp[mb]|rpm|"
    r"rad|raw|dps|bpm|[a-z]*(deg|unit|volt|count|sec|meter|metre)[a-z]*"
)
_VALUE = re.compile(rf"({NUMBER.pattern}|(?i:-?(?:nan|inf|ovf))\b)(?![-+.:,/]?\d)")
_TIME_OR_ADDRESS = re.compile(r"\b\d\d?:\d\d?:\d\d?|\dT\d\d:\d\d(:\d\d)?|^\d\d?:\d\d|\b\w\w(:\w\w){5}\b")
_ASSIGNMENT = re.compile(r"(?<![:=<>!])[:=]")
_CONTROLS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")
_ESP_IDF_PREFIX = re.compile(r"^[IWDV] \(\d+\) [\w.-]+: ")
_BRACKETED = re.compile(r"(?:^|(?<=[:=]) *)[(\[] *(-?\d[-\d., ]*)[)\]]")  # `[1520] a=1` and `acc=(1, 2)`
_PLAIN_CELL = re.compile(r"([A-Za-z]\w*) ?[:=] ?(-?[0-9]+(?:\.[0-9]+)?)()")
_PLAIN_LINE = re.compile(rf"{_PLAIN_CELL.pattern}(?:(?:, ?| \| |\t| ){_PLAIN_CELL.pattern})*\s*")
_JSON = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
LONGEST_LINE = 20_000  # characters
DEEPEST = 8  # levels of a JSON object

Shape = tuple[str, ...]  # each cell's name, or "" where the line gives none


class Record(NamedTuple):
    names: Shape
    values: tuple[str, ...]  # as printed, so that no digit changes
    suffixes: tuple[str, ...]  # what follows each number, such as its unit


def parse_line(line: str) -> Record | None:
    """Return the cells of a line, or None if it holds no number, as a message does."""
    if len(line) <= LONGEST_LINE and _PLAIN_LINE.fullmatch(line):  # the commonest form, read at once
        return Record(*zip(*_PLAIN_CELL.findall(line)))
    line = _ESP_IDF_PREFIX.sub("", _CONTROLS.sub("", line).strip())
    if line.startswith("{"):
        cells = _json_cells(line)
    elif len(line) > LONGEST_LINE:
        return None
    else:
        line = _BRACKETED.sub(r"\1 ", line)
        cells = [cell for part in split_cells(line) for cell in _cells(part)]
    if not (cells and line.startswith("{")) and not any(_VALUE.fullmatch(value) for _, value, _ in cells):
        return None
    return Record(*zip(*cells))


def split_cells(line: str) -> list[str]:
    """Return the parts between commas, semicolons, tabs and bars. One of these may end the line."""
    line = re.sub(" +", " ", line)
    if re.search("[;\t]", line):
        line = re.sub(r"([:=] ?[-+]?\d+),(?=\d+[^,\d]{0,20}(?:[;\t]|$))", r"\1.", line)  # a decimal comma
    line = re.sub(r"([:=])\s+", r"\1", line.rstrip(",;| \t"))
    return [part.strip() for part in re.split(r"[,;|\t]\s*", line)]


def _cells(part: str) -> Iterator[tuple[str, str, str]]:
    """Return each name, value and suffix in text such as `Humidity:45 % Air temp:23 C`."""
    masked = _TIME_OR_ADDRESS.sub(
        lambda found: found[0].replace(":", "\0"), part
    )  # these colons name nothing
    name, *pieces = (piece.replace("\0", ":") for piece in _ASSIGNMENT.split(masked))
    if not pieces:
        words = part.split()
        yield from (
            ("", word, "") for word in (words if words and all(map(_VALUE.fullmatch, words)) else [part])
        )
        return
    if lead := re.match(r"[-+]?\d[^a-zA-Z]*\s", name):  # a time or a count before the first name
        yield from _cells(lead[0].rstrip(" ->"))
        name = name[lead.end() :]
    for at, piece in enumerate(pieces, 1):
        is_last = at == len(pieces)
        if not (is_last or _VALUE.match(piece) or " " in piece.strip()):  # a title, as in `Accel: X: 1`
            name = f"{name} {piece}"
        elif not _VALUE.match(piece):
            value, _, following = (piece, "", "") if is_last else piece.partition(" ")
            yield tidy(name).lstrip(">- "), value.strip(), ""
            name = following
        while number := _VALUE.match(piece):  # more numbers may follow, as in `20°C 68°F`
            rest = piece[number.end() :]
            first, _, others = rest.strip().partition(" ")
            if _VALUE.match(first):
                suffix = ""
            elif is_last and not _VALUE.match(others.strip()):
                suffix = rest.strip()
            else:  # the rest is a unit, if any, and then the next name
                suffix = first if others and (rest[0] != " " or UNIT.fullmatch(first)) else ""
            yield tidy(name).lstrip(">- "), number[0], suffix
            piece = rest.strip()[len(suffix) :].strip()
            name = "" if _VALUE.match(piece) else piece


def _json_cells(line: str) -> list[tuple[str, str, str]]:
    if line.startswith("{'"):
        line = line.replace("'", '"')  # a dict that MicroPython printed
    try:
        found = _JSON.decode(line.rstrip(","))
        if set(map(type, found.values())) == {str}:
            return [(name, value, "") for name, value in found.items()]
        return [(name, value, "") for name, value in _flattened("", found, DEEPEST)]
    except (ValueError, RecursionError):
        return []


def _flattened(name: str, value: Any, depth: int) -> Iterator[tuple[str, str]]:
    """Yield each name and value: `{"acc": {"x": 1}}` has `acc.x`, and `{"acc": [1]}` has `acc.0`."""
    if not isinstance(value, dict | list):
        yield name, "" if value is None else value if isinstance(value, str) else json.dumps(value)
    elif depth:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(f"{name}.{key}" if name else str(key), item, depth - 1)


class Assembler:
    """Joins records into rows. A sketch may print one row on several lines, each with names of its own."""

    def __init__(self, records: Sequence[Record | None], by_name: bool = False) -> None:
        """The shape of a row is learned from `records`, where None is a blank line or a message.

        With `by_name`, as for JSON, each record is a row, and a name that it lacks is a missing value.
        """
        self.by_name = by_name
        shapes = Counter(record.names for record in records if record)
        commonest, count = shapes.most_common(1)[0]
        usual = [shape for shape in shapes if any(shape) and 2 * shapes[shape] > count]
        if len(usual) < 2 or count == 1 or not any(commonest):
            usual = [commonest]
        # A log may start in the middle of a row, and a blank line or a message shows where rows start.
        starts = Counter(after.names for before, after in pairwise(records) if after and not before)
        first = usual.index(max(usual, key=starts.__getitem__))
        self.shapes = usual[first:] + usual[:first]
        self.names = sum(self.shapes, ())
        if by_name:
            self.names = tuple(dict.fromkeys(name for shape in shapes for name in shape))
            self.shapes = [self.names]
        self._started: list[Record] = []

    def fits(self, record: Record) -> bool:
        return set(record.names) <= set(self.names) if self.by_name else record.names in self.shapes

    def add(self, record: Record) -> Record | None:
        """Return the row that this record completes, if it does."""
        if record.names == self.names:
            return record
        if self.by_name and self.fits(record):
            values = dict(zip(record.names, record.values))
            return Record(self.names, tuple(values.get(name, "") for name in self.names), ())
        if record.names != self.shapes[len(self._started)]:
            self._started = []
            if record.names != self.shapes[0]:
                return None
        self._started.append(record)
        if len(self._started) < len(self.shapes):
            return None
        parts = self._started
        self._started = []
        return Record(*(sum(field, ()) for field in zip(*parts)))
