"""Making rows out of the lines that a sketch prints."""

from __future__ import annotations

import math
import re
from collections import Counter
from typing import NamedTuple

NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
NAME = r"[^\W\d][\w.()/%°-]*"
CELL = re.compile(rf"(?:({NAME})[:=])?({NUMBER})")
LONGEST_LINE = 8192
AGREEING_LINES = 3  # this many lines of one shape settle what a whole line looks like

Shape = tuple[str | None, ...]  # each cell's name, where the line gives one


class Line(NamedTuple):
    shape: Shape
    values: tuple[str, ...]  # as printed, so that no digit changes


def split_cells(text: str) -> list[str]:
    """Cells are parted by commas, semicolons, tabs or spaces. One may end the line."""
    text = re.sub(r"([:=])\s+", r"\1", text.strip().rstrip(",;").rstrip())
    return re.split(r"\s*[,;]\s*|\s+", text)


def parse_line(text: str) -> Line | None:
    cells = [CELL.fullmatch(cell) for cell in split_cells(text)]
    good = [cell for cell in cells if cell and math.isfinite(float(cell[2]))]
    if len(good) < len(cells):
        return None
    return Line(tuple(cell[1] for cell in good), tuple(cell[2] for cell in good))


class RowReader:
    """Takes bytes as they arrive, and gives the lines that have the shape that most do."""

    def __init__(self) -> None:
        self.shape: Shape | None = None
        self.broken = 0
        self.last_broken = ""
        self._heading: list[str] = []
        self._waiting: list[Line] = []  # until the shape is settled
        self._partial = b""
        self._mid_line = True  # the port may have opened in the middle of a line

    @property
    def names(self) -> list[str] | None:
        """The columns' names, if the sketch gave them: in each line, or in a heading."""
        shape = self.shape or ()
        names = [name for name in shape if name] or self._heading
        return names if len(set(names)) == len(names) == len(shape) else None

    def feed(self, data: bytes) -> list[tuple[str, ...]]:
        *lines, self._partial = re.split(rb"[\r\n]", self._partial + data)
        if self._mid_line and lines:
            self._note_heading(lines.pop(0).decode(errors="replace"))
            self._mid_line = False
        if len(self._partial) > LONGEST_LINE:
            self._skip(self._partial.decode(errors="replace"))
            self._partial, self._mid_line = b"", True
        for text in filter(str.strip, (line.decode(errors="replace") for line in lines)):
            if line := len(text) <= LONGEST_LINE and parse_line(text):
                self._waiting.append(line)
            elif not self._note_heading(text):
                self._skip(text)
        return self.take(AGREEING_LINES)

    def take(self, agreeing: int = 1) -> list[tuple[str, ...]]:
        """The rows that are waiting, once so many agree on a shape."""
        if self.shape is None:
            commonest = Counter(line.shape for line in self._waiting).most_common(1)
            if not commonest or commonest[0][1] < agreeing:
                return []
            self.shape = commonest[0][0]
        lines, self._waiting = self._waiting, []
        for line in lines:
            if line.shape != self.shape:
                self._skip(",".join(line.values))
        return [line.values for line in lines if line.shape == self.shape]

    def _note_heading(self, text: str) -> bool:
        """A line of names just before the numbers. Words parted only by spaces are a message, not names."""
        cells = split_cells(text)
        is_heading = bool(re.search("[,;\t]", text)) and all(re.fullmatch(NAME, cell) for cell in cells)
        if is_heading and self.shape is None:
            self._heading = cells
        return is_heading and self.shape is None

    def _skip(self, text: str) -> None:
        self.broken += 1
        self.last_broken = text[:60]
