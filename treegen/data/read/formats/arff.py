"""Weka's ARFF, dense or sparse."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from treegen.data.read.columns.numbers import number_cells
from treegen.data.read.formats.text import Text
from treegen.data.read.options import ReadOptions
from treegen.data.read.sheet import Cells, Sheet, distinct_names
from treegen.data.size_limits import check_size
from treegen.errors import InputError
from treegen.words import listed

TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[{}]|%.*|[^\s,{}%]+""")
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
NUMERIC = ("numeric", "real", "integer")


class Attribute(NamedTuple):
    name: str
    kind: str
    levels: list[str]


def arff_sheet(text: Text, options: ReadOptions) -> Sheet:
    start = re.search(rb"(?im)^[ \t]*@data\b", text.data)
    if not start:
        raise InputError(f"{text.source} has no @data line, so it is cut short or is not ARFF.")
    header_lines = text.data.count(b"\n", 0, start.start()) + 1
    check_size(text.source, text.line_count - header_lines, text.data[: start.start()].count(b"@") - 1)
    attributes: list[Attribute] = []
    rows: dict[int, list[str]] = {}  # by line
    for number, line in enumerate(text.data.decode().split("\n"), 1):
        tokens = [token for token in TOKEN.findall(line) if token[0] != "%"]
        try:
            if tokens and number > header_lines:
                rows[number] = _row(tokens, attributes)
            elif tokens and tokens[0].lower() not in ("@relation", "@data"):
                attributes.append(_attribute(tokens))
        except ValueError as error:
            raise InputError(
                f"{text.source}, line {number} ({listed([line])}) is not valid ARFF: {error}. "
                "Correct it, or save it as CSV."
            ) from None
    cells = [_cells(column, [row[at] for row in rows.values()]) for at, column in enumerate(attributes)]
    names = distinct_names([column.name for column in attributes])
    return Sheet(text.source, names, cells, len(rows), np.array(list(rows)), missing=options.missing_as)


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    if len(token) < 2 or token[-1] != token[0]:
        raise ValueError("a quote is never closed")
    return re.sub(r"\\(.)", lambda found: ESCAPES.get(found[1], found[1]), token[1:-1])


def _attribute(tokens: list[str]) -> Attribute:
    if len(tokens) > 2 and tokens[0].lower() == "@attribute":
        if tokens[2] == "{" and tokens[-1] == "}":
            return Attribute(_unquoted(tokens[1]), "nominal", list(map(_unquoted, tokens[3:-1])))
        if tokens[2].lower() in (*NUMERIC, "string", "date"):
            return Attribute(_unquoted(tokens[1]), tokens[2].lower(), [])
    raise ValueError("expected @attribute, a name, and numeric, string, date or {levels}")


def _row(tokens: list[str], attributes: list[Attribute]) -> list[str]:
    """Return a token for each attribute. A sparse row leaves out zeros and first levels."""
    if tokens[0] == "{" and tokens[-1] == "}" and len(tokens) % 2 == 0:
        given = dict(zip(tokens[1:-1:2], tokens[2:-1:2]))
        zeros = (repr(column.levels[0]) if column.levels else "0" for column in attributes)
        tokens = [given.pop(str(at), zero) for at, zero in enumerate(zeros)] + list(given)
    if len(tokens) != len(attributes):
        raise ValueError(f"it has {len(tokens)} values where {len(attributes)} belong")
    for token, column in zip(tokens, attributes):
        value = _unquoted(token)
        if column.kind == "nominal" and token != "?" and value not in column.levels:
            raise ValueError(f"bad nominal value {listed([value])}")
    return tokens


def _cells(column: Attribute, tokens: list[str]) -> Cells:
    if column.kind in NUMERIC:
        cells = number_cells(list(map(_unquoted, tokens)))
        cells.kind = "numeric"
        return cells
    values = [None if token == "?" else _unquoted(token) for token in tokens]
    return Cells.of(values, kind="nominal" if column.kind == "nominal" else None, levels=column.levels)
