"""New rows for a schema that is already fixed: what a model is asked about, or checked on."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from treegen.data.read.bookkeeping import names_recordings
from treegen.data.read.formats import open_sheet
from treegen.data.read.formats.memory import memory_sheet
from treegen.data.read.levels import label_key, match_levels, written
from treegen.data.read.numbers import NO_NUMBER, only_numbers, read_numbers
from treegen.data.read.sheet import Sheet, Spelling, find_name, fold, name_key
from treegen.data.read.tables import labelled_rows, stack
from treegen.data.table import UNNAMED_TARGET, Column, Schema, Table
from treegen.errors import InputError
from treegen.progress import log
from treegen.signals.windows import Window
from treegen.words import counted, listed


def encode_rows(schema: Schema, rows: Any) -> np.ndarray:
    """Coded rows from a DataFrame, dicts or a Table (by name), arrays or lists (by position), or a path.

    A nominal cell holds a label, or a level code where no label could be meant. Unseen levels are NaN.
    A schema with a window takes samples, and gives a row for each window.
    """
    if isinstance(rows, str | os.PathLike):
        return read_rows(schema, rows)
    if isinstance(rows, Table) and _meaning(rows.schema) == _meaning(schema):
        return rows.x
    if schema.window and not any(name in getattr(rows, "keys", tuple)() for name in schema.names):
        return schema.window.table(schema, _encode_samples(schema.window, rows)).x
    if isinstance(rows, Mapping) and not any(np.ndim(value) for value in rows.values()):
        rows = [rows]
    width = len(schema.inputs)
    if isinstance(rows, list | tuple | np.ndarray):
        if not len(rows):
            return np.empty((0, width))
        if _is_cell(rows[0]):
            rows = [[cell] for cell in rows] if width == 1 else [list(rows)]
    numeric = not any(column.is_nominal for column in schema.inputs)
    if numeric and type(rows) is np.ndarray and rows.dtype.kind in "biuf" and rows.shape[1:] == (width,):
        return np.ascontiguousarray(rows, "f8")
    return _inputs(schema, *_located(schema, memory_sheet(rows, Spelling(), source="The data")))


def read_rows(schema: Schema, source: Any, **spelling: Any) -> np.ndarray:
    """Coded rows from a file. Columns are matched by name, and any others are ignored."""
    if schema.window:
        return schema.window.table(
            schema, read_samples(schema.window, source, schema.target, False, **spelling)
        ).x
    return _inputs(schema, *_located(schema, _open(schema, source, spelling)))


def read_labelled(schema: Schema, source: Any, **spelling: Any) -> Table:
    """The rows of a file that have a target. A class that the schema lacks is -1."""
    if schema.window:
        return schema.window.table(
            schema, read_samples(schema.window, source, schema.target, True, **spelling)
        )
    return _labelled(schema, _open(schema, source, spelling))


def read_samples(window: Window, source: Any, target: Column, labelled: bool, **spelling: Any) -> Table:
    """The samples in a file. Unless they are `labelled`, its target is ignored, as a board never sees one."""
    schema = Schema(window.channels, target)
    sheet = _open(schema, source, spelling)
    ticks = source.ticks if isinstance(source, Table) else _ticks(window, schema, sheet)
    if labelled:
        return window.checked(_labelled(schema, sheet, ticks), sheet.source)
    x = _inputs(schema, *_located(schema, sheet))
    return window.checked(Table(schema, x, np.zeros(len(x), "i4"), ticks), sheet.source)


def _encode_samples(window: Window, rows: Any) -> Table:
    schema, ticks = Schema(window.channels, Column("target")), rows.ticks if isinstance(rows, Table) else None
    x = encode_rows(schema, rows)
    if hasattr(rows, "columns"):
        ticks = _ticks(window, schema, memory_sheet(rows, Spelling(), source="The data"))
    return window.checked(Table(schema, x, np.zeros(len(x)), ticks), "The data")


def _ticks(window: Window, schema: Schema, sheet: Sheet) -> np.ndarray | None:
    """The recording column is the one that training had, or else one that is called so."""
    spare = (name for name in sheet.names if name not in [*schema.names, schema.target.name])
    name = window.recording or next(filter(names_recordings, spare), None)
    return sheet.ticks(find_name(sheet.names, name) if name and sheet.rows else None)


def _labelled(schema: Schema, sheet: Sheet, ticks: np.ndarray | None = None) -> Table:
    sheet, places = _located(schema, sheet, with_target=True)
    x, at = _inputs(schema, sheet, places), places[-1]
    if not sheet.rows:
        raise InputError(f"{sheet.source} has no rows.")
    if schema.is_regression:
        y = only_numbers(sheet, at, read_numbers(sheet, at)).astype("f8")
        gaps = ~np.isfinite(y)
    else:
        y, gaps = _level_codes(sheet, at, schema.target, False, "count as wrong")
    return Table(schema, x, y, ticks).timed().take(labelled_rows(sheet, at, gaps))


def _is_cell(item: Any) -> bool:
    return isinstance(item, str) or not hasattr(item, "__len__")


def _meaning(schema: Schema) -> list[tuple[str, Any]]:
    return [(column.name, column.levels) for column in schema.inputs]


def _open(schema: Schema, source: Any, spelling: dict[str, Any]) -> Sheet:
    columns = (*schema.inputs, schema.target)
    labels = [column.name for column in columns if column.is_nominal]
    return open_sheet(source, Spelling(**spelling), labels, [column.name for column in columns])


def _located(schema: Schema, sheet: Sheet, with_target: bool = False) -> tuple[Sheet, list[int]]:
    """The sheet, and where each input is in it, then the target if that is wanted."""
    wanted = schema.names + [schema.target.name] * with_target
    exact = {name: at for at, name in enumerate(sheet.names)}
    spare = Counter(name_key(name) for name in exact.keys() - set(wanted))
    near = {
        name_key(name): at for name, at in exact.items() if name not in wanted and spare[name_key(name)] == 1
    }
    places = [exact[name] if name in exact else near.pop(name_key(name), -1) for name in wanted]
    if twice := [name for name in sheet.repeated if name in wanted and f"{name}_2" not in wanted]:
        raise InputError(f"{sheet.source} has more than one column {listed(twice)}. Rename the others.")
    if with_target and sheet.named and places[-1] < 0 <= min(places[:-1]):
        places[-1] = _renamed_target(schema, sheet, places)
    if -1 not in places and (sheet.named or sheet.is_text):
        return sheet, places
    if sheet.named:
        absent = [name for name, at in zip(wanted, places) if at < 0]
        raise InputError(
            f"{sheet.source} has no column {listed(absent)}, which the model needs. "
            f"It has {listed(sheet.names, 30)}."
        )
    extra = len(sheet.names) - len(wanted)
    may_end_in_classes = extra == 1 and not with_target and sheet.is_text
    if not (extra == 0 or (may_end_in_classes and _holds_classes(schema, sheet, -1))):
        raise InputError(
            f"{sheet.source} has {counted(len(sheet.names), 'column')} without names, and the model needs "
            f"{len(wanted)}: {listed(wanted, 30)}. Give exactly those, or name the columns."
        )
    if sheet.is_text:
        log.warning("%s has no column names, so its columns are taken as %s.", sheet.source, listed(wanted))
    sheet.names[: len(wanted)] = wanted
    return sheet, list(range(len(wanted)))


def _renamed_target(schema: Schema, sheet: Sheet, places: list[int]) -> int:
    """The only spare column, if it can be a target whose name the model does not know; else -1."""
    at, *others = [at for at in range(len(sheet.names)) if at not in places] or [-1]
    if at < 0 or others or schema.target.name != UNNAMED_TARGET:
        return -1
    if not (at == len(sheet.names) - 1 if schema.is_regression else _holds_classes(schema, sheet, at)):
        return -1
    log.warning("Column %r is taken as the true answers.", sheet.names[at])
    return at


def _holds_classes(schema: Schema, sheet: Sheet, at: int) -> bool:
    return None not in match_levels(schema.classes, sheet.cells[at].spelled()[0])


def _inputs(schema: Schema, sheet: Sheet, places: list[int]) -> np.ndarray:
    words = [[isinstance(label_key(level), str) for level in c.levels or ()] for c in schema.inputs]
    # Where a column of words holds numbers, the rows are coded, and so then is a column like 2, 4, more.
    coded = any(w and all(w) and sheet.cells[at].numbers is not None for w, at in zip(words, places))
    columns = []
    for column, at, is_word in zip(schema.inputs, places, words):
        if column.is_nominal and sheet.is_text and all(is_word) and _holds_codes(sheet, at, column):
            log.warning("%s holds numbers, which are read as level codes.", sheet.where(0, at))
            columns.append(read_numbers(sheet, at).numbers)
        elif column.is_nominal:
            as_codes = (
                not sheet.is_text
                and sheet.cells[at].kind is None
                and (all(is_word) or (coded and any(is_word)))
            )
            codes, _ = _level_codes(sheet, at, column, as_codes, "are treated as missing")
            columns.append(np.where(codes < 0, np.nan, codes))
        else:
            columns.append(only_numbers(sheet, at, read_numbers(sheet, at)))
    return stack(columns)


def _holds_codes(sheet: Sheet, at: int, column: Column) -> bool:
    """Whether every cell is a level's position, as the builder takes them and a board prints them."""
    cells = {str(value) for value in written(sheet, at)[0] if value is not None}
    return bool(cells) and cells <= set(map(str, range(len(column.levels or ()))))


def _level_codes(
    sheet: Sheet, at: int, column: Column, as_codes: bool, fate: str
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's level, -1 where it is missing or unseen; and a mask of those that are missing."""
    (values, codes), raw = written(sheet, at), sheet.cells[at].spelled()[0]
    found = match_levels(column.levels or (), raw, as_codes)
    is_gap = np.array([code is None and value is None for code, value in zip(found, values)] + [True])
    unseen = [
        place
        for place in np.unique(codes)
        if not is_gap[place] and found[place] is None and fold(str(values[place])) not in NO_NUMBER
    ]
    if unseen:
        rows = np.isin(codes, unseen)
        log.warning(
            "%s: the model never saw %s. Such cells (%s) %s.",
            *(
                sheet.where(rows.argmax(), at),
                listed([values[place] for place in unseen], 5),
                f"{rows.sum():,}",
                fate,
            ),
        )
    return np.array([-1 if code is None else code for code in found] + [-1], "i4")[codes], is_gap[codes]
