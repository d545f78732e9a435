"""Making rows out of the bytes that a sketch prints, as they arrive."""

from __future__ import annotations

import math
import re
from collections import Counter

from treegen.data.read.formats.lines import NUMBER, Assembler, Record, parse_line, split_cells
from treegen.data.read.sheet import distinct_names
from treegen.device.sampling import NO_ANSWER

NAME = re.compile(r"[^\W\d][\w.()/%°-]*")
LONGEST_LINE = 8192
AGREEING_LINES = 3  # this many lines of one shape settle what a whole row looks like


class RowReader:
    """Gives the rows of numbers that have the shape that most do."""

    def __init__(self) -> None:
        self.broken = 0
        self.last_broken = ""
        self.sensor_failed = False  # as a sketch with a sensors.h says; nothing after that is read
        self._assembler: Assembler | None = None
        self._heading: list[str] = []
        self._waiting: list[Record | None] = []  # until the shape is settled; None is a line of no numbers
        self._is_json = False
        self._partial = b""
        self._mid_line = True  # the port may have opened in the middle of a line

    @property
    def names(self) -> list[str] | None:
        """Return the columns' names, if the sketch gave them: in each line, or in a heading."""
        shape = self._assembler.names if self._assembler else ()
        if any(shape):
            return distinct_names(shape)
        return self._heading if len(set(self._heading)) == len(self._heading) == len(shape) else None

    def feed(self, data: bytes) -> list[tuple[str, ...]]:
        *lines, self._partial = re.split(rb"\r(?=[^\n])|\n", self._partial + data)
        if self._mid_line and lines:
            self._note_heading(lines.pop(0).decode(errors="replace").strip())
            self._mid_line = False
        if len(self._partial) > LONGEST_LINE:
            self._skip(self._partial.decode(errors="replace"))
            self._partial = b""
            self._mid_line = True
        for line in lines:
            text = line.decode(errors="replace").strip()
            self.sensor_failed |= text == NO_ANSWER
            if not self.sensor_failed:
                self._add(text)
        return self.take(AGREEING_LINES)

    def take(self, agreeing: int = 1) -> list[tuple[str, ...]]:
        """Return the rows that are waiting, once so many lines agree on a shape."""
        records = list(filter(None, self._waiting))
        if self._assembler is None:
            if max(Counter(record.names for record in records).values(), default=0) < agreeing:
                del self._waiting[:-1000]
                return []
            self._assembler = Assembler(self._waiting, self._is_json)
        self._waiting = []
        for record in records:
            if not self._assembler.fits(record):
                self._skip(",".join(record.values))
        return [row.values for row in map(self._assembler.add, records) if row]

    def _add(self, text: str) -> None:
        record = parse_line(text) if len(text) <= LONGEST_LINE else None
        if record and all(NUMBER.fullmatch(value) and math.isfinite(float(value)) for value in record.values):
            self._waiting.append(record)
            self._is_json = text.startswith("{")
            return
        self._waiting.append(None)
        if text and not self._note_heading(text):
            self._skip(text)

    def _note_heading(self, text: str) -> bool:
        """Remember a line of names just before the numbers.

        Words parted only by spaces are a message, not names.
        """
        cells = split_cells(text)
        is_heading = len(cells) > 1 and all(map(NAME.fullmatch, cells)) and self._assembler is None
        if is_heading:
            self._heading = cells
        return is_heading

    def _skip(self, text: str) -> None:
        self.broken += 1
        self.last_broken = text[:60]
