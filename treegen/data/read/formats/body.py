"""The rows below a header. pandas reads a large, regular file; any other is read line by line."""

from __future__ import annotations

import io
import itertools
import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from treegen.data.read.columns.numbers import NO_NUMBER, number_cells
from treegen.data.read.formats.heading import Heading
from treegen.data.read.formats.text import BLOCK, Line, Text
from treegen.data.read.sheet import Cells, tidy

GAPS = sorted({spell(word) for word in NO_NUMBER for spell in (str.lower, str.upper, str.title)} | {"NaN"})
LARGE = 50_000  # bytes from which pandas is the faster
CHUNK_CELLS = 500_000


class Body:
    def __init__(self, text: Text, separator: str, heading: Heading, decimal: str | None) -> None:
        """`decimal` is None where the mark is in doubt, and then numbers are left as text."""
        self.text = text
        self.separator = separator
        self.heading = heading
        self.decimal = decimal
        self.misfits: list[Line] = []  # lines with too few or too many cells

    def read(self) -> tuple[list[Cells], np.ndarray]:
        """The columns, and each row's line."""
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
            if len(cells) != width:
                if "".join(cells).strip() and not cells[0].startswith("```"):
                    self.misfits.append(line)
            elif cells[0].strip() != names[0] or list(map(tidy, cells)) != names:
                yield line

    def _read_regular(self) -> tuple[list[Cells], np.ndarray] | None:
        """None unless each line is blank or has every cell, and the header does not recur."""
        data = self.text.data
        *above, _ = data[: 8 * BLOCK].split(b"\n", self.heading.start - 1)
        offset = sum(map(len, above)) + len(above)
        if self.heading.header and data.find(above[self.heading.header.number - 1][:99], offset) >= 0:
            return None
        marks = data.translate(None, bytes(set(range(256)) - set(f'\n"{self.separator}'.encode())))
        marks = re.sub(rb'"[^"\n]*"', b"", marks.replace(b'""', b""))
        ends = np.flatnonzero(np.frombuffer(marks + b"\n", "u1") == ord("\n"))
        separators = (np.diff(ends, prepend=-1) - 1)[len(above) :]
        if b'"' in marks or ((separators > 0) & (separators != self.heading.width - 1)).any():
            return None
        lines = np.flatnonzero(separators) + self.heading.start

        def as_text(at: int) -> Cells:
            return Cells.of(self._parse(offset, usecols=[at], dtype=object)[at].to_numpy())

        # A last column of few values is likely the label, which is wanted as it was written.
        last = [line.cells[-1] for line in self.heading.body]
        numeric = self.heading.numeric - (
            {self.heading.width - 1} if 2 * len(set(last)) < len(last) else set()
        )
        types = dict.fromkeys(set(range(self.heading.width)) - numeric, object)
        frame = self._parse(offset, dtype=types, na_values=dict.fromkeys(numeric, GAPS))
        if frame is None or len(frame) != len(lines):
            return None
        cells = []
        for at, series in frame.items():
            if series.dtype.kind in "iuf":
                cells.append(Cells(series.to_numpy(), respell=lambda at=at: as_text(at)))  # type: ignore[misc]
            else:
                cells.append(Cells.of(series.to_numpy()) if at in types else as_text(at))
        return cells, lines

    def _parse(self, offset: int, **options: Any) -> Any:
        import pandas as pd

        if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
            options["float_precision"] = "round_trip"  # as float() rounds, which later versions do unasked
        stream = io.BytesIO(self.text.data)
        stream.seek(offset)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)
                return pd.read_csv(
                    stream,
                    sep=self.separator,
                    names=range(self.heading.width),
                    decimal=self.decimal,
                    keep_default_na=False,
                    skipinitialspace=b'"' in self.text.data,  # which is slow, and matters only before a quote
                    **options,
                )
        except pd.errors.ParserError:
            return None
