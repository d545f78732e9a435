"""Tables to learn from, out of files, DataFrames, arrays and lists."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treegen.data.read.columns.inputs import choose_inputs, given_kinds
from treegen.data.read.columns.kinds import EncodedColumn, encode_input, encode_target
from treegen.data.read.columns.roles import Names, assign_roles, group_codes, select
from treegen.data.read.columns.timing import find_timing
from treegen.data.read.files import open_sources
from treegen.data.read.formats.memory import column_cells, memory_sheet
from treegen.data.read.options import ReadOptions
from treegen.data.read.sheet import Sheet, find_name, stack
from treegen.data.read.unfold import unfolded_to_learn
from treegen.data.size_limits import MAX_TEXT
from treegen.data.splits.holdout import with_ranges
from treegen.data.table import Schema, Table, target_name
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import counted, either, listed

TASKS = ("classification", "regression", "anomaly")


@dataclass(frozen=True, eq=False)
class ReadResult:
    """A table, and how it was made of its source."""

    table: Table
    dropped: dict[str, str]  # why, by column
    file_labels: dict[str, str]  # by file, where its name or folder labelled it
    sheet: Sheet
    rows: np.ndarray  # the rows of the sheet that are in the table: those with a target


def read_table(source: Any, target: str | int | None = None, nominal: Names = None, **options: Any) -> Table:
    """Read a file ("-" is standard input), a folder, a list of those, a DataFrame, an array or rows.

    The target is the last column unless named, and `nominal` is "all" or names. For the other options see
    `read_source` and `ReadOptions`.
    """
    return read_source(source, target, nominal, **options).table


def read_source(
    source: Any,
    target: str | int | None = None,
    nominal: Names = None,
    *,
    numeric: Names = None,
    columns: Names = None,
    drop: Names = None,
    keep: Names = None,
    recording: str | int | None = None,
    group: str | int | None = None,
    rate: float | None = None,
    channels: int | None = None,
    window: int | str | None = None,
    task: str | None = None,
    exact_labels: bool = False,
    **options: Any,
) -> ReadResult:
    """Read a source, and say what was made of it.

    `columns` are the only inputs; `keep` ("all" or names) saves those that look like row numbers.

    `recording` and `group` are the columns that tell recordings, and people or machines, apart. `channels`,
    or the `window` that will be learned, says how to read a whole window on each line.
    """
    _check_task(task)
    read_options = ReadOptions(**options)
    sheet = open_sources(source, read_options)
    if not sheet.rows:
        raise InputError(f"{sheet.source} has no rows to learn from.")
    if not sheet.named and sheet.is_text:
        log.info("%s has no header, so its columns are called column1, column2 and so on.", sheet.source)
    if channels or window or (sheet.is_text and not sheet.named):
        named = (find_name(sheet.names, name) for name in (target, recording, group) if name is not None)
        spare = [at for at in named if at is not None]
        sheet = unfolded_to_learn(sheet, spare, channels, window)
    unwanted = select(sheet, drop, "--drop")
    chosen = select(sheet, columns, "--columns")
    kept = chosen | select(sheet, keep, "--keep")
    roles = assign_roles(sheet, target, recording, group, unwanted, kept, task, read_options.label_from)
    kinds = given_kinds(sheet, nominal, numeric, roles.target)
    if task == "anomaly":
        task = "classification"
    task = task or {"nominal": "classification", "numeric": "regression"}.get(kinds.get(roles.target, ""))

    spare = sorted(set(range(len(sheet.names))) - unwanted - {roles.target, roles.group})
    wanted = [
        at for at in spare if (at in chosen or not chosen) and (at != roles.recording or recording is None)
    ]
    if not wanted:
        raise InputError(
            f"{sheet.source} has no input column beside the target {sheet.names[roles.target]!r}. "
            "Check --separator, --columns and --drop."
        )
    answers = encode_target(sheet, roles.target, task, exact_labels)
    inputs, dropped = choose_inputs(sheet, wanted, kinds, kept, roles, answers, exact_labels, bool(window))
    timing = find_timing(sheet, roles.recording, [at for at in spare if at not in inputs], rate)
    if timing.note:
        log.info("%s", timing.note)
    table = _assemble(list(inputs.values()), answers)
    table = replace(
        table,
        schema=replace(table.schema, rate=timing.rate),
        ticks=timing.ticks,
        recordings=timing.recordings,
        recording=None if roles.recording is None else sheet.names[roles.recording],
        groups=None if roles.group is None else group_codes(sheet, roles.group),
        group=None if roles.group is None else sheet.names[roles.group],
        labelled=roles.labelled,
    )
    if answers.column.optional:
        table = _with_targets(table, labelled_rows(sheet, roles.target, answers.gaps))
    if len(table.schema.classes) == 1 and roles.labelled and not roles.file_labels:
        log.warning("The target, column %r, has only one class. Check --target.", sheet.names[roles.target])
    return ReadResult(table, dropped, roles.file_labels, sheet, np.flatnonzero(~answers.gaps))


def _with_targets(table: Table, labelled: np.ndarray) -> Table:
    table = with_ranges(table.timed().take(labelled))
    gaps = np.isnan(table.x).any(axis=0).tolist()
    inputs = tuple(replace(column, optional=gap) for column, gap in zip(table.schema.inputs, gaps))
    return replace(table, schema=replace(table.schema, inputs=inputs))


def table_from(
    X: Any,
    y: Any,
    nominal: Names = None,
    *,
    task: str | None = None,
    names: Sequence[str] | None = None,
    target: str | None = None,
) -> Table:
    """Return a table of every row and column of X, with the labels of y as they are.

    Columns without names are called x0, x1, ...
    """
    _check_task(task)
    sheet = memory_sheet(X, ReadOptions(), names, "X")
    cells, rows = column_cells(y, "y")
    if rows != sheet.rows or not rows or not sheet.names:
        raise InputError(
            f"X has {counted(sheet.rows, 'row')} and {counted(len(sheet.names), 'column')}, and y has "
            f"{counted(rows, 'value')}. Give at least one row and column, and a value of y for each row."
        )
    nominals = select(sheet, nominal, "nominal")
    inputs = [
        encode_input(sheet, at, "nominal" if at in nominals else None, True) for at in range(len(sheet.names))
    ]
    if cells.numbers is None:  # labels are the caller's own objects, even "", "?" and "3"
        values = cells.spelled()[0]
        if task != "regression" and not cells.levels and all(isinstance(value, str) for value in values):
            cells.kind = "nominal"
            cells.levels = sorted(values)
    name = target or getattr(y, "name", None)
    name = target_name(name if isinstance(name, str) else "y", sheet.names)
    labels = Sheet("y", [name], [cells], rows, is_text=False)
    answers = encode_target(labels, 0, task, True)
    if answers.column.optional:
        raise InputError(f"y is missing in row {answers.gaps.argmax() + 1}. Fill it, or leave the row out.")
    return _assemble([coded for coded in inputs if isinstance(coded, EncodedColumn)], answers)


def labelled_rows(sheet: Sheet, at: int, gaps: np.ndarray) -> np.ndarray:
    """Return a mask of the rows that have a target. The user hears of the others."""
    if gaps.all():
        raise InputError(f"{sheet.source}: the target, column {sheet.names[at]!r}, is empty. Check --target.")
    if gaps.any():
        log.warning(
            "Left out %s with no target, first at %s.",
            counted(gaps.sum(), "row"),
            sheet.where(gaps.argmax(), at),
        )
    return ~gaps


def _assemble(inputs: list[EncodedColumn], target: EncodedColumn) -> Table:
    for coded in (*inputs, target):
        if len(coded.column.name) > MAX_TEXT:
            raise InputError(
                f"The column name {listed([coded.column.name])} is past {MAX_TEXT:,} characters. Shorten it."
            )
    x = stack([np.where(c.gaps, np.nan, c.values) if c.column.optional else c.values for c in inputs])
    schema = Schema(tuple(coded.column for coded in inputs), replace(target.column, optional=False))
    return Table(schema, x, target.values.astype("i4" if schema.target.is_nominal else "f8"))


def _check_task(task: str | None) -> None:
    if task not in (None, *TASKS):
        raise InputError(f"There is no task {task!r}. Choose {either(TASKS)}.")
