"""A file's bytes, and the lines of cells in them."""

from __future__ import annotations

import codecs
import csv
import io
import itertools
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from treegen.data.limits import MAX_FILE_BYTES
from treegen.errors import InputError
from treegen.progress import log

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
ENCODINGS += ["cp1252", "cp1251", "cp932", "cp949", "gb18030"]
BLOCK = 1 << 18


class Line(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Text:
    source: str  # what messages call it
    data: bytes
    path: Path | None = None  # a file that holds exactly `data`

    def with_data(self, data: bytes) -> Text:
        return self if data == self.data else replace(self, data=data, path=None)

    def count_lines(self) -> int:
        data = np.frombuffer(self.data, "u1")
        return sum(int(np.count_nonzero(data[at : at + BLOCK] == 10)) for at in range(0, len(data), BLOCK))

    def offset(self, number: int) -> int:
        """Where a line starts."""
        return sum(map(len, itertools.islice(io.BytesIO(self.data), number - 1)))

    def lines(self, separator: str) -> Iterator[Line]:
        """Those that hold anything. The csv module is slower than pandas, but it knows their numbers."""
        stream = io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")
        reader, number = csv.reader(stream, delimiter=separator, skipinitialspace=True), 1
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield Line(number, cells)
                number = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{self.source}, line {number}: {error}. Look for a quote that is never closed."
            ) from None


def read_bytes(source: Any) -> Text:
    """From a path, an open file, or "-" for standard input."""
    path = None
    if source == "-":
        name, data = "Standard input", sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    elif hasattr(source, "read"):
        name, data = "The stream", source.read(MAX_FILE_BYTES + 1)
    else:
        name = os.fspath(source)
        try:
            with open(source, "rb") as file:
                size = os.fstat(file.fileno()).st_size  # 0 for a pipe
                data = b"" if size > MAX_FILE_BYTES else file.read(size or MAX_FILE_BYTES + 1)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read {name[:300]}: {getattr(error, 'strerror', error)}.") from None
        _check_length(name, size)
        path = Path(source).absolute() if os.path.isfile(source) else None
    _check_length(name, len(data))
    return Text(name, data.encode(errors="replace") if isinstance(data, str) else data, path)


def _check_length(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} is past the limit of {MAX_FILE_BYTES // 10**6:,} MB. Use fewer rows.")


def as_utf8(text: Text, encoding: str | None) -> Text:
    """In UTF-8, with a line feed at the end of each line."""
    name, data = text.source, text.data
    if encoding or not data.isascii() or b"\0" in data:
        import chardet

        found = encoding or chardet.detect(data, max_bytes=len(data), include_encodings=ENCODINGS)["encoding"]
        try:
            data = data.decode(found := found or "utf-8").removeprefix("\ufeff").encode()
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{name} is not text in {found} ({error}). Check --encoding.") from None
        if not encoding and not codecs.lookup(found).name.startswith(("utf", "ascii")):
            log.info("Read %s as %s. If its letters look wrong, use --encoding.", name, found)
    if re.search(rb"\r[^\n]", data[:BLOCK]):
        data = re.sub(rb"\r\n?", b"\n", data)
    if (at := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, at) + 1
        raise InputError(
            f"{name}, line {line} holds a NUL byte. Remove it, or check the file and --encoding."
        )
    return text.with_data(data)
