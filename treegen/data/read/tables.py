"""Tables to learn from, out of files, DataFrames, arrays and lists."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treegen.data.read.columns.kinds import EncodedColumn, encode_input, encode_target
from treegen.data.read.columns.order import RECORDING, STEADY_RISE, comes_in_runs
from treegen.data.read.columns.roles import Names, assign_roles, find_column, group_codes, select
from treegen.data.read.files import open_sources
from treegen.data.read.formats.memory import column_cells, memory_sheet
from treegen.data.read.options import ReadOptions
from treegen.data.read.sheet import Sheet
from treegen.data.read.timing import find_timing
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
        named = {"--target": target, "--recording": recording, "--group": group}
        spare = [find_column(sheet, name, option) for option, name in named.items() if name is not None]
        sheet = unfolded_to_learn(sheet, spare, channels, window)
    unwanted = select(sheet, drop, "--drop")
    chosen = select(sheet, columns, "--columns")
    kept = chosen | select(sheet, keep, "--keep")
    roles = assign_roles(sheet, target, recording, group, unwanted, kept, task, read_options.label_from)
    kinds = _given_kinds(sheet, nominal, numeric, roles.target)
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
    found = {
        at: RECORDING
        if at == roles.recording
        else encode_input(sheet, at, kinds.get(at), exact_labels, None if at in kept else roles.starts)
        for at in wanted
    }
    found |= _sweeps(sheet, found, answers)
    if window:  # a window takes only numbers, and sketches often print a fixed word beside them
        levels = {at: c.column.levels for at, c in found.items() if isinstance(c, EncodedColumn)}
        found |= {at: "a fixed word" for at in levels if len(levels[at] or ()) == 1 and at not in kept}
    inputs = {at: column for at, column in found.items() if isinstance(column, EncodedColumn)}
    sheet.require(inputs, "Make the files match, or leave the column out with --drop.")
    dropped = _left_out(sheet, found)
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


def stack(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Return the columns as a row-major matrix, filled in blocks that stay in the cache."""
    x = np.empty((len(columns[0]), len(columns)))
    step = max(256, 32_768 // len(columns))
    for start in range(0, len(x), step):
        x[start : start + step] = np.array([column[start : start + step] for column in columns], "f8").T
    return x


def _given_kinds(sheet: Sheet, nominal: Names, numeric: Names, at_target: int) -> dict[int, str]:
    """Return the kind that the user gave each column. "all" leaves the target out."""
    kinds = dict.fromkeys(select(sheet, nominal, "--nominal", but=at_target), "nominal")
    numerics = select(sheet, numeric, "--numeric", but=at_target)
    if nominal != "all" and (both := [sheet.names[at] for at in numerics if at in kinds]):
        raise InputError(f"--nominal and --numeric both name {listed(both)}. Choose one.")
    kinds |= dict.fromkeys(numerics, "numeric")
    return kinds


def _left_out(sheet: Sheet, found: dict[int, EncodedColumn | str]) -> dict[str, str]:
    """Return why each column that is no input was left out. The user hears of them."""
    dropped = {sheet.names[at]: reason for at, reason in found.items() if isinstance(reason, str)}
    if len(dropped) == len(found):
        reasons = "; ".join(f"{name!r} is {reason}" for name, reason in list(dropped.items())[:5])
        raise InputError(
            f"{sheet.source} has no column to learn from: {reasons}. "
            "Check --separator, or insist with --keep all."
        )
    for name, reason in dropped.items():
        verb = "is" if reason == "empty" else "looks like"
        log.warning("Left out column %r: it %s %s. --keep %r keeps it.", name, verb, reason, name)

    return dropped


def _sweeps(sheet: Sheet, found: dict[int, EncodedColumn | str], target: EncodedColumn) -> dict[int, Any]:
    """Return the steadily rising columns to keep. Where that decides the result, the user chooses."""
    rising = [at for at, column in found.items() if column == STEADY_RISE]
    if not any(isinstance(column, EncodedColumn) for column in found.values()):
        return {at: encode_input(sheet, at, "numeric", True) for at in rising}
    if rising and not target.gaps.all():
        answers = target.values[~target.gaps]
        if not target.column.is_nominal:
            answers = np.searchsorted(np.quantile(answers, [1 / 3, 2 / 3]), answers)
        if comes_in_runs(answers):
            name = sheet.names[rising[0]]
            raise InputError(
                f"{sheet.source}: column {name!r} rises steadily through the file, and the target follows. "
                f"If it is a clock or a counter, leave it out with --drop {name!r}. If it is a reading, "
                f"keep it with --keep {name!r}."
            )
    return {}


def _assemble(inputs: list[EncodedColumn], target: EncodedColumn) -> Table:
    for coded in (*inputs, target):
        if len(coded.column.name) > MAX_TEXT:
            raise InputError(
                f"The column name {listed([coded.column.name])} is past {MAX_TEXT:,} characters. Shorten it."
            )
    x = stack([np.where(c.gaps, np.nan, c.values) if c.column.optional else c.values for c in inputs])
    schema = Schema(tuple(coded.column for coded in inputs), replace(target.column, optional=False))
    return Table(schema, x, target.values.astype("f8" if schema.is_regression else "i4"))


def _check_task(task: str | None) -> None:
    if task not in (None, *TASKS):
        raise InputError(f"There is no task {task!r}. Choose {either(TASKS)}.")
