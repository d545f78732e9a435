"""Weka's ARFF, dense or sparse."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from treegen.data.read.sheet import Cells, Sheet, Spelling, distinct_names
from treegen.data.size_limits import check_size
from treegen.errors import InputError
from treegen.words import listed

# Weka writes two things that liac-arff refuses: a comment after a declaration, and date attributes.
_ATTRIBUTE = r"""(?im)^([ \t]*@attribute[ \t]+(?:'[^'\n]*'|"[^"\n]*"|\S+))"""
COMMENT = re.compile(_ATTRIBUTE + r"([ \t]+(?:\w+|\{.*?\}))[ \t]*%[^}\n]*$")
DATE = re.compile(_ATTRIBUTE + r"[ \t]+date\b.*")
INTEGER = re.compile(_ATTRIBUTE + r"[ \t]+integer\b")  # which it would cut to whole numbers


def arff_sheet(source: str, text: str, spelling: Spelling) -> Sheet:
    import arff

    start = re.search(r"(?im)^[ \t]*@data\b", text)
    if not start:
        raise InputError(f"{source} has no @data line, so it is cut short or is not ARFF.")
    head, body = text[: start.start()], text[start.start() :]
    check_size(source, body.count("\n") - 1, head.lower().count("@attribute"))
    head = INTEGER.sub(r"\1 numeric", DATE.sub(r"\1 string", COMMENT.sub(r"\1\2", head)))
    lines = (head.replace("\t", " ") + body).split("\n")
    try:
        content = arff.load(lines)
    except Exception as error:  # liac-arff also lets through the errors of a bad escape or index
        number = getattr(error, "line", 0)
        where = f", line {number} ({listed([lines[number - 1]])})" if 0 < number <= len(lines) else ""
        fault = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(error).__name__).lower()
        raise InputError(
            f"{source}{where} is not valid ARFF: {fault}. Correct it, or save it as CSV."
        ) from None
    attributes, rows = content["attributes"], content["data"]
    first = head.count("\n") + 1
    numbers = [at for at, line in enumerate(lines[first:], first + 1) if line.strip()[:1] not in ("", "%")]
    return Sheet(
        source,
        distinct_names([name for name, _ in attributes]),
        [_cells(kind, [row[at] for row in rows]) for at, (_, kind) in enumerate(attributes)],
        len(rows),
        numbers.__getitem__,
        missing=spelling.missing_as,
    )


def _cells(kind: str | list[str], items: list[Any]) -> Cells:
    if isinstance(kind, list):
        return Cells.of(items, kind="nominal", levels=[level for level in kind if level is not None])
    if kind == "STRING":
        return Cells.of(items)
    numbers = np.array(items, "f8")
    spelled = (None if item is None else repr(float(item)).removesuffix(".0") for item in items)
    return Cells(numbers, kind="numeric", respell=lambda: Cells.of(list(spelled)))
