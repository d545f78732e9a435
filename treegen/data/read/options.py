"""The options that say how a file is written."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from treegen.data.read.sheet import tidy
from treegen.errors import InputError
from treegen.words import either

LABEL_SOURCES = ("name", "full-name", "folder", "outer-folder", "first-word", "last-word")


@dataclass(frozen=True)
class ReadOptions:
    """An option that is None or empty is left to the reader."""

    separator: str | None = None  # one character, "tab" or "space"
    decimal: str | None = None  # "." or ","
    encoding: str | None = None
    header_line: int | None = None  # the line with the column names; 0 when there is none
    header_file: str | None = None  # an Rseslib header
    sheet: str | None = None  # in a workbook
    missing_as: Collection[str] = ()  # more ways to write a missing cell
    skip_bad_lines: bool = False
    label_from: str | None = None  # the part of a file's path that labels it: one of LABEL_SOURCES

    def __post_init__(self) -> None:
        missing = [self.missing_as] if isinstance(self.missing_as, str | int | float) else self.missing_as
        object.__setattr__(self, "missing_as", tuple(tidy(str(marker)) for marker in missing))
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(self.separator or "", self.separator)
        object.__setattr__(self, "separator", separator)
        if separator is not None and not (len(separator) == 1 and separator in " \t,;|:~^/"):
            raise InputError(f"--separator is {separator!r}. Choose tab, space, or one of , ; | : ~ ^ /")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is {self.decimal!r}. Choose '.' or ','.")
        if self.label_from not in (None, *LABEL_SOURCES):
            raise InputError(f"--label-from is {self.label_from!r}. Choose {either(LABEL_SOURCES)}.")
