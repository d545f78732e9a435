"""CSV, TSV and Serial Monitor logs."""

from __future__ import annotations

import csv
import io
import itertools
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from treegen.data.formats.heading import MOST_TITLES, Heading, Line, find_heading
from treegen.data.limits import MAX_CELLS, MAX_ROWS, check_size
from treegen.data.numbers import NO_NUMBER, decimal_mark, is_ambiguous, is_number
from treegen.data.sheet import Cells, Sheet, Spelling, counted, distinct_names, find_name, listed, tidy
from treegen.errors import InputError
from treegen.progress import log

HEAD_LINES, HEAD_CELLS = 4 * MOST_TITLES, 50_000
MONITOR_STAMP = re.compile(rb"^\d\d:\d\d:\d\d\.\d{3} -?> ", re.MULTILINE)  # Arduino IDE, PlatformIO
SEP_LINE = re.compile(rb'"?sep=([ \t,;|:~^/])"?[,;\t ]*\n', re.IGNORECASE)
GAPS = sorted({spell(word) for word in NO_NUMBER for spell in (str.lower, str.upper, str.title)} | {"NaN"})


def delimited_sheet(
    source: str, data: bytes, spelling: Spelling, labels: Sequence[str | int], known: Sequence[str]
) -> Sheet:
    separator = spelling.separator
    if match := SEP_LINE.match(data):
        separator, data = separator or match[1].decode(), data[match.end() - 1 :]
    if MONITOR_STAMP.search(data, 0, 4096):
        data = MONITOR_STAMP.sub(b"", data)
    separator = separator or _find_separator(data, known)
    if separator == " ":
        data = re.sub(rb"(?m)^ +| +$", b"", data.replace(b"\t", b" "))
    if len(data) > min(MAX_ROWS, MAX_CELLS):
        check_size(source, data.count(b"\n") - MOST_TITLES, 1)
    text = _Text(source, data, separator)
    heading = find_heading(source, text.head(), spelling.header_line, known)
    if heading.skipped:
        numbers = [line.number for line in heading.skipped]
        start = listed([separator.join(heading.skipped[0].cells)])
        log.info("%s: passed over line%s %s (%s).", source, "s" * (len(numbers) > 1), listed(numbers), start)
    if len(data) > MAX_CELLS:
        check_size(source, data.count(b"\n") - MOST_TITLES, heading.width)

    given = list(heading.header.cells) if heading.header else [""] * heading.width
    given[0] = (
        re.sub(r"^# +(?=\S)", "", given[0])
        if given[0].lower()[:5] != "# of " and not known.count(given[0])
        else given[0]
    )
    names = distinct_names(given)
    body = _Body(text, heading, spelling, {find_name(names, label) for label in labels})
    cells = body.read()
    while len(names) > 1 and not given[len(names) - 1] and _is_blank(cells[-1]):
        del names[-1], cells[-1]
    return Sheet(
        *(source, names, cells, len(cells[0]), body.line_of),
        named=heading.header is not None,
        decimal=body.decimal,
        decimal_given=spelling.decimal is not None,
        point_is_usual=separator != ";",
        missing=("", "?", *spelling.missing_as),
    )


def _find_separator(data: bytes, known: Sequence[str]) -> str:
    lines = [
        line
        for line in data[:1_000_000].decode(errors="ignore").split("\n", HEAD_LINES)[:HEAD_LINES]
        if line.strip()
    ]
    lines = [line[:2000] for line in lines[-20:]]
    common = [mark for mark in ",;\t|" if 2 * sum(mark in line for line in lines) >= len(lines)]
    if len(common) > 1:
        import clevercsv

        dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=common, method="consistency")
        return (dialect and dialect.delimiter) or common[-1]
    if common:
        return common[0]
    return "," if lines and lines[0].strip() in known else " "


def _is_blank(cells: Cells) -> bool:
    return cells.numbers is None and not any(value.strip() for value in cells.values)


class _Text:
    """The lines of a file, split by the csv module: slower than pandas, but it knows their numbers."""

    def __init__(self, source: str, data: bytes, separator: str) -> None:
        self.source, self.data, self.separator = source, data, separator

    def lines(self) -> Iterator[Line]:
        """Those that hold anything."""
        stream = io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")
        reader, number = csv.reader(stream, delimiter=self.separator, skipinitialspace=True), 1
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield Line(number, cells)
                number = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{self.source}, line {number}: {error}. Look for a quote that is never closed."
            ) from None

    def head(self) -> list[Line]:
        first = self.data[: self.data.find(b"\n") % (len(self.data) + 1)]
        check_size(self.source, 1, first.count(self.separator.encode()) * (self.separator != " "))
        head: list[Line] = []
        for number, cells in itertools.islice(self.lines(), HEAD_LINES):
            check_size(self.source, 1, len(cells))
            head.append(Line(number, list(map(tidy, cells))))
            if len(head) > 2 * MOST_TITLES and len(head) * len(cells) > HEAD_CELLS:
                break
        if not head:
            raise InputError(f"{self.source} is empty. Give a table with a row for each example.")
        return head

    def offset(self, number: int) -> int:
        stream = io.BytesIO(self.data)
        return sum(map(len, itertools.islice(stream, number - 1)))


class _Body:
    """The rows of data. pandas reads them as they stand or, if any is irregular, after a pass that sifts them."""

    def __init__(self, text: _Text, heading: Heading, spelling: Spelling, labels: set[int | None]) -> None:
        self.text, self.heading, self.spelling = text, heading, spelling
        self.start = heading.body[0].number if heading.body else None
        self.data, self.offset = text.data, text.offset(self.start) if self.start else len(text.data)
        sample = list(zip(*(line.cells for line in heading.body if len(line.cells) == heading.width)))
        self.decimal = spelling.decimal or decimal_mark({cell for column in sample for cell in column})
        doubtful = self.decimal is None and text.separator == ";"
        self.as_text = {
            at
            for at in range(heading.width)
            if not sample or self._is_text(sample[at], at in labels, doubtful)
        }

    def _is_text(self, sample: Sequence[str], is_label: bool, doubtful: bool) -> bool:
        cells = set(sample) - {*GAPS, *self.spelling.missing_as}
        if not cells or not all(map(is_number, cells)) or (doubtful and any(map(is_ambiguous, cells))):
            return True
        return is_label and 2 * len(cells) <= len(sample)

    def read(self) -> list[Cells]:
        cells = self._columns()
        if cells is None or self._looks_irregular(cells):
            self._sift()
            if (cells := self._columns()) is None:
                raise InputError(
                    f"{self.text.source} cannot be split into cells. Check its quotes and --separator."
                )
        if self.decimal is None and self.text.separator != ",":
            texts = (tidy(text) for column in cells for text in column.values[:1000])
            if decimal_mark(texts) == ",":  # first seen below the head, so 1.234 was misread
                self.decimal = ","
                return self.read()
        return cells

    def _columns(self) -> list[Cells] | None:
        if (frame := self._parse()) is None:
            return None
        # A column that pandas could not read as numbers is read again, as it was written.
        if odd := {at for at in frame if frame[at].dtype.kind not in "iuf"} - self.as_text:
            self.as_text |= odd
            frame = self._parse()
        return [self._cells(frame[at], at) for at in frame]

    def _cells(self, series: Any, at: int) -> Cells:
        if series.dtype.kind in "iuf":
            return Cells(series.to_numpy("f8"), respell=lambda: Cells.of(self._parse(at)[at].to_numpy()))
        return Cells.of(series.to_numpy())

    def _parse(self, only: int | None = None) -> Any:
        """Every column, or one as text. None if a row is too long, or a quote is left open."""
        import pandas as pd

        stream, columns = io.BytesIO(self.data), range(self.heading.width)
        stream.seek(self.offset)
        as_text = self.as_text if only is None else {only}
        gaps = GAPS + [marker for marker in self.spelling.missing_as if not is_number(marker)]
        # Since 3.1 pandas rounds as Python's float() does, and before that only on request.
        is_old = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)
                warnings.simplefilter("error", pd.errors.ParserWarning)
                return pd.read_csv(
                    stream,
                    sep=self.text.separator,
                    names=columns,
                    index_col=False,
                    usecols=None if only is None else [only],
                    dtype=dict.fromkeys(as_text, object),
                    keep_default_na=False,
                    na_values={at: [] if at in as_text else gaps for at in columns},
                    skipinitialspace=True,
                    decimal=self.decimal or ".",
                    **({"float_precision": "round_trip"} if is_old else {}),
                )
        except (pd.errors.ParserError, pd.errors.ParserWarning):
            return None

    def _looks_irregular(self, cells: list[Cells]) -> bool:
        """pandas fills a short row with empty cells, and takes a repeated header for data."""
        last, header = cells[-1], self.heading.header
        if last.numbers is not None:
            return bool(np.isnan(last.numbers).any())
        words = {word.strip() for word in last.values}
        return "" in words or (last.spelled()[1] < 0).any() or bool(header and header.cells[-1] in words)

    def _sift(self) -> None:
        sifted = io.StringIO()
        writer = csv.writer(sifted, delimiter=self.text.separator, lineterminator="\n")
        writer.writerows(line.cells for line in self._rows(report=True))
        self.data, self.offset = sifted.getvalue().encode(), 0

    def _rows(self, report: bool = False) -> Iterator[Line]:
        source, width, header = self.text.source, self.heading.width, self.heading.header
        bad: list[Line] = []
        last = 0
        for line in self.text.lines():
            number, cells = line
            if self.start is None or number < self.start:
                continue
            last = number
            if len(cells) > width and not "".join(cells[width:]).strip():
                del cells[width:]
            if len(cells) != width:
                if not cells[0].startswith(("#", "```")):
                    bad.append(line)
                    if len(bad) > 1 and not self.spelling.skip_bad_lines:
                        break
            elif not (
                header and cells[0].strip() == header.cells[0] and list(map(tidy, cells)) == header.cells
            ):
                yield line
        if not (bad and report):
            return
        number, cells = bad[0]
        cut_short = not header and number == last and len(cells) < width  # a log that was stopped mid-line
        if not (cut_short or self.spelling.skip_bad_lines):
            raise InputError(
                f"{source}, line {number} has {counted(len(cells), 'cell')} where {width} belong "
                f"({listed([self.text.separator.join(cells)])}). Correct it, check --separator, or leave such "
                "lines out with --skip-bad-lines."
            )
        numbers = listed([line.number for line in bad])
        log.warning(
            "%s: left out %s without %d cells: %s.", source, counted(len(bad), "line"), width, numbers
        )

    def line_of(self, row: int) -> int:
        return next(itertools.islice(self._rows(), row, None)).number
