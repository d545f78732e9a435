"""Appending one recording to a CSV file, row by row, so that nothing is lost however it ends."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Sequence
from pathlib import Path

from treegen.device.capture.lines import NUMBER
from treegen.errors import InputError
from treegen.words import is_formula


class Recording:
    """Rows with one label. A blank line parts them from what the file already holds."""

    def __init__(self, path: Path, label: str, columns: Sequence[str] | None = None) -> None:
        for text in (label, *(columns or ())):
            _check_text(text)
        self.path, self.label, self.rows = path, label, 0
        self._columns = list(columns) if columns else None
        self._heading = _read_heading(path)
        self._order: list[int] = []
        if self._columns:
            self._match(self._columns, len(self._columns))
        path.parent.mkdir(parents=True, exist_ok=True)

    def append(self, rows: Sequence[Sequence[str]], names: list[str] | None) -> None:
        """`names` are those that the sketch gave its columns."""
        if not rows:
            return
        lines: list[Sequence[str]] = []
        if not self.rows:
            heading = self._match(self._columns or names, len(rows[0]))
            lines = [heading] if not self._heading else [[]] * (1 if _ends_line(self.path) else 2)
        lines += [[*(row[at] for at in self._order), self.label] for row in rows]
        with self.path.open("a", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(lines)
        self.rows += len(rows)

    def _match(self, names: list[str] | None, width: int) -> list[str]:
        """Work out which of the sketch's columns goes where, and return the file's heading."""
        if names and len(names) != width:
            raise InputError(f"The board prints {width} numbers a line, but {len(names)} columns were named.")
        heading = self._heading or [*(names or (f"x{at + 1}" for at in range(width))), "label"]
        if len(set(heading)) < len(heading):
            raise InputError(
                f"Two columns have one name in {', '.join(heading)}. Rename them with --columns."
            )
        if len(heading) != width + 1 or (names and set(names) != set(heading[:-1])):
            raise InputError(
                f"{self.path} has the columns {heading[:-1]} before its label, but this recording has "
                f"{names or width}. Record to another file, or name the columns with --columns."
            )
        self._order = [names.index(name) for name in heading[:-1]] if names else list(range(width))
        return heading


def _check_text(text: str) -> None:
    if not text.strip() or not text.isprintable():
        raise InputError(f"{text!r} cannot be a label or a column's name. Use a word, such as idle.")
    if is_formula(text) and not re.fullmatch(NUMBER, text):
        raise InputError(f"A spreadsheet would take {text!r} for a formula. Start it with a letter or digit.")


def _read_heading(path: Path) -> list[str] | None:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return next(filter(None, csv.reader(file)), None)
    except FileNotFoundError:
        return None
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f"{path} is not a UTF-8 CSV file. Record to another file.") from None


def _ends_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n"
