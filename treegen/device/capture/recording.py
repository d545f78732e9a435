"""Appending one recording to a CSV file, row by row, so that nothing is lost however it ends."""

from __future__ import annotations

import contextlib
import csv
import io
import os
from collections.abc import Sequence
from pathlib import Path

from treegen.data.read.columns.timing import rate_line, same_rate, stated_rate
from treegen.data.read.formats.lines import NUMBER
from treegen.errors import InputError
from treegen.words import is_formula


class Recording:
    """Rows with one label. A blank line parts them from what the file already holds."""

    def __init__(
        self, path: Path, label: str, columns: Sequence[str] | None = None, rate: float | None = None
    ) -> None:
        for text in (label, *(columns or ())):
            _check_text(text)
        self.path = path
        self.label = label
        self.rows = 0
        self._columns = list(columns) if columns else None
        self._heading, self.stated_rate = _read_file(path)
        if rate and self.stated_rate and not same_rate(rate, self.stated_rate):
            raise InputError(
                f"{path} was recorded at {self.stated_rate:g} Hz, and a model runs at one rate. "
                f"Give --rate {self.stated_rate:g}, or record to another file."
            )
        self.rate = rate or self.stated_rate
        self._order: list[int] = []
        if self._columns:
            self._match(self._columns, len(self._columns))
        path.parent.mkdir(parents=True, exist_ok=True)

    @property
    def is_complete(self) -> bool:
        """Tell whether it wants no more rows."""
        return False

    def append(self, rows: Sequence[Sequence[str]], names: list[str] | None) -> None:
        """Add rows to the file. `names` are those that the sketch gave its columns."""
        if not rows:
            return
        lines: list[Sequence[str]] = []
        if not self.rows:
            heading = self._match(self._columns or names, len(rows[0]))
            if not self._heading:
                lines.append(heading)
            else:
                lines += [[]] if _ends_line(self.path) else [[], []]
            if self.rate and not self.stated_rate:
                lines.append([rate_line(self.rate)])
        self._write([*lines, *([*(row[at] for at in self._order), self.label] for row in rows)])
        self.stated_rate = self.stated_rate or self.rate
        self.rows += len(rows)

    def state_rate(self, rate: float) -> None:
        """Note a rate that was measured while the rows came in."""
        self._write([[rate_line(rate)]])
        self.stated_rate = rate

    def safe_rows(self) -> str:
        return f"{self.rows:,} rows are safe in {self.path}." if self.rows else "Nothing was recorded."

    def _write(self, lines: Sequence[Sequence[str]]) -> None:
        """Write all of the lines or none, so that a full disk leaves no torn one."""
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(lines)
        unwritten = text.getvalue().encode()
        with self.path.open("ab", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            try:
                while unwritten:
                    unwritten = unwritten[file.write(unwritten) :]
            except OSError as error:
                with contextlib.suppress(OSError):  # a device cannot be cut short
                    file.truncate(size)
                raise InputError(
                    f"Cannot write {self.path}: {error.strerror}. {self.safe_rows()} Make room for more."
                ) from None

    def _match(self, names: list[str] | None, width: int) -> list[str]:
        """Work out which of the sketch's columns goes where, and return the file's heading."""
        if names and len(names) != width:
            raise InputError(f"The board prints {width} numbers a line, but {len(names)} columns were named.")
        for name in names or ():
            _check_text(name)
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
    if is_formula(text) and not NUMBER.fullmatch(text):
        raise InputError(f"A spreadsheet would take {text!r} for a formula. Start it with a letter or digit.")


def _read_file(path: Path) -> tuple[list[str] | None, float | None]:
    """Return the heading of the file so far, and the rate that it states."""
    if not path.is_file():
        return None, None
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = list(file)
        heading = next(
            filter(None, csv.reader(line for line in lines if not line.startswith("# rate"))), None
        )
        return heading, stated_rate(str(path), [line for line in lines if line.startswith("#")])
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f"{path} is not a UTF-8 CSV file. Record to another file.") from None


def _ends_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n"
