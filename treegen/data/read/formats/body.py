"""The rows below a header. pandas reads them as they stand or, if any is irregular, once they are sifted."""

from __future__ import annotations

import csv
import io
import itertools
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from treegen.data.read.formats.heading import Heading
from treegen.data.read.formats.text import Line, Text
from treegen.data.read.numbers import NO_NUMBER, decimal_mark, is_ambiguous, is_number
from treegen.data.read.sheet import Cells, Spelling, tidy
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import counted, listed

GAPS = sorted({spell(word) for word in NO_NUMBER for spell in (str.lower, str.upper, str.title)} | {"NaN"})
SHORT = "S8"  # numbers as written, which are told apart as fast as 64-bit integers


class Body:
    def __init__(
        self,
        text: Text,
        separator: str,
        heading: Heading,
        spelling: Spelling,
        labels: set[int | None],
        keep_empty: bool,
    ) -> None:
        """`labels` are the columns that may be wanted as written, even if they hold numbers.

        With `keep_empty`, a line of empty cells is a row of missing values.
        """
        self.text, self.separator, self.heading, self.spelling = text, separator, heading, spelling
        self.start, self.keep_empty = heading.body[0].number, keep_empty
        if keep_empty and heading.header:
            self.start = max(line.number for line in (heading.header, *heading.skipped)) + 1
        self.sifted: Text | None = None
        rows = [line.cells for line in heading.body if len(line.cells) == heading.width]
        samples = [set(column) for column in zip(*rows)] or [set()] * heading.width
        self.decimal = spelling.decimal or decimal_mark(set().union(*samples))

        # Each column is tried as numbers, then as numbers with gaps, and then as text.
        self.gaps = GAPS + [marker for marker in spelling.missing_as if not is_number(marker)]
        self.gapped = {at for at, sample in enumerate(samples) if not sample.isdisjoint(self.gaps)}
        self.text_types: dict[int, Any] = {}
        for at, sample in enumerate(samples):
            words = {cell.lower() for cell in sample - set(self.gaps) if not is_number(cell)}
            doubtful = self.decimal is None and separator == ";" and any(map(is_ambiguous, sample))
            repeats = 2 * len(sample) <= len(rows)
            if words - {"true", "false"} and repeats:
                self.text_types[at] = "category"  # the fastest, but pandas makes numbers of it if it can
            elif words or doubtful or sample.issubset(self.gaps):
                self.text_types[at] = object
            elif at in labels and repeats:
                self.text_types[at] = SHORT

    def read(self) -> list[Cells]:
        frame = self._parse()
        if frame is None or self._looks_irregular(frame[self.heading.width - 1]):
            self._sift()
            frame = self._parse()
        while frame is not None and (
            failed := {at for at in frame if not self._is_as_planned(at, frame[at])}
        ):
            self.text_types |= dict.fromkeys(failed & (self.gapped | self.text_types.keys()), object)
            self.gapped |= failed
            frame = self._parse()
        if frame is None:
            raise InputError(
                f"{self.text.source} cannot be split into cells. Check its quotes and --separator."
            )
        cells = [self._cells(at, frame[at]) for at in frame]
        if self.decimal is None and self.separator != ",":
            texts = (tidy(text) for column in cells for text in column.values[:1000])
            if decimal_mark(texts) == ",":  # first seen below the head, so 1.234 was misread
                self.decimal = ","
                return self.read()
        return cells

    def line_of(self, row: int) -> int:
        return next(itertools.islice(self._rows([]), row, None), Line(self.start + row, [])).number

    def breaks(self, rows: int) -> np.ndarray | None:
        """Which rows follow a line that is no row, beyond the usual spacing."""
        if rows < 2 or self.text.survey.lines - self.start + 1 < rows + self.text.ends_line:
            return None
        with self.text.open() as stream:
            stream.seek(self.text.offset(self.start))
            numbers = np.flatnonzero(np.fromiter(map(bool, map(bytes.strip, stream)), bool))
        if len(numbers) != rows:
            numbers = np.array([line.number for line in self._rows([])])
        steps = np.diff(numbers)
        return np.r_[False, steps > np.median(steps)] if len(numbers) == rows else None

    def _is_as_planned(self, at: int, series: Any) -> bool:
        if self.text_types.get(at) == "category":
            return all(isinstance(value, str) for value in series.cat.categories)
        if self.text_types.get(at) == SHORT:
            return not _short(series).view("u1")[7::8].any()  # else a cell may have been cut
        return at in self.text_types or series.dtype.kind in "iuf"

    def _cells(self, at: int, series: Any) -> Cells:
        if series.dtype == "category":
            return Cells(values=series.cat.categories.tolist(), codes=series.cat.codes.to_numpy())
        if self.text_types.get(at) == SHORT:
            cells = Cells.of(_short(series).view("u8"))
            cells.values = [text.decode() for text in np.array(cells.values, "u8").view(SHORT).tolist()]
            return cells
        if at in self.text_types:
            return Cells.of(series.to_numpy())
        return Cells(series.to_numpy(), respell=lambda: Cells.of(self._parse(at)[at].to_numpy()))

    def _parse(self, only: int | None = None) -> Any:
        """Every column, or one as text. None if a row is too long, or a quote is left open."""
        import pandas as pd

        options: dict[str, Any] = {"dtype": self.text_types, "na_filter": False}
        if only is not None:
            options |= {"dtype": object, "usecols": [only]}
        elif gapped := self.gapped - self.text_types.keys():
            options |= {
                "na_filter": True,
                "keep_default_na": False,
                "na_values": dict.fromkeys(gapped, self.gaps),
            }
        if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
            options["float_precision"] = "round_trip"  # as float() rounds, which later versions do unasked
        # It slows pandas down, and matters only before a quote or a marker for a gap.
        options["skipinitialspace"] = self.separator == " " or self.text.survey.has_quote or bool(self.gapped)
        text, start = (self.text, self.start) if self.sifted is None else (self.sifted, 1)
        by_path = isinstance(text.content, Path) and start <= 2  # which pandas reads on several cores
        try:
            with text.open() as stream, warnings.catch_warnings():
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)
                warnings.simplefilter("error", pd.errors.ParserWarning)
                stream.seek(text.offset(start))
                return pd.read_csv(
                    text.content if by_path else stream,
                    skiprows=start - 1 if by_path else 0,
                    sep=self.separator,
                    names=range(self.heading.width),
                    index_col=False,
                    decimal=self.decimal or ".",
                    compression=None,
                    **options,
                )
        except (pd.errors.ParserError, pd.errors.ParserWarning):
            return None

    def _looks_irregular(self, last: Any) -> bool:
        """pandas fills a short row with empty cells, and takes a repeated header for data."""
        if last.dtype.kind in "iuf":
            return bool(np.isnan(last.to_numpy()).any())
        signs = {"", "nan", *(self.heading.header.cells[-1:] if self.heading.header else ())}
        if self.text_types.get(self.heading.width - 1) == SHORT:
            starts = _short(last).view("u1")[::8].copy()  # of numbers: a sign, a mark or a digit
            return bool(starts.min(initial=255) < ord("+") or starts.max(initial=0) > ord("9"))
        if last.dtype == "category":
            return last.hasnans or any(str(value).strip() in signs for value in last.cat.categories)
        return any(str(value).strip() in signs for value in last.unique())

    def _sift(self) -> None:
        source, width, sifted = self.text.source, self.heading.width, io.StringIO()
        bad: list[Line] = []
        writer = csv.writer(sifted, delimiter=self.separator)
        last = 0
        for last, cells in self._rows(bad):  # noqa: B007
            if bad and not self.spelling.skip_bad_lines:
                break
            writer.writerow(cells)
        self.sifted = Text(source, sifted.getvalue().encode())
        if not bad:
            return
        number, cells = bad[0]
        # A log, which has no header, is often stopped in the middle of a line.
        cut_short = not self.heading.header and len(bad) == 1 and number > last and len(cells) < width
        if not (cut_short or self.spelling.skip_bad_lines):
            raise InputError(
                f"{source}, line {number} has {counted(len(cells), 'cell')} where {width} belong "
                f"({listed([self.separator.join(cells)])}). Correct it, check --separator, or leave such "
                "lines out with --skip-bad-lines."
            )
        numbers = listed([line.number for line in bad])
        log.warning(
            "%s: left out %s without %d cells: %s.", source, counted(len(bad), "line"), width, numbers
        )

    def _rows(self, bad: list[Line]) -> Iterator[Line]:
        """The lines of data. Those of the wrong length go to `bad`."""
        width, names = self.heading.width, self.heading.header.cells if self.heading.header else [None]
        for line in self.text.lines(self.separator, width if self.keep_empty else None):
            number, cells = line
            if number < self.start:
                continue
            if len(cells) > width and not "".join(cells[width:]).strip():
                del cells[width:]
            if len(cells) != width:
                if not cells[0].startswith(("#", "```")):
                    bad.append(line)
            elif cells[0].strip() != names[0] or list(map(tidy, cells)) != names:
                yield line


def _short(series: Any) -> np.ndarray:
    return np.ascontiguousarray(series.to_numpy(), SHORT)
