"""CSV, TSV, and logs of bare numbers."""

from __future__ import annotations

import functools
import itertools
import re
from collections import Counter
from collections.abc import Sequence

from treegen.data.read.columns.numbers import decimal_mark, is_number
from treegen.data.read.columns.timing import stated_rate
from treegen.data.read.damage import without_damage
from treegen.data.read.formats.body import Body
from treegen.data.read.formats.heading import MOST_TITLES, find_heading
from treegen.data.read.formats.text import BLOCK, Line, NoData, Text
from treegen.data.read.options import ReadOptions
from treegen.data.read.sheet import Cells, Sheet, distinct_names, find_name, tidy
from treegen.data.size_limits import check_size
from treegen.progress import log
from treegen.words import listed

HEAD_LINES = 2 * MOST_TITLES
SEP_LINE = re.compile(rb'"?sep=([ \t,;|:~^/])"?[,;\t ]*\n', re.IGNORECASE)
IS_TIDY = re.compile("[!-~]*").fullmatch
QUOTED_LINE = re.compile(rb'(?m)^"((?:[^"\n]|"")*)"$')  # as a spreadsheet saves a CSV that it did not split


def delimited_sheet(text: Text, options: ReadOptions, known: Sequence[str]) -> Sheet:
    source = text.source
    check_size(source, text.line_count - MOST_TITLES, 1)
    text, separator = _separated(text, options.separator, known)
    heading = find_heading(source, _head(text, separator), options.header_line, known)
    check_size(source, text.line_count - MOST_TITLES, heading.width)
    if titles := [line for line in heading.skipped if not line.cells[0].startswith("#")]:
        tell = log.warning if any(is_number(cell) for line in titles for cell in line.cells) else log.info
        numbers = listed([line.number for line in titles])
        tell("%s: passed over line %s (%s).", source, numbers, listed([separator.join(titles[0].cells)]))

    given = list(heading.header.cells) if heading.header else [""] * heading.width
    if given[0] not in known:
        given[0] = re.sub(r"^# (?!of )", "", given[0])  # as numpy.savetxt writes a header
    names = distinct_names(given)
    decimal = options.decimal or decimal_mark({cell for line in heading.body[-20:] for cell in line.cells})
    # Without a sign of the mark so far, 1.234 has a point unless commas or semicolons hint otherwise.
    in_doubt = separator != "," and (b"," in text.data or (separator == ";" and b"." in text.data))
    # Among rows to predict that have no target, each must get its answer, or the rest are out of line.
    keep_empty = bool(known and heading.header) and find_name(names, known[-1]) is None
    body = Body(text, separator, heading, decimal or (None if in_doubt else "."), keep_empty)
    cells, lines = body.read()
    while len(names) > 1 and not given[len(names) - 1] and _is_blank(cells[-1]):
        del names[-1], cells[-1]
    check_size(source, len(lines), len(cells))
    sheet = Sheet(
        *(source, names, cells, len(lines), lines),
        repeated=[name for name, count in Counter(given).items() if name and count > 1],
        named=heading.header is not None,
        decimal=decimal or decimal_mark(tidy(text) for column in cells for text in column.values[:1000]),
        decimal_given=options.decimal is not None,
        point_is_usual=separator != ";",
        missing=("", "?", *options.missing_as),
        rate=stated_rate(source, [" ".join(line.cells) for line in (*heading.skipped, *body.misfits)]),
    )
    misfits = [line for line in body.misfits if not line.cells[0].startswith("#")]
    return without_damage(sheet, heading.numeric, misfits, options.skip_bad_lines)


def _separated(text: Text, separator: str | None, known: Sequence[str]) -> tuple[Text, str]:
    """Return the text without wrappings, and what separates its cells."""
    data = text.data
    if match := SEP_LINE.match(data):
        separator = separator or match[1].decode()
        data = data[match.end() - 1 :]
    head = [line for line in data[: 4 * BLOCK].split(b"\n", HEAD_LINES)[:HEAD_LINES] if line.strip()]
    if head and all(map(QUOTED_LINE.fullmatch, head)) and re.search(b"[,;\t]", head[0]):
        data = QUOTED_LINE.sub(lambda found: found[1].replace(b'""', b'"'), data)
        return _separated(Text(text.source, data), separator, known)
    if not separator and head and head[0].strip().decode(errors="ignore") in known:
        separator = "|"  # one column, whose cells may hold spaces and decimal commas
    if not separator:
        separator = _detected(
            re.sub(rb"-?\d+", b"1", b"\n".join(line[:2000].strip(b" ") for line in head[-12:]))
        )
    if separator == "," and 2 * sum(line.endswith(b";") for line in head) > len(head):
        data = re.sub(rb"(?m);$", b"", data)  # as Processing sketches end a line
    if separator == " ":
        data = b"\n".join(b" ".join(line.split()) for line in data.split(b"\n"))
    return (text if data is text.data else Text(text.source, data)), separator


@functools.lru_cache(maxsize=64)
def _detected(sample: bytes) -> str:
    """Return the separator of these lines. With all numbers made alike, the files of a folder share them."""
    import clevercsv

    dialect = clevercsv.Detector().detect(sample.decode(errors="ignore"), list(",;\t|"), method="consistency")
    return (dialect and dialect.delimiter) or " "


def _head(text: Text, separator: str) -> list[Line]:
    check_size(text.source, 1, text.data.count(separator.encode(), 0, text.data.find(b"\n")))
    lines = text.lines(separator)
    tidied = (
        line if IS_TIDY("".join(line.cells)) else Line(line.number, [*map(tidy, line.cells)])
        for line in lines
    )
    head = list(itertools.islice((line for line in tidied if "".join(line.cells).strip("-")), HEAD_LINES))
    if not head:
        raise NoData(f"{text.source} is empty. Give a table with a row for each example.")
    return head


def _is_blank(cells: Cells) -> bool:
    return cells.numbers is None and not any(value.strip() for value in cells.values)
