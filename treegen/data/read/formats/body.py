"""The rows below a header. pandas reads a large, regular file; any other is read line by line."""

from __future__ import annotations

import functools
import io
import itertools
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from treegen.data.read.columns.numbers import NO_NUMBER, number_cells
from treegen.data.read.formats.heading import Heading
from treegen.data.read.formats.text import BLOCK, Line, Text
from treegen.data.read.sheet import Cells, tidy

GAPS = sorted({spell(word) for word in NO_NUMBER for spell in (str.lower, str.upper, str.title)} | {"NaN"})
BLANKS = [np.nan, "", "-"]
LARGE = 50_000  # bytes from which pandas is the faster
CHUNK_CELLS = 500_000


@dataclass
class Body:
    text: Text
    separator: str
    heading: Heading
    decimal: str | None  # None where the mark is in doubt, and then numbers are left as text
    keep_empty: bool  # a line of empty cells is a row of missing values
    misfits: list[Line] = field(default_factory=list)  # lines with too few or too many cells

    def read(self) -> tuple[list[Cells], np.ndarray]:
        """Return the columns, and each row's line."""
        if len(self.text.data) >= LARGE and self.decimal and (found := self._read_regular()):
            return found
        rows = self._rows()
        parts: list[list[Cells]] = [[] for _ in range(self.heading.width)]
        numbers: list[int] = []
        while chunk := list(itertools.islice(rows, CHUNK_CELLS // self.heading.width)):
            numbers += [line.number for line in chunk]
            for at, texts in enumerate(zip(*(line.cells for line in chunk))):
                is_plain = at in self.heading.numeric and self.decimal == "."
                parts[at].append(number_cells(texts) if is_plain else Cells.of(texts))
        return [Cells.joined(part or [Cells(np.empty(0))]) for part in parts], np.array(numbers, int)

    def _rows(self) -> Iterator[Line]:
        width = self.heading.width
        names = self.heading.header.cells if self.heading.header else [None]
        for line in self.text.lines(self.separator):
            number, cells = line
            if number < self.heading.start:
                continue
            if len(cells) > width and not "".join(cells[width:]).strip():
                del cells[width:]
            is_empty = not "".join(cells).strip().strip("-")  # some sketches part their takes with -,-,-
            if len(cells) != width or (is_empty and not self.keep_empty):
                if not (is_empty or cells[0].startswith("```")):
                    self.misfits.append(line)
            elif cells[0].strip() != names[0] or list(map(tidy, cells)) != names:
                yield line

    def _read_regular(self) -> tuple[list[Cells], np.ndarray] | None:
        """Read with pandas. Return None if a line has too few or too many cells, or the header recurs."""
        width = self.heading.width
        *above, _ = self.text.data[: 32 * BLOCK].split(b"\n", self.heading.start - 1)
        offset = sum(map(len, above)) + len(above)
        sample = [line.cells for line in self.heading.body if len(line.cells) == width]
        types: dict[int, Any] = {}
        for at, texts in enumerate(map(set, zip(*sample))):
            repeats = 2 * len(texts) < len(sample)
            if at not in self.heading.numeric:
                types[at] = "category" if repeats else object
            elif at == width - 1 and repeats:  # likely the label, which is wanted as it was written
                types[at] = object
        frame = self._parse(
            offset, dtype=types, na_values=dict.fromkeys(set(range(width)) - set(types), GAPS)
        )
        if frame is None or width == 1 or _has_empty_row(frame):
            return None

        def as_text(at: int) -> Cells:
            return Cells.of(self._parse(offset, dtype={at: object})[at].to_numpy())

        # pandas refuses a long line, so if the separators add up then no line is short.
        separators = self.text.count(self.separator) - self.text.data.count(
            self.separator.encode(), 0, offset
        )
        quoted = (frame[at].astype(str).str.count(re.escape(self.separator)).sum() for at in types)
        surplus = separators - len(frame) * (width - 1)
        if surplus and surplus != sum(quoted):
            return None
        lines = np.arange(len(frame)) + self.heading.start
        if self.text.line_count - len(above) + (not self.text.data.endswith(b"\n")) != len(frame):
            filled = map(bool, map(bytes.strip, self.text.data[offset:].split(b"\n")))
            lines = np.flatnonzero(np.fromiter(filled, bool)) + self.heading.start
        cells = []
        for at, series in frame.items():
            # pandas makes numbers and truth values of categories if it can.
            if series.dtype == "category" and all(isinstance(text, str) for text in series.cat.categories):
                cells.append(Cells(values=series.cat.categories.tolist(), codes=series.cat.codes.to_numpy()))
            elif series.dtype.kind in "iuf":
                cells.append(Cells(series.to_numpy(), respell=functools.partial(as_text, at)))
            else:
                cells.append(Cells.of(series.to_numpy()) if types.get(at) is object else as_text(at))
        first_name = self.heading.header.cells[0] if self.heading.header else None
        header_recurs = any(str(value).strip() == first_name for value in cells[0].values)
        return None if header_recurs or len(lines) != len(frame) else (cells, lines)

    def _parse(self, offset: int, **options: Any) -> Any:
        import pandas as pd

        if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
            options["float_precision"] = "round_trip"  # as float() rounds, which later versions do unasked
        stream = io.BytesIO(self.text.data)
        stream.seek(offset)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)
                warnings.simplefilter("error", pd.errors.ParserWarning)
                return pd.read_csv(
                    stream,
                    sep=self.separator,
                    names=range(self.heading.width),
                    index_col=False,
                    decimal=self.decimal,
                    keep_default_na=False,
                    skipinitialspace=b'"' in self.text.data,  # which is slow, and matters only before a quote
                    **options,
                )
        except (pd.errors.ParserError, pd.errors.ParserWarning):
            return None


def _has_empty_row(frame: Any) -> bool:
    suspects = frame[0].isna() if frame[0].dtype.kind in "iuf" else frame[0].isin(BLANKS)
    return bool(suspects.any() and frame[suspects].isin(BLANKS).all(axis=1).any())
