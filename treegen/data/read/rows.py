"""New rows for a schema that is already fixed: what a model is asked about, or checked on."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from treegen.data.read.columns.levels import label_key, match_levels, written
from treegen.data.read.columns.numbers import NO_NUMBER, only_numbers, read_numbers
from treegen.data.read.columns.order import names_recordings
from treegen.data.read.file_labels import fill_labels, label_cells, labels_from, tell_labels
from treegen.data.read.files import open_sources
from treegen.data.read.formats.memory import memory_sheet
from treegen.data.read.options import LABEL_SOURCES, ReadOptions
from treegen.data.read.sheet import Cells, Sheet, find_name, fold, name_key
from treegen.data.read.tables import labelled_rows, stack
from treegen.data.read.timing import find_timing, same_rate
from treegen.data.read.unfold import unfolded, window_columns
from treegen.data.table import NORMAL_NAMES, UNNAMED_TARGET, Column, Label, Schema, Table, Windowing
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import counted, listed


class Stream(NamedTuple):
    x: np.ndarray  # coded rows, in time order
    is_first: np.ndarray  # by row: it starts the stream, or a recording of samples


def encode_rows(schema: Schema, rows: Any) -> np.ndarray:
    """Encode a DataFrame, dicts or a Table (by name), arrays or lists (by position), or a path.

    A nominal cell holds a label, or a level code where no label could be meant. Unseen levels are NaN. A
    schema with a window takes samples, and gives a row for each window.
    """
    if isinstance(rows, str | os.PathLike):
        return read_rows(schema, rows)
    if isinstance(rows, Table) and _meaning(rows.schema) == _meaning(schema):
        return rows.x
    if _are_samples(schema, rows):
        return _windows(schema, _encode_samples(schema, rows)).x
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
    return _inputs(schema, *_located(schema, memory_sheet(rows, ReadOptions(), source="The data")))


def encode_stream(schema: Schema, rows: Any) -> Stream:
    """Return the coded rows of `encode_rows`, as a stream."""
    if isinstance(rows, str | os.PathLike):
        return read_stream(schema, rows)
    return _stream(
        schema, _encode_samples(schema, rows) if _are_samples(schema, rows) else encode_rows(schema, rows)
    )


def read_stream(schema: Schema, source: Any, **options: Any) -> Stream:
    """Return the coded rows of `read_rows`, as a stream."""
    if schema.window:
        return _stream(schema, read_samples(schema, source, False, **options))
    return _stream(schema, read_rows(schema, source, **options))


def _stream(schema: Schema, given: Table | np.ndarray) -> Stream:
    if not isinstance(given, Table):
        return Stream(given, np.arange(len(given)) == 0)
    windows = _windows(schema, given)
    assert windows.ticks is not None
    return Stream(windows.x, np.diff(windows.ticks, prepend=-2) != 1)


def _are_samples(schema: Schema, rows: Any) -> bool:
    if not schema.window or (isinstance(rows, Table) and _meaning(rows.schema) == _meaning(schema)):
        return False
    return not any(name in getattr(rows, "keys", tuple)() for name in schema.names)


def _windows(schema: Schema, samples: Table) -> Table:
    assert schema.window
    return schema.window.table(schema, samples)


def read_rows(schema: Schema, source: Any, **options: Any) -> np.ndarray:
    """Return coded rows from a file. Columns are matched by name, and any others are ignored."""
    if schema.window:
        return _windows(schema, read_samples(schema, source, False, **options)).x
    return _inputs(schema, *_located(schema, _open(schema, source, options)))


def read_labelled(schema: Schema, source: Any, **options: Any) -> Table:
    """Return the rows of a file that have a target. A class that the schema lacks is -1."""
    if schema.window:
        return _windows(schema, read_samples(schema, source, True, **options))
    return _labelled(schema, _open(schema, source, options, labelled=True))


def read_samples(of_windows: Schema, source: Any, labelled: bool, **options: Any) -> Table:
    """Return the samples in files.

    Unless they are `labelled`, the target is ignored, as a board never sees one.
    """
    window = of_windows.window
    assert window
    target = of_windows.target
    must_fill = not of_windows.trigger  # a stream need hold no event
    schema = Schema(window.channels, target, rate=of_windows.rate)
    sheet = _open(schema, source, options, labelled)
    columns = [at for at in window_columns(sheet) if sheet.names[at] != target.name]
    if len(columns) >= 2 * len(schema.inputs) and not set(schema.names) <= set(sheet.names):
        sheet = unfolded(sheet, columns, schema.names)
    ticks = source.ticks if isinstance(source, Table) else _ticks(window, schema, sheet)
    if labelled:
        return window.checked(_labelled(schema, sheet, ticks), sheet.source, must_fill)
    x = _inputs(schema, *_located(schema, sheet))
    return window.checked(Table(schema, x, np.zeros(len(x), "i4"), ticks), sheet.source, must_fill)


def _encode_samples(of_windows: Schema, rows: Any) -> Table:
    window = of_windows.window
    assert window
    schema = Schema(window.channels, Column("target"))
    ticks = rows.ticks if isinstance(rows, Table) else None
    x = encode_rows(schema, rows)
    if hasattr(rows, "columns"):
        ticks = _ticks(window, schema, memory_sheet(rows, ReadOptions(), source="The data"))
    return window.checked(Table(schema, x, np.zeros(len(x)), ticks), "The data", not of_windows.trigger)


def _ticks(window: Windowing, schema: Schema, sheet: Sheet) -> np.ndarray | None:
    """The recording column is the one that training had, or else one that is called so."""
    if not sheet.rows:
        return None
    used = set(map(name_key, [*schema.names, schema.target.name]))
    spare = [at for at, name in enumerate(sheet.names) if name_key(name) not in used]
    name = window.recording or next(filter(names_recordings, (sheet.names[at] for at in spare)), None)
    timing = find_timing(sheet, find_name(sheet.names, name) if name else None, spare)
    if timing.rate and schema.rate and not same_rate(timing.rate, schema.rate):
        raise InputError(
            f"{sheet.source} was sampled at {timing.rate:g} Hz, and the model learned at {schema.rate:g} Hz. "
            "Give samples of that rate, or learn another model."
        )
    return timing.ticks


def _labelled(schema: Schema, sheet: Sheet, ticks: np.ndarray | None = None) -> Table:
    sheet, places = _located(schema, sheet, with_target=True)
    x = _inputs(schema, sheet, places)
    at = places[-1]
    if not sheet.rows:
        raise InputError(f"{sheet.source} has no rows.")
    if not schema.target.is_nominal:
        y = only_numbers(sheet, at, read_numbers(sheet, at)).astype("f8")
        gaps = ~np.isfinite(y)
    elif schema.target.normal is not None:
        y, gaps = _fault_codes(sheet, at, schema.target.normal)
    else:
        y, gaps = _level_codes(sheet, at, schema.target, False, "count as wrong")
    return Table(schema, x, y, ticks).timed().take(labelled_rows(sheet, at, gaps))


def _fault_codes(sheet: Sheet, at: int, normal: Label) -> tuple[np.ndarray, np.ndarray]:
    """Return 0 for each row that is labelled normal and 1 for any other, and a mask of the unlabelled."""
    values, codes = written(sheet, at)
    found = match_levels(tuple(dict.fromkeys((normal, *NORMAL_NAMES))), sheet.cells[at].spelled()[0], False)
    is_gap = np.array([value is None for value in values] + [True])
    return np.array([code is None for code in found] + [0], "i4")[codes], is_gap[codes]


def _is_cell(item: Any) -> bool:
    return isinstance(item, str) or not hasattr(item, "__len__")


def _meaning(schema: Schema) -> list[tuple[str, Any]]:
    return [(column.name, column.levels) for column in schema.inputs]


def _open(schema: Schema, source: Any, options: dict[str, Any], labelled: bool = False) -> Sheet:
    """Labels that no column has come from the part of the paths that names the classes."""
    read_options = ReadOptions(**options)
    sheet = open_sources(source, read_options, [*schema.names, schema.target.name])
    at = find_name(sheet.names, schema.target.name)
    if not (labelled and sheet.files and schema.classes):
        return sheet
    if at is not None:
        fill_labels(sheet, at)
        return sheet
    parts = [read_options.label_from] if read_options.label_from else LABEL_SOURCES
    labels = {part: labels_from(sheet.files, part) for part in parts}
    unknown = {part: match_levels(schema.classes, labels[part]).count(None) for part in parts}
    part = min(parts, key=unknown.__getitem__)
    has_own = not sheet.named and len(sheet.names) > len(schema.inputs) and _holds_classes(schema, sheet, -1)
    if unknown[part] < len(sheet.files) and not has_own:
        tell_labels(sheet.files, labels[part], part)
        sheet.cells.append(label_cells(sheet, labels[part]))
        sheet.names.append(schema.target.name)
    return sheet


def _located(schema: Schema, sheet: Sheet, with_target: bool = False) -> tuple[Sheet, list[int]]:
    """Return the sheet, and where each input is in it, then the target if that is wanted."""
    wanted = [*schema.names, schema.target.name] if with_target else schema.names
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
        sheet.require(places, "The model needs it.")
        return sheet, places
    if (
        not sheet.is_ordered
        and max(places[: len(schema.inputs)]) >= 0
        and not (with_target and places[-1] < 0)
    ):
        for name in (name for name, at in zip(wanted, places) if at < 0):  # a key that no line has
            log.warning("%s has no key %r, so that input is missing.", sheet.source, name)
            sheet.names.append(name)
            sheet.cells.append(Cells(np.full(sheet.rows, np.nan)))
        return _located(schema, sheet, with_target)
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
    """Return the only spare column, if it can be a target whose name the model does not know; else -1."""
    at, *others = [at for at in range(len(sheet.names)) if at not in places] or [-1]
    if at < 0 or others or schema.target.name != UNNAMED_TARGET:
        return -1
    if not (
        at == len(sheet.names) - 1 if not schema.target.is_nominal else _holds_classes(schema, sheet, at)
    ):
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
            numbers = only_numbers(sheet, at, read_numbers(sheet, at))
            is_whole_text = column.whole and sheet.is_text  # where inf marks a failed reading, as in training
            columns.append(np.where(np.isinf(numbers), np.nan, numbers) if is_whole_text else numbers)
    return stack(columns)


def _holds_codes(sheet: Sheet, at: int, column: Column) -> bool:
    """Tell whether every cell is a level's position, as the builder takes them and a board prints them."""
    cells = {str(value) for value in written(sheet, at)[0] if value is not None}
    return bool(cells) and cells <= set(map(str, range(len(column.levels or ()))))


def _level_codes(
    sheet: Sheet, at: int, column: Column, as_codes: bool, fate: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's level, -1 where it is missing or unseen; and a mask of those that are missing."""
    values, codes = written(sheet, at)
    raw = sheet.cells[at].spelled()[0]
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
