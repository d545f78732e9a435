"""A file's bytes, and the lines of cells in them."""

from __future__ import annotations

import csv
import functools
import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treegen.data.size_limits import MAX_FILE_BYTES
from treegen.errors import InputError
from treegen.progress import log

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
COLOUR = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")  # and the other commands to a terminal
BLOCK = 1 << 18


class NoData(InputError):
    """A file holds no table at all, so a folder is read without it."""


class Line(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Text:
    source: str  # what messages call it
    data: bytes

    @functools.cached_property
    def line_count(self) -> int:
        return self.count("\n")

    def count(self, character: str) -> int:
        return _count(self.data, lambda block: block == ord(character))

    def lines(self, separator: str) -> Iterator[Line]:
        """Return every line that is not blank. This is slower than pandas, but it knows their numbers."""
        stream = io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")
        reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
        number = 1
        try:
            for cells in reader:
                if cells:
                    yield Line(number, cells)
                number = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{self.source}, line {number}: {error}. Look for a quote that is never closed."
            ) from None


def _count(data: bytes, test: Callable[[np.ndarray], np.ndarray]) -> int:
    """Return how many bytes pass the test. In blocks, numpy is many times faster than `bytes.count`."""
    codes = np.frombuffer(data, "u1")
    return sum(int(np.count_nonzero(test(codes[at : at + BLOCK]))) for at in range(0, len(codes), BLOCK))


def open_text(source: Any) -> Text:
    """Read the bytes of a path, an open file, or "-" for standard input."""
    if source == "-":
        return _from_stream("Standard input", sys.stdin.buffer)
    if hasattr(source, "read"):
        return _from_stream("The stream", source)
    name = os.fspath(source)
    try:
        with open(name, "rb") as file:
            _check_length(name, size := os.fstat(file.fileno()).st_size)
            return Text(name, file.read()) if size else _from_stream(name, file)  # a pipe has no size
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
    """Return the text in UTF-8, with line feeds and tabs as its only control characters."""
    import chardet

    data = text.data
    found = encoding or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)["encoding"]
    if not encoding and found == "Windows-1252":
        log.info("Read %s as %s. If its letters look wrong, use --encoding.", text.source, found)
    try:
        if found != "ascii":
            data = (
                data.decode(found or "utf-8", "strict" if encoding else "replace").lstrip("\ufeff").encode()
            )
            if data.count("\ufffd".encode()) > len(text.data) / 10:
                raise UnicodeError("too many bytes stand for no letter")
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"{text.source} is not text in {found or 'any usual encoding'} "
            f"({getattr(error, 'reason', error)}). Check the file, or name its encoding with --encoding."
        ) from None
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if _count(data, lambda block: (block < 32) & (block - 9 > 1)):  # below 9 wraps round
        data = COLOUR.sub(b"", data).translate(None, CONTROLS)
    return Text(text.source, data)
