"""One reader for each way of storing a table. Each makes a Sheet."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from treegen.data.read.columns.timing import time_by_arrivals
from treegen.data.read.formats.arff import arff_sheet
from treegen.data.read.formats.delimited import delimited_sheet
from treegen.data.read.formats.logs import is_named_log, json_sheet, log_sheet
from treegen.data.read.formats.memory import memory_sheet
from treegen.data.read.formats.rses import rses_sheet
from treegen.data.read.formats.rseslib import rseslib_sheet
from treegen.data.read.formats.text import BLOCK, Text, as_utf8, open_text
from treegen.data.read.formats.workbook import workbook_sheet
from treegen.data.read.options import ReadOptions
from treegen.data.read.sheet import Sheet
from treegen.errors import InputError

ZIP_START = b"PK\x03\x04"
OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as .xlsx or CSV",
    b"\x1f\x8b": "compressed. Unpack it first",
    b"PAR1\x15": "a Parquet file. Save it as CSV",
}
# What a serial terminal puts before each line: `10:00:01.250 -> `, `[2024-05-01 10:00:01] ` and the like.
MONITOR_STAMP = re.compile(
    rb"(?m)^(\[)?(?:[-\d/.]{8,10}[ T])?(\d\d?):(\d\d):(\d\d(?:\.\d+)?)"
    rb"(?(1)\] *(?![,;\t])|(?: -?> |:? (?=-?[\d.]+,[-\d.]+,)))"
)
# A row as Python prints a tuple, a list or the bytes from a port, or between a sketch's markers.
WRAPPED_ROW = re.compile(rb"""(?m)^(?:[(\[<]|b')(-?\d[^(),\n]*,[^()\[\]<>'\n]*?)(?:\\[rn])*[)\]>']$""")
JSON_START = re.compile(rb'\s*(\{\s*["}]|\[\s*([\[{"\]]|[-\d.,\s]+\]\s*\Z))')


def open_sheet(source: Any, options: ReadOptions, known: Sequence[str] = ()) -> Sheet:
    """Open one file, stream or table in memory. `known` are the names of a model's inputs and target."""
    if not (isinstance(source, str | os.PathLike) or hasattr(type(source), "read")):
        return memory_sheet(source, options)
    text = open_text(source)
    if text.data.startswith(ZIP_START):
        return workbook_sheet(text, options, known)
    for start, what in OTHER_FILES.items():
        if text.data.startswith(start):
            raise InputError(f"{text.source} is {what}.")
    return _text_sheet(as_utf8(text, options.encoding), options, known)


def _text_sheet(text: Text, options: ReadOptions, known: Sequence[str]) -> Sheet:
    """Each format is known by its first line that is no comment."""
    if options.header_file:
        return rseslib_sheet(text, as_utf8(open_text(options.header_file), options.encoding), options)
    head = text.data[: 4 * BLOCK]
    first = re.search(rb"(?m)^[ \t]*([^\s%$].*)", head)
    opening = first[1].strip() if first else b""
    if opening == b"\\beginheader":
        return rseslib_sheet(text, None, options)
    if opening.lower().startswith(b"@relation"):
        return arff_sheet(text, options)
    if opening.upper().startswith((b"TABLE", b"#")) and all(
        re.search(rb"(?im)^[ \t]*%b[ \t]" % word, head) for word in (b"TABLE", b"ATTRIBUTES")
    ):
        return rses_sheet(text.source, text.data.decode(), options)
    if JSON_START.match(head):
        return json_sheet(text, options)
    stamped = text.data if MONITOR_STAMP.search(head, 0, 4096) else None
    if stamped:
        text = Text(text.source, MONITOR_STAMP.sub(b"", text.data))
    if WRAPPED_ROW.search(text.data, 0, 4096):
        text = Text(text.source, WRAPPED_ROW.sub(rb"\1", text.data))
    if not (options.separator or options.header_line) and is_named_log(text):
        sheet = log_sheet(text, options)
    else:
        sheet = delimited_sheet(text, options, known)
    if stamped and sheet.lines is not None and not sheet.rate:
        lines = stamped.split(b"\n")
        stamps = filter(None, (MONITOR_STAMP.match(lines[number - 1]) for number in sheet.lines))
        seconds = [3600 * int(stamp[2]) + 60 * int(stamp[3]) + float(stamp[4]) for stamp in stamps]
        if len(seconds) == sheet.rows:
            time_by_arrivals(sheet, np.array(seconds))
    return sheet
