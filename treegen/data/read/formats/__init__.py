"""One reader for each way of storing a table. Each makes a Sheet."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any

from treegen.data.read.formats.arff import arff_sheet
from treegen.data.read.formats.delimited import delimited_sheet
from treegen.data.read.formats.memory import memory_sheet
from treegen.data.read.formats.rses import rses_sheet
from treegen.data.read.formats.rseslib import rseslib_sheet
from treegen.data.read.formats.text import Text, as_utf8, open_text
from treegen.data.read.formats.workbook import workbook_sheet
from treegen.data.read.sheet import Sheet, Spelling
from treegen.errors import InputError

ZIP_START = b"PK\x03\x04"
OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as .xlsx or CSV",
    b"\x1f\x8b": "compressed. Unpack it first",
    b"PAR1\x15": "a Parquet file. Save it as CSV",
    b'{\n"format"': "a model file. Check the order of the arguments",
}


def open_sheet(
    source: Any, spelling: Spelling, labels: Sequence[str | int] = (), known: Sequence[str] = ()
) -> Sheet:
    """`labels` are the columns likely to be wanted as written; `known` are a model's inputs and target."""
    if not (isinstance(source, str | os.PathLike) or hasattr(type(source), "read")):
        return memory_sheet(source, spelling)
    text = open_text(source)
    if text.head.startswith(ZIP_START):
        return workbook_sheet(text, spelling, labels, known)
    for start, what in OTHER_FILES.items():
        if text.head.startswith(start):
            raise InputError(f"{text.source} is {what}.")
    return _text_sheet(as_utf8(text, spelling.encoding), spelling, labels, known)


def _text_sheet(text: Text, spelling: Spelling, labels: Sequence[str | int], known: Sequence[str]) -> Sheet:
    """Each format is known by its first line that is no comment."""
    if spelling.header_file:
        return rseslib_sheet(text, as_utf8(open_text(spelling.header_file), spelling.encoding), spelling)
    first = re.search(rb"(?m)^[ \t]*([^\s%$].*)", text.head)
    opening = first[1].strip() if first else b""
    if opening == b"\\beginheader":
        return rseslib_sheet(text, None, spelling)
    if opening.lower().startswith(b"@relation"):
        return arff_sheet(text.source, text.read().decode(), spelling)
    if opening.startswith((b"TABLE", b"#")) and all(
        re.search(rb"(?m)^[ \t]*%b[ \t]" % word, text.head) for word in (b"TABLE", b"ATTRIBUTES")
    ):
        return rses_sheet(text.source, text.read().decode(), spelling)
    return delimited_sheet(text, spelling, labels, known)
