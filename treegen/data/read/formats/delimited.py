"""CSV, TSV and Serial Monitor logs."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from treegen.data.read.formats.body import Body
from treegen.data.read.formats.heading import MOST_TITLES, find_heading
from treegen.data.read.formats.text import Line, Text
from treegen.data.read.numbers import is_number
from treegen.data.read.sheet import Cells, Sheet, Spelling, distinct_names, find_name, tidy
from treegen.data.size_limits import check_size
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import listed

HEAD_LINES, HEAD_CELLS = 4 * MOST_TITLES, 50_000
MONITOR_STAMP = re.compile(rb"^\d\d:\d\d:\d\d\.\d{3} -?> ", re.MULTILINE)  # Arduino IDE, PlatformIO
SEP_LINE = re.compile(rb'"?sep=([ \t,;|:~^/])"?[,;\t \r]*\n', re.IGNORECASE)


def delimited_sheet(
    text: Text, spelling: Spelling, labels: Sequence[str | int], known: Sequence[str]
) -> Sheet:
    source, separator, line_count = text.source, spelling.separator, text.survey.lines
    check_size(source, line_count - MOST_TITLES, 1)
    if match := SEP_LINE.match(text.head):
        separator, text = separator or match[1].decode(), Text(source, text.read()[match.end() - 1 :])
    if MONITOR_STAMP.search(text.head, 0, 4096):
        text = Text(source, MONITOR_STAMP.sub(b"", text.read()))
    separator = separator or _find_separator(text, known)
    if separator == " ":
        text = Text(source, b"\n".join(map(bytes.strip, text.read().replace(b"\t", b" ").split(b"\n"))))
    heading = find_heading(source, _head(text, separator), spelling.header_line, known)
    check_size(source, line_count - MOST_TITLES, heading.width)
    if heading.skipped:
        numbers = [line.number for line in heading.skipped]
        start = listed([separator.join(heading.skipped[0].cells)])
        tell = log.warning if any(is_number(c) for line in heading.skipped for c in line.cells) else log.info
        tell("%s: passed over line%s %s (%s).", source, "s" * (len(numbers) > 1), listed(numbers), start)
    if not (heading.header or known):
        log.info("%s has no header, so its columns are called column1, column2 and so on.", source)

    given = list(heading.header.cells) if heading.header else [""] * heading.width
    if given[0] not in known:
        given[0] = re.sub(r"^# (?!of )", "", given[0])  # as numpy.savetxt writes a header
    names = distinct_names(given)
    if not heading.body:
        return Sheet(source, names, [Cells(np.empty(0)) for _ in names], 0)
    # Among rows to predict that have no target, each must get its answer, or the rest are out of line.
    keep_empty = bool(known and heading.header) and find_name(names, known[-1]) is None
    body = Body(text, separator, heading, spelling, {find_name(names, label) for label in labels}, keep_empty)
    cells = body.read()
    while len(names) > 1 and not given[len(names) - 1] and _is_blank(cells[-1]):
        del names[-1], cells[-1]
    check_size(source, len(cells[0]), len(cells))
    return Sheet(
        *(source, names, cells, len(cells[0]), body.line_of),
        repeated=[name for name, count in Counter(given).items() if name and count > 1],
        named=heading.header is not None,
        decimal=body.decimal,
        decimal_given=spelling.decimal is not None,
        point_is_usual=separator != ";",
        missing=("", "?", *spelling.missing_as),
        breaks=lambda: body.breaks(len(cells[0])),
    )


def _find_separator(text: Text, known: Sequence[str]) -> str:
    start = text.head.decode(errors="ignore").split("\n", HEAD_LINES)[:HEAD_LINES]
    lines = [line[:2000].strip("\r") for line in start if line.strip() and not line.startswith("```")]
    if lines and lines[0].strip() in known:
        return "|"  # one column, whose cells may hold spaces and decimal commas
    lines = lines[-20:]
    common = [mark for mark in ",;\t|" if 2 * sum(mark in line for line in lines) >= len(lines)]
    if len(common) > 1 and lines:
        import clevercsv

        dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=common, method="consistency")
        return (dialect and dialect.delimiter) or common[-1]
    return common[0] if common else " "


def _head(text: Text, separator: str) -> list[Line]:
    if separator != " ":  # before a line of millions of cells is split
        check_size(text.source, 1, text.head.count(separator.encode(), 0, text.offset(2)))
    head: list[Line] = []
    for number, cells in itertools.islice(text.lines(separator), HEAD_LINES):
        check_size(text.source, 1, len(cells))
        if any(cells := list(map(tidy, cells))):
            head.append(Line(number, cells))
        if len(head) > 2 * MOST_TITLES and len(head) * len(cells) > HEAD_CELLS:
            break
    if not head:
        raise InputError(f"{text.source} is empty. Give a table with a row for each example.")
    return head


def _is_blank(cells: Cells) -> bool:
    return cells.numbers is None and not any(value.strip() for value in cells.values)
