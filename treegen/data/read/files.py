"""Any mix of files and folders, read as one sheet whose columns are matched by name."""

from __future__ import annotations

import contextlib
import logging
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from treegen.data.read.columns.numbers import read_numbers
from treegen.data.read.columns.timing import common_rate
from treegen.data.read.formats import open_sheet
from treegen.data.read.formats.text import NoData
from treegen.data.read.options import ReadOptions
from treegen.data.read.sheet import Cells, Sheet, name_key
from treegen.data.size_limits import MAX_FILES, check_size
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import counted, listing, plain

SUFFIXES = (
    ".csv",
    ".tsv",
    ".txt",
    ".log",
    ".dat",
    ".data",
    ".json",
    ".jsonl",
    ".ndjson",
    ".xlsx",
    ".arff",
    ".tab",
)
NEVER_DATA = re.compile(r"(?i)[.]|~\$|__MACOSX|(readme|licen[cs]e)\b")
MOST_MESSAGES = 10


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def open_sources(source: Any, options: ReadOptions, known: Sequence[str] = ()) -> Sheet:
    """Read `source`, which is a file, a folder, a list of those, a stream, or a table in memory."""
    paths = [source] if is_path(source) else source
    if not (isinstance(paths, list | tuple) and paths and all(map(is_path, paths))):
        return open_sheet(source, options, known)
    paths = list(map(os.fspath, paths))
    if len(paths) == 1 and not os.path.isdir(paths[0]):
        return replace(open_sheet(paths[0], options, known), files=[] if paths == ["-"] else paths)
    sheets = []
    with _few_messages():
        for file in _files(paths):
            try:
                sheet = open_sheet(file, options, known)
                if not sheet.rows:
                    raise NoData(f"{file} has no rows.")
                sheets.append(sheet)
            except NoData as error:
                if file in paths and "JSON" in str(error):
                    raise
                log.warning("Left out a file: %s.", str(error).partition(". ")[0].rstrip("."))
    title = plain(paths[0] if len(paths) == 1 else f"{paths[0]} and {counted(len(paths) - 1, 'other')}")
    if not sheets:
        raise InputError(f"{title} holds no data. A folder's files must end in {listing(SUFFIXES)}.")
    return _joined(title, _without_notes(sheets, paths))


def _without_notes(sheets: list[Sheet], named: list[str]) -> list[Sheet]:
    """Leave out what an app saves beside its logs: a table of words, with none of their columns."""
    largest = max(sheets, key=lambda sheet: sheet.rows)
    columns = set(map(name_key, largest.names))
    notes = {
        sheet.source
        for sheet in sheets
        if sheet.names != largest.names
        and sheet.source not in named
        and columns.isdisjoint(map(name_key, sheet.names))
        and 2 * sum(read_numbers(sheet, at).is_wordy for at in range(len(sheet.names))) >= len(sheet.names)
    }
    if notes:
        log.warning("Left out %s: words, with no column of %s.", listing(sorted(notes), 3), largest.source)
    return [sheet for sheet in sheets if sheet.source not in notes]


def _files(paths: list[str]) -> list[str]:
    """Return each file once, even if it is named twice. A folder's files come in the order of their paths."""
    files: dict[str, str] = {}
    others = []
    for path in paths:
        for file in sorted(_walk(path)) if os.path.isdir(path) else [path]:
            if file == path or file.lower().endswith(SUFFIXES):
                files.setdefault(os.path.realpath(file), file)
            elif not file.endswith("info.labels"):
                others.append(plain(file))
    if others:
        log.info("Passed over %s. Name such a file to read it.", listing(others, 3))
    return list(files.values())


def _walk(folder: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    seen = set()
    count = 0
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [f for f in folders if not NEVER_DATA.match(f) and Path(parent, f).resolve() not in seen]
        if (count := count + len(names)) > MAX_FILES:
            raise InputError(f"{folder} is past the limit of {MAX_FILES:,} files. Name a smaller folder.")
        yield from (os.path.join(parent, name) for name in names if not NEVER_DATA.match(name))


@contextlib.contextmanager
def _few_messages() -> Iterator[None]:
    """Thousands of files may each have the same thing to say."""
    counts: Counter[str] = Counter()

    def is_early(record: logging.LogRecord) -> bool:
        counts[record.msg] += 1
        return counts[record.msg] <= MOST_MESSAGES

    log.addFilter(is_early)
    try:
        yield
    finally:
        log.removeFilter(is_early)
    if unsaid := sum(max(0, count - MOST_MESSAGES) for count in counts.values()):
        log.warning("And %s like these.", counted(unsaid, "more message"))


def _joined(title: str, sheets: list[Sheet]) -> Sheet:
    usual_layout = Counter((sheet.named, *sheet.names) for sheet in sheets).most_common(1)[0][0]
    usual = next(sheet for sheet in sheets if (sheet.named, *sheet.names) == usual_layout)
    names = list(usual.names)
    for sheet in sheets:
        _match(sheet, usual, names)
    rows = [sheet.rows for sheet in sheets]
    check_size(title, sum(rows), len(names))
    columns = [dict(zip(sheet.names, sheet.cells)) for sheet in sheets]
    file_of = np.repeat(np.arange(len(sheets)), rows)
    decimals = {sheet.decimal for sheet in sheets} - {None}
    return replace(
        usual,
        source=title,
        names=names,
        cells=[
            Cells.joined(
                [own[name] if name in own else Cells(np.full(n, np.nan)) for own, n in zip(columns, rows)]
            )
            for name in names
        ],
        rows=sum(rows),
        lines=np.concatenate([np.arange(1, s.rows + 1) if s.lines is None else s.lines for s in sheets]),
        breaks=np.concatenate([np.zeros(s.rows, bool) if s.breaks is None else s.breaks for s in sheets]),
        repeated={name for sheet in sheets for name in sheet.repeated},
        decimal=decimals.pop() if len(decimals) == 1 else None,
        point_is_usual=all(sheet.point_is_usual for sheet in sheets),
        rate=common_rate([(sheet.source, sheet.rate or 0) for sheet in sheets], ""),
        files=[sheet.source for sheet in sheets],
        file_of=file_of,
        takes=file_of,
        # A key that JSON lines lack is a missing value.
        lacking={
            n: [s.source for s, own in zip(sheets, columns) if s.is_ordered and n not in own] for n in names
        },
    )


def _match(sheet: Sheet, usual: Sheet, names: list[str]) -> None:
    """Spell the sheet's names as `names` does, and add its new ones there."""
    if sheet.named != usual.named or not (sheet.named or len(sheet.names) == len(usual.names)):
        odd, other = (
            f"{counted(len(one.names), 'column')} {'with' if one.named else 'without'} names"
            for one in (sheet, usual)
        )
        raise InputError(
            f"{sheet.source} has {odd}, and {usual.source} has {other}. Make it match, or leave it out."
        )
    for at, name in enumerate(sheet.names):
        if name not in names:
            twins = [
                known for known in names if name_key(known) == name_key(name) and known not in sheet.names
            ]
            if twins:
                sheet.names[at] = twins[0]
            else:
                names.append(name)
