"""New rows for a schema that is already fixed: what a model is asked about, or checked on."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from treegen.data.read.columns.file_labels import fill_labels, label_cells, labels_from, tell_labels
from treegen.data.read.columns.levels import match_levels, written
from treegen.data.read.columns.matching import coded_inputs, holds_known_classes, level_codes, located
from treegen.data.read.columns.numbers import only_numbers, read_numbers
from treegen.data.read.columns.order import names_recordings
from treegen.data.read.columns.timing import find_timing, same_rate
from treegen.data.read.files import open_sources
from treegen.data.read.formats.memory import memory_sheet
from treegen.data.read.options import LABEL_SOURCES, ReadOptions
from treegen.data.read.sheet import Sheet, find_name, name_key
from treegen.data.read.tables import labelled_rows
from treegen.data.read.unfold import unfolded, window_columns
from treegen.data.table import NORMAL_NAMES, Column, Label, Schema, Table, Windowing
from treegen.errors import InputError


class Stream(NamedTuple):
    x: np.ndarray  # coded rows, in time order
    is_first: np.ndarray  # by row: it starts the stream, or a recording of samples
    readings: np.ndarray  # the same as `x`, or the samples that it was made from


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
    return coded_inputs(schema, *located(schema, memory_sheet(rows, ReadOptions(), source="The data")))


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
        return Stream(given, np.arange(len(given)) == 0, given)
    windows = _windows(schema, given)
    assert windows.ticks is not None
    return Stream(windows.x, np.diff(windows.ticks, prepend=-2) != 1, given.x)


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
    return coded_inputs(schema, *located(schema, _open(schema, source, options)))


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
    x = coded_inputs(schema, *located(schema, sheet))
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
    sheet, places = located(schema, sheet, with_target=True)
    x = coded_inputs(schema, sheet, places)
    at = places[-1]
    if not sheet.rows:
        raise InputError(f"{sheet.source} has no rows.")
    if not schema.target.is_nominal:
        y = only_numbers(sheet, at, read_numbers(sheet, at)).astype("f8")
        gaps = ~np.isfinite(y)
    elif schema.target.normal is not None:
        y, gaps = _fault_codes(sheet, at, schema.target.normal)
    else:
        y, gaps = level_codes(sheet, at, schema.target, False, "count as wrong")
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
    has_own = (
        not sheet.named and len(sheet.names) > len(schema.inputs) and holds_known_classes(schema, sheet, -1)
    )
    if unknown[part] < len(sheet.files) and not has_own:
        tell_labels(sheet.files, labels[part], part)
        sheet.cells.append(label_cells(sheet, labels[part]))
        sheet.names.append(schema.target.name)
    return sheet
