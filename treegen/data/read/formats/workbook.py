"""Excel workbooks. A worksheet is read as the CSV that it would be saved as."""

from __future__ import annotations

import csv
import io
import itertools
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from treegen.data.read.formats.delimited import delimited_sheet
from treegen.data.read.formats.text import Text
from treegen.data.read.options import ReadOptions
from treegen.data.read.sheet import Sheet, find_name
from treegen.data.size_limits import MAX_WORKBOOK_BYTES, check_size
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import listed


def workbook_sheet(book: Text, options: ReadOptions, known: Sequence[str]) -> Sheet:
    source = book.source
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which hold no data
            rows = _rows(source, book.data, options.sheet)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(
            f"{source} is not a whole .xlsx workbook ({error!r}). Save it again, or as CSV."
        ) from None
    width = max(map(len, rows), default=0)
    text = io.StringIO()
    check_size(source, len(rows), width)
    first = min((next(at for at, cell in enumerate(row) if cell) for row in rows if row), default=0)
    csv.writer(text, lineterminator="\n").writerows((row + [""] * (width - len(row)))[first:] for row in rows)
    return delimited_sheet(Text(source, text.getvalue().encode()), replace(options, separator=","), known)


def _rows(source: str, data: bytes, title: str | None) -> list[list[str]]:
    import openpyxl

    if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_WORKBOOK_BYTES:
        raise InputError(f"{source} unpacks to more than {MAX_WORKBOOK_BYTES // 10**6} MB. Save it as CSV.")
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if title is not None:
        if (at := find_name([sheet.title for sheet in book.worksheets], title)) is None:
            raise InputError(f"{source} has no sheet {title!r}. It has {listed(book.sheetnames)}.")
        sheets = [book.worksheets[at]]
    filled = [sheet for sheet in sheets if any(_texts(source, sheet))]
    filled.sort(key=lambda sheet: not _has_table(source, sheet))
    if len(filled) > 1:
        titles = [sheet.title for sheet in filled]
        log.warning(
            "%s: read the sheet %r. --sheet chooses another: %s.", source, titles[0], listed(titles[1:])
        )
    return list(_texts(source, filled[0])) if filled else []


def _has_table(source: str, sheet: Any) -> bool:
    """Tell whether the worksheet holds a table, rather than a few lines of notes."""
    return sum(sum(map(bool, row)) > 1 for row in itertools.islice(_texts(source, sheet), 100)) > 1


def _texts(source: str, sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs write wrong ones
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = list(map(_text, row))
        while cells and not cells[-1]:
            cells.pop()
        check_size(source, number, len(cells))
        yield cells


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else " ".join(str(value).split())
