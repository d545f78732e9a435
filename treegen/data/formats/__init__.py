"""One reader for each way of storing a table. Each makes a Sheet."""

from __future__ import annotations

import codecs
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from treegen.data.formats.arff import arff_sheet
from treegen.data.formats.delimited import delimited_sheet
from treegen.data.formats.memory import memory_sheet
from treegen.data.formats.rses import rses_sheet
from treegen.data.formats.rseslib import rseslib_sheet
from treegen.data.formats.workbook import workbook_sheet
from treegen.data.limits import MAX_FILE_BYTES
from treegen.data.sheet import Sheet, Spelling
from treegen.errors import InputError
from treegen.progress import log

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
ENCODINGS += ["cp1252", "cp1251", "cp932", "cp949", "gb18030"]
OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as .xlsx or CSV",
    b"\x1f\x8b": "compressed. Unpack it first",
    b"PAR1": "a Parquet file. Save it as CSV",
    b'{\n"format"': "a model file. Check the order of the arguments",
}


def open_sheet(
    source: Any, spelling: Spelling, labels: Sequence[str | int] = (), known: Sequence[str] = ()
) -> Sheet:
    """`labels` are the columns likely to be wanted as written; `known` are names to expect in the header."""
    if not (isinstance(source, str | os.PathLike) or hasattr(source, "read")):
        return memory_sheet(source, spelling)
    name, data = _read(source)
    if data.startswith(b"PK\x03\x04"):
        return workbook_sheet(name, data, spelling, labels, known)
    for start, what in OTHER_FILES.items():
        if data.startswith(start):
            raise InputError(f"{name} is {what}.")
    data = _as_utf8(name, data, spelling.encoding)
    if spelling.header_file or data.startswith(b"\\beginheader"):
        header = None
        if spelling.header_file:
            title, content = _read(spelling.header_file)
            header = title, _as_utf8(title, content, spelling.encoding).decode()
        return rseslib_sheet(name, data.decode(), header, spelling)
    first = re.search(rb"^[ \t]*([^\s%$].*)", data, re.MULTILINE)
    if first and first[1].lower().startswith(b"@relation"):
        return arff_sheet(name, data.decode(), spelling)
    if re.search(
        rb"^[ \t]*TABLE\b.*\n(?:[ \t]*(?:[#$%].*)?\n)*[ \t]*ATTRIBUTES\b", data[:65536], re.MULTILINE
    ):
        return rses_sheet(name, data.decode(), spelling)
    return delimited_sheet(name, data, spelling, labels, known)


def _read(source: Any) -> tuple[str, bytes]:
    if isinstance(source, str) and source == "-":
        name, data = "Standard input", sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    elif hasattr(source, "read"):
        name, data = "The stream", source.read(MAX_FILE_BYTES + 1)
    else:
        name, path = os.fspath(source), Path(source)
        try:
            _check_length(name, size := path.stat().st_size)
            with path.open("rb") as file:
                data = file.read(size if path.is_file() else MAX_FILE_BYTES + 1)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read {name[:300]}: {getattr(error, 'strerror', error)}.") from None
    _check_length(name, len(data))
    return name, data.encode(errors="replace") if isinstance(data, str) else data


def _check_length(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{name} is past the limit of {MAX_FILE_BYTES // 10**6:,} MB. Use a sample of its rows."
        )


def _as_utf8(name: str, data: bytes, encoding: str | None) -> bytes:
    """The text in UTF-8, with Unix line ends."""
    if encoding or not data.isascii() or b"\0" in data:
        import chardet

        found = encoding or chardet.detect(data, max_bytes=len(data), include_encodings=ENCODINGS)["encoding"]
        try:
            text = data.decode(found or "utf-8")
            data = text.removeprefix("\ufeff").encode()
        except (LookupError, UnicodeError) as error:
            raise InputError(
                f"{name} is not text in {found or 'a known encoding'} ({error}). Check --encoding."
            ) from None
        if not encoding and not codecs.lookup(found or "utf-8").name.startswith(("utf", "ascii")):
            log.info("Read %s as %s. If its letters look wrong, use --encoding.", name, found)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if (at := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, at) + 1
        raise InputError(
            f"{name}, line {line} holds a NUL byte. Remove it, or check the file and --encoding."
        )
    return data
