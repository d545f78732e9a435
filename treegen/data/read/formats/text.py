"""A file's bytes, and the lines of cells in them."""

from __future__ import annotations

import codecs
import csv
import functools
import io
import itertools
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from treegen.data.size_limits import MAX_FILE_BYTES
from treegen.errors import InputError
from treegen.progress import log

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
BLOCK = 1 << 18


class Line(NamedTuple):
    number: int
    cells: list[str]


class Survey(NamedTuple):
    lines: int
    has_quote: bool
    has_nul: bool
    foreign: bytes  # the first stretch of lines that is not plain ASCII


class Text:
    """Bytes in memory, or in a file that is read only as far as needed."""

    def __init__(self, source: str, content: bytes | Path) -> None:
        self.source, self.content = source, content  # `source` is what messages call it
        with self.open() as stream:
            self.head = stream.read(4 * BLOCK)

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")

    def read(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()

    def blocks(self) -> Iterator[bytes]:
        """Of whole lines."""
        with self.open() as stream:
            while block := stream.read(BLOCK):
                yield block + stream.readline()

    @functools.cached_property
    def survey(self) -> Survey:
        lines, has_quote, has_nul, foreign = 0, False, False, b""
        for block in self.blocks():
            lines += int(np.count_nonzero(np.frombuffer(block, "u1") == ord("\n")))
            has_quote, has_nul = has_quote or b'"' in block, has_nul or b"\0" in block
            if not foreign and (has_nul or not block.isascii()):
                foreign = block[:BLOCK]
        return Survey(lines, has_quote, has_nul, foreign)

    @property
    def ends_line(self) -> bool:
        with self.open() as stream:
            stream.seek(-1, io.SEEK_END)
            return stream.read() == b"\n"

    def offset(self, number: int) -> int:
        """Where a line starts."""
        with self.open() as stream:
            return sum(map(len, itertools.islice(stream, number - 1)))

    def lines(self, separator: str, or_width: int | None = None) -> Iterator[Line]:
        """Those that hold anything, or have so many cells. Slower than pandas, but it knows their numbers."""
        with io.TextIOWrapper(self.open(), "utf-8", newline="") as stream:
            reader, number = csv.reader(stream, delimiter=separator, skipinitialspace=True), 1
            try:
                for cells in reader:
                    if "".join(cells).strip() or len(cells) == or_width:
                        yield Line(number, cells)
                    number = reader.line_num + 1
            except csv.Error as error:
                raise InputError(
                    f"{self.source}, line {number}: {error}. Look for a quote that is never closed."
                ) from None


def open_text(source: Any) -> Text:
    """From a path, an open file, or "-" for standard input."""
    if source == "-":
        return _from_stream("Standard input", sys.stdin.buffer)
    if hasattr(source, "read"):
        return _from_stream("The stream", source)
    name = os.fspath(source)
    try:
        if os.path.isfile(name):
            _check_length(name, os.path.getsize(name))
            return Text(name, Path(name).absolute())
        with open(name, "rb") as pipe:
            return _from_stream(name, pipe)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {name[:300]}: {getattr(error, 'strerror', error)}.") from None


def _from_stream(name: str, stream: Any) -> Text:
    data = io.BytesIO()
    while block := stream.read(BLOCK):
        data.write(block.encode(errors="replace") if isinstance(block, str) else block)
        _check_length(name, data.tell())
    return Text(name, data.getvalue())


def _check_length(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} is past the limit of {MAX_FILE_BYTES // 10**6:,} MB. Use fewer rows.")


def as_utf8(text: Text, encoding: str | None) -> Text:
    """In UTF-8, with a line feed at the end of each line."""
    if encoding or text.survey.foreign:
        text = _recoded(text, encoding or _detected(text))
    if re.search(rb"\r[^\n]", text.head):
        text = Text(text.source, re.sub(rb"\r\n?", b"\n", text.read()))
    _refuse_nul(text)
    return text


def _detected(text: Text) -> str:
    import chardet

    found = chardet.detect(text.survey.foreign, max_bytes=BLOCK, include_encodings=ENCODINGS)["encoding"]
    if found is None:
        _refuse_nul(text)
        raise InputError(f"{text.source} is not text. Check the file, or name its encoding with --encoding.")
    if not found.lower().startswith(("utf", "ascii")):
        log.info("Read %s as %s. If its letters look wrong, use --encoding.", text.source, found)
    return found


def _recoded(text: Text, encoding: str) -> Text:
    try:
        if codecs.lookup(encoding).name != "utf-8" or text.head.startswith(codecs.BOM_UTF8):
            return Text(text.source, text.read().decode(encoding).removeprefix("\ufeff").encode())
        for block in text.blocks():  # only checked, so that a large file need not be held in memory
            block.decode()
    except (LookupError, UnicodeError) as error:
        reason = getattr(error, "reason", error)
        raise InputError(
            f"{text.source} is not text in {encoding} ({reason}). Name its encoding with --encoding."
        ) from None
    return text


def _refuse_nul(text: Text) -> None:
    if text.survey.has_nul:
        line = text.read().partition(b"\0")[0].count(b"\n") + 1
        raise InputError(
            f"{text.source}, line {line} holds a NUL byte. Remove it, or check the file and --encoding."
        )
