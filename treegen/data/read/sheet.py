"""A table as its source spells it, before any column has a kind. Every format is read into this."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from treegen.errors import InputError

INVISIBLE = re.compile(r"[\ufeff\u200b\u200e\u200f\xad]|\x1b\[[0-9;]*m")  # the last is a terminal colour


@dataclass(frozen=True)
class Spelling:
    """How a file is written. None, or nothing, leaves it to the reader."""

    separator: str | None = None  # one character, "tab" or "space"
    decimal: str | None = None  # "." or ","
    encoding: str | None = None
    header_line: int | None = None  # the line with the column names; 0 when there is none
    header_file: str | None = None  # an Rseslib header
    sheet: str | None = None  # in a workbook
    missing_as: Collection[str] = ()  # more ways to write a missing cell
    skip_bad_lines: bool = False

    def __post_init__(self) -> None:
        missing = [self.missing_as] if isinstance(self.missing_as, str | int | float) else self.missing_as
        object.__setattr__(self, "missing_as", tuple(tidy(str(marker)) for marker in missing))
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(self.separator or "", self.separator)
        object.__setattr__(self, "separator", separator)
        if separator is not None and not (len(separator) == 1 and separator in " \t,;|:~^/"):
            raise InputError(f"--separator is {separator!r}. Choose tab, space, or one of , ; | : ~ ^ /")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is {self.decimal!r}. Choose '.' or ','.")


@dataclass(eq=False)
class Cells:
    """One column: `numbers`, or else `values` and each row's place among them."""

    numbers: np.ndarray | None = None  # NaN is missing
    values: Sequence[Any] = ()
    codes: np.ndarray | None = None  # -1 is missing
    kind: Literal["numeric", "nominal", "time"] | None = None  # where the source declares one
    levels: Sequence[Any] = ()  # declared, in their order
    respell: Callable[[], Cells] | None = None  # reads `numbers` again, as they were written

    @staticmethod
    def of(items: Any, **declared: Any) -> Cells:
        """From any values, with None or NaN for missing."""
        import pandas as pd

        codes, values = pd.factorize(items if hasattr(items, "dtype") else np.array(items, object))
        plain = [value.item() if isinstance(value, np.generic) else value for value in values]
        return Cells(values=plain, codes=codes, **declared)

    def __len__(self) -> int:
        return len(self.spelled()[1] if self.numbers is None else self.numbers)

    @functools.cached_property
    def tally(self) -> list[int]:
        """How many rows hold each value."""
        values, codes = self.spelled()
        return np.bincount(np.add(codes, 1, dtype=np.intp), minlength=len(values) + 1)[1:].tolist()

    def spelled(self) -> tuple[Sequence[Any], np.ndarray]:
        """The distinct values, and each row's place among them."""
        if self.codes is None:
            again = self.respell() if self.respell else Cells.of(self.numbers)
            self.values, self.codes = again.values, again.codes
        assert self.codes is not None
        return self.values, self.codes


@dataclass(eq=False)
class Sheet:
    source: str  # what messages call it
    names: list[str]
    cells: list[Cells]
    rows: int
    line_of: Callable[[int], int] | None = None  # a row's line in the file
    repeated: Collection[str] = ()  # names that the source gives to several columns
    named: bool = True  # False when the names are made up
    target: str | None = None  # where the source declares one
    is_text: bool = True  # "3" is how it writes the number 3
    decimal: str | None = None  # what its numbers show, or the user gave
    decimal_given: bool = False
    point_is_usual: bool = True  # so 1.234 is not in doubt
    missing: Collection[str] = ("", "?")  # markers, in any kind of column
    breaks: Callable[[], np.ndarray | None] = lambda: None  # the rows after a blank or skipped line

    def ticks(self, recording: int | None) -> np.ndarray | None:
        """For `Table.ticks`. Time also breaks where the column `recording` changes."""
        breaks = self.breaks()
        if recording is not None:
            codes = self.cells[recording].spelled()[1]
            changes = np.diff(codes, prepend=codes[:1]) != 0
            breaks = changes if breaks is None else breaks | changes
        return None if breaks is None else np.cumsum(1 + breaks)

    def where(self, row: int | np.integer, column: int) -> str:
        place = f"line {self.line_of(int(row))}" if self.line_of else f"row {row + 1}"
        return f"{self.source}, {place}, column {self.names[column]!r}"


def tidy(text: str) -> str:
    """Without the differences that nobody can see: padding, kinds of space, how accents are stored."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", INVISIBLE.sub("", text))
    return " ".join(text.split())


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def distinct_names(names: Sequence[Any]) -> list[str]:
    """Tidy names: `column3` where there is none, and `x_2` for a second `x`."""
    found: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for at, given in enumerate(names):
        name = stem = tidy(str(given)) or f"column{at + 1}"
        while name in found:
            repeats[stem] = repeats.get(stem, 1) + 1
            name = f"{stem}_{repeats[stem]}"
        found[name] = None
    return list(found)


def find_name(names: Sequence[str], wanted: Any) -> int | None:
    """The column of this name; else the only one that differs just in case or spacing; else a position."""
    if str(wanted) in names:
        return names.index(str(wanted))
    if isinstance(wanted, int | np.integer):
        return int(wanted) % len(names) if -len(names) <= wanted < len(names) else None
    near = [at for at, name in enumerate(names) if name_key(name) == name_key(str(wanted))]
    return near[0] if len(near) == 1 else None


def name_key(name: str) -> str:
    return fold(name).replace(" ", "_")  # LightGBM stores "a b" as "a_b"
