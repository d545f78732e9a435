"""Data with an Rseslib header, which is in a file of its own or between \\beginheader and \\endheader."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from treegen.data.read.formats.text import Line, Text
from treegen.data.read.options import ReadOptions
from treegen.data.read.sheet import Cells, Sheet, distinct_names, tidy
from treegen.data.size_limits import MAX_COLUMNS, check_size
from treegen.errors import InputError
from treegen.words import counted, listed

ROLES = ("conditional", "decision", "text", "skip")
KINDS = ("numeric", "nominal")
DECLARATION = re.compile(r'([^{}"]*)(?:\{([\s,]*(?:"[^"]*"[\s,]*)*)\}[\s,]*)?')


@dataclass(frozen=True)
class Attribute:
    name: str
    role: str
    kind: str | None
    levels: list[str]


def rseslib_sheet(text: Text, header: Text | None, options: ReadOptions) -> Sheet:
    """A `header` file stands in for any header above the data."""
    source = text.source
    check_size(source, text.line_count - MAX_COLUMNS, 1)
    lines = _lines(text)
    declared = []
    if any(line == "\\beginheader" for _, line in lines[:1]):
        end = next((at for at, (_, line) in enumerate(lines) if line == "\\endheader"), None)
        if end is None:
            raise InputError(f"{source} has no \\endheader line. Add one after the last column.")
        declared = lines[1:end]
        lines = lines[end + 1 :]
    attributes, markers = _header(header.source, _lines(header)) if header else _header(source, declared)
    check_size(source, len(lines), len(attributes))
    rows = _rows(source, lines, len(attributes))
    used = [(at, a) for at, a in enumerate(attributes) if a.role in ("conditional", "decision")]
    names = distinct_names([a.name for _, a in used])
    return Sheet(
        source,
        names,
        [Cells.of([cells[at] for _, cells in rows], kind=a.kind, levels=a.levels) for at, a in used],
        len(rows),
        np.array([row.number for row in rows]),
        target=next((name for name, (_, a) in zip(names, used) if a.role == "decision"), None),
        missing=("", *markers, *options.missing_as),
    )


def _lines(text: Text) -> list[tuple[int, str]]:
    stripped = enumerate(map(str.strip, text.data.decode().split("\n")), 1)
    return [(number, line) for number, line in stripped if line and not line.startswith("#")]


def _header(source: str, lines: list[tuple[int, str]]) -> tuple[list[Attribute], list[str]]:
    check_size(source, 1, len(lines) - 1)
    attributes: list[Attribute] = []
    markers: list[str] = []
    for number, line in lines:
        words = line.replace(",", " ").split()
        if words[:1] == ["missing_value"]:
            markers += [tidy(word.strip('"')) for word in words[1:]]
        elif words:
            attributes.append(_attribute(f"{source}, line {number}", line))
    roles = [attribute.role for attribute in attributes]
    if roles.count("decision") > 1 or not {"conditional", "decision"} & set(roles):
        raise InputError(
            f"{source}: the header must declare its columns, with at most one `decision` among them."
        )
    return attributes, markers


def _attribute(where: str, line: str) -> Attribute:
    match = DECLARATION.fullmatch(line)
    if not match or not (words := match[1].replace(",", " ").split()):
        raise InputError(
            f'{where}: expected a name, keywords and perhaps {{"a" "b"}}, but found {listed([line])}.'
        )
    keywords = set()
    for word in words[1:]:
        meant = [keyword for keyword in ROLES + KINDS if keyword.startswith(word.lower())]
        if len(meant) != 1:
            raise InputError(
                f"{where}: {listed([word])} must start exactly one of {', '.join(ROLES + KINDS)}."
            )
        keywords.add(meant[0])
    roles = [k for k in ROLES if k in keywords] or ["conditional"]
    kinds = [k for k in KINDS if k in keywords]
    if len(roles) > 1 or len(kinds) > 1 or not (kinds or roles[0] in ("text", "skip")):
        raise InputError(
            f"{where}: give {listed(words[:1])} one role at most, and either numeric or nominal."
        )
    levels = [tidy(level) for level in re.findall(r'"([^"]*)"', match[2] or "")]
    return Attribute(words[0], roles[0], kinds[0] if kinds else None, levels)


def _rows(source: str, lines: list[tuple[int, str]], width: int) -> list[Line]:
    commas = all(line.count(",") == width - 1 for _, line in lines[:2])
    dotted = commas and all(line.endswith(".") for _, line in lines[:2])
    rows = []
    for number, line in lines:
        if dotted and not line.endswith("."):
            raise InputError(f"{source}, line {number} does not end in a full stop, as the first rows do.")
        cells = line[: len(line) - dotted].split("," if commas else None)
        if len(cells) != width:
            raise InputError(
                f"{source}, line {number} has {counted(len(cells), 'value')} between "
                f"{'commas' if commas else 'spaces'}, and the header declares {counted(width, 'column')}."
            )
        rows.append(Line(number, cells))
    return rows
