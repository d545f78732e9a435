"""The .tab files of RSES 2.x."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from treegen.data.read.formats.text import Line
from treegen.data.read.options import ReadOptions
from treegen.data.read.sheet import Cells, Sheet, distinct_names
from treegen.data.size_limits import check_size
from treegen.errors import InputError
from treegen.words import counted, listed

TOKEN = re.compile(r""""([^"]*)"|'([^']*)'|([^\s,]+)""")
MISSING = ("?", "missing", "null")


def rses_sheet(source: str, text: str, options: ReadOptions) -> Sheet:
    lines = _lines(source, text)
    _take(source, lines, "TABLE and a name")
    width = _count(source, lines, "ATTRIBUTES")
    check_size(source, 1, width)
    kinds: dict[str, str] = {}
    for _ in range(width):
        number, (name, *words) = _take(source, lines, "an attribute")
        kind = " ".join(words).lower()
        if name in kinds or not re.fullmatch(r"symbolic|numeric [0-9]+", kind):
            raise InputError(
                f"{source}, line {number}: expected a new name, then `symbolic`, or `numeric` and its "
                f"decimal places, but found {listed([name, *words])}."
            )
        kinds[name] = "nominal" if kind == "symbolic" or len(kinds) == width - 1 else "numeric"
    count = _count(source, lines, "OBJECTS")
    check_size(source, max(count, text.count("\n") - width - 3), width)
    rows = list(lines)
    for number, cells in rows:
        if len(cells) != width:
            raise InputError(
                f"{source}, line {number} has {counted(len(cells), 'value')} where {width} belong."
            )
    if len(rows) != count or not width:
        raise InputError(
            f"{source} declares {counted(width, 'attribute')} and {counted(count, 'object')}, and holds "
            f"{counted(len(rows), 'object')}. Restore the file, or correct its counts."
        )
    columns = [
        Cells.of([None if cells[at].lower() in MISSING else cells[at] for _, cells in rows], kind=kind)
        for at, kind in enumerate(kinds.values())
    ]
    numbers = np.array([row.number for row in rows])
    return Sheet(source, distinct_names(list(kinds)), columns, count, numbers, missing=options.missing_as)


def _lines(source: str, text: str) -> Iterator[Line]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip()[:1] in "#$%":
            continue
        tokens = TOKEN.findall(line)
        if any(bare[:1] in ('"', "'") for _, _, bare in tokens):
            raise InputError(f"{source}, line {number} has a quote that is never closed.")
        if tokens:
            yield Line(number, ["".join(token) for token in tokens])


def _take(source: str, lines: Iterator[Line], what: str) -> Line:
    if (line := next(lines, None)) is None:
        raise InputError(f"{source} ends where {what} should come. Restore the file.")
    return line


def _count(source: str, lines: Iterator[Line], keyword: str) -> int:
    number, words = _take(source, lines, keyword)
    if not re.fullmatch(rf"{keyword} [0-9]{{1,18}}", " ".join(words), re.IGNORECASE):
        raise InputError(
            f"{source}, line {number}: expected {keyword} and a count, but found {listed(words)}."
        )
    return int(words[1])
