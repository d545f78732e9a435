"""A table as its source spells it, before any column has a kind. Every format is read into this."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from treegen.errors import InputError
from treegen.words import listed, listing

LABEL_NAMES = ("label", "class", "target")
INVISIBLE = re.compile(r"[\ufeff\u200b\u200e\u200f\xad]")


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
        """Make a column of any values, with None or NaN for missing."""
        import pandas as pd

        codes, values = pd.factorize(items if hasattr(items, "dtype") else np.array(items, object))
        plain = [value.item() if isinstance(value, np.generic) else value for value in values]
        return Cells(values=plain, codes=codes, **declared)

    @staticmethod
    def joined(parts: Sequence[Cells]) -> Cells:
        """Return one column made of these, end to end."""

        def spelled() -> Cells:
            places: dict[Any, int] = {}
            codes = []
            for values, own_codes in map(Cells.spelled, parts):
                recode = [places.setdefault(value, len(places)) for value in values]
                codes.append(np.array([*recode, -1], "i4")[own_codes])
            return Cells(values=list(places), codes=np.concatenate(codes))

        if len(parts) == 1:
            return parts[0]
        numbers = [part.numbers for part in parts if part.numbers is not None]
        whole = Cells(np.concatenate(numbers), respell=spelled) if len(numbers) == len(parts) else spelled()
        levels = dict.fromkeys(level for part in parts for level in part.levels)
        return replace(whole, kind=parts[0].kind, levels=list(levels))

    def take(self, rows: np.ndarray) -> Cells:
        def spelled() -> Cells:
            values, codes = self.spelled()
            return replace(self, numbers=None, values=values, codes=codes[rows])

        if self.numbers is None:
            return spelled()
        return replace(self, numbers=self.numbers[rows], values=(), codes=None, respell=spelled)

    def __len__(self) -> int:
        return len(self.spelled()[1] if self.numbers is None else self.numbers)

    @functools.cached_property
    def tally(self) -> list[int]:
        """Return how many rows hold each value."""
        values, codes = self.spelled()
        return np.bincount(np.add(codes, 1, dtype=np.intp), minlength=len(values) + 1)[1:].tolist()

    def spelled(self) -> tuple[Sequence[Any], np.ndarray]:
        """Return the distinct values, and each row's place among them."""
        if self.codes is None:
            again = self.respell() if self.respell else Cells.of(self.numbers)
            self.values = again.values
            self.codes = again.codes
        assert self.codes is not None
        return self.values, self.codes


@dataclass(eq=False)
class Sheet:
    source: str  # what messages call it
    names: list[str]
    cells: list[Cells]
    rows: int
    lines: np.ndarray | None = None  # by row: its line in its file
    repeated: Collection[str] = ()  # names that the source gives to several columns
    named: bool = True  # False when the names are made up
    target: str | None = None  # where the source declares one
    is_text: bool = True  # "3" is how it writes the number 3
    decimal: str | None = None  # what its numbers show, or the user gave
    decimal_given: bool = False
    point_is_usual: bool = True  # so 1.234 is not in doubt
    missing: Collection[str] = ("", "?")  # markers, in any kind of column
    breaks: np.ndarray | None = None  # by row: whether it follows a blank or damaged line
    rate: float | None = None  # samples a second, where the source states it
    has_labels: bool = True  # False for a format that holds nothing but readings
    is_ordered: bool = True  # False where the order of the columns means nothing, as in JSON
    files: Sequence[str] = ()  # the paths that it was read from
    file_of: np.ndarray | None = None  # by row: its place in `files`, if there are several
    takes: np.ndarray | None = None  # by row: the number of its file, or of the line that held its window
    lacking: dict[str, list[str]] = field(default_factory=dict)  # by column: the files that do not have it

    def take(self, rows: np.ndarray) -> Sheet:
        by_row = {name: getattr(self, name) for name in ("lines", "breaks", "file_of", "takes")}
        taken = {name: values[rows] for name, values in by_row.items() if values is not None}
        return replace(self, cells=[cells.take(rows) for cells in self.cells], rows=len(rows), **taken)

    def require(self, columns: Iterable[int], way_out: str) -> None:
        """Refuse columns that only some of the files have, and name the files that are the odd ones."""
        for name in (self.names[at] for at in columns):
            if lacking := self.lacking.get(name):
                having = sorted(set(self.files) - set(lacking))
                odd, verb = (lacking, "lack") if len(lacking) <= len(having) else (having, "add")
                raise InputError(
                    f"{listing(odd, 3)} {verb}{'s' if len(odd) == 1 else ''} the column {listed([name])}, "
                    f"unlike {(having if odd is lacking else lacking)[0]}. {way_out}"
                )

    def place(self, row: int | np.integer) -> tuple[str, int]:
        """Return a row's file, and its line there."""
        source = self.source if self.file_of is None else self.files[self.file_of[row]]
        return source, int(row + 1 if self.lines is None else self.lines[row])

    def where(self, row: int | np.integer, column: int) -> str:
        source, number = self.place(row)
        return f"{source}, {'row' if self.lines is None else 'line'} {number}, column {self.names[column]!r}"


def tidy(text: str) -> str:
    """Remove the differences that nobody can see: padding, kinds of space, how accents are stored."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", INVISIBLE.sub("", text))
    return " ".join(text.split())


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def distinct_names(names: Sequence[Any]) -> list[str]:
    """Return tidy names: `column3` where there is none, and `x_2` for a second `x`."""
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
    """Find a column by its name, by its position, or by a name that differs just in case or spacing."""
    if str(wanted) in names:
        return names.index(str(wanted))
    if isinstance(wanted, int | np.integer):
        return int(wanted) % len(names) if -len(names) <= wanted < len(names) else None
    near = [at for at, name in enumerate(names) if name_key(name) == name_key(str(wanted))]
    return near[0] if len(near) == 1 else None


def name_key(name: str) -> str:
    return fold(name).replace(" ", "_")  # LightGBM stores "a b" as "a_b"


def stack(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Return the columns as a row-major matrix, filled in blocks that stay in the cache."""
    x = np.empty((len(columns[0]), len(columns)))
    step = max(256, 32_768 // len(columns))
    for start in range(0, len(x), step):
        x[start : start + step] = np.array([column[start : start + step] for column in columns], "f8").T
    return x
