"""Tables to learn from, out of files, DataFrames, arrays and lists."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treegen.data.read.association import decides, is_related
from treegen.data.read.bookkeeping import RECORDING, ROW_NUMBER, is_named_so, judge_numbers, names_recordings
from treegen.data.read.formats import open_sheet
from treegen.data.read.formats.memory import column_cells, memory_sheet
from treegen.data.read.kinds import Coded, code_input, code_target
from treegen.data.read.numbers import read_numbers
from treegen.data.read.sheet import Cells, Sheet, Spelling, find_name
from treegen.data.size_limits import MAX_TEXT
from treegen.data.splits.holdout import with_ranges
from treegen.data.table import Schema, Table, target_name
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import counted, listed

Names = str | int | Iterable[str | int] | None  # a list of names or positions, or "a,b"
TASKS = ("classification", "regression", "anomaly")


@dataclass(frozen=True, eq=False)
class Understood:
    """A table, and what was left out to make it."""

    table: Table
    dropped: dict[str, str]  # why, by column
    unlabelled: int  # rows
    line_of: Callable[[int], int]  # where a row of the table came from


def read_table(source: Any, target: str | int | None = None, nominal: Names = None, **options: Any) -> Table:
    """The table in a file ("-" is standard input), a DataFrame, an array or lists of rows.

    The target is the last column unless named, and `nominal` is "all" or names. For the other
    options see `understand` and `Spelling`.
    """
    return understand(source, target, nominal, **options).table


def understand(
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
    task: str | None = None,
    exact_labels: bool = False,
    **spelling: Any,
) -> Understood:
    """`columns` are the only inputs; `keep` ("all" or names) saves those that look like row numbers.

    `recording` is the column that tells recordings apart, by default one that is called so. It is no input.
    """
    _check_task(task)
    sheet = open_sheet(source, Spelling(**spelling), labels=[-1 if target is None else target])
    if not sheet.rows:
        raise InputError(f"{sheet.source} has no rows to learn from.")
    unwanted = _select(sheet, drop, "--drop")
    if recording is None:
        at_recording = next((at for at, name in enumerate(sheet.names) if names_recordings(name)), None)
    else:
        unwanted.add(at_recording := _find(sheet, recording, "--recording"))
    at_group = None if group is None else _find(sheet, group, "--group")
    if at_group is not None:
        unwanted.add(at_group)
    labelled = task != "anomaly" or target is not None or bool(read_numbers(sheet, -1).words)
    if not labelled:
        sheet.names.append(target_name("label", sheet.names))
        sheet.cells.append(Cells(values=["normal"], codes=np.zeros(sheet.rows, "i4")))
    if task == "anomaly":
        task = "classification"
    at_target = _find_target(sheet, sheet.target if target is None else target, unwanted)
    kinds = _given_kinds(sheet, nominal, numeric, at_target)
    task = task or {"nominal": "classification", "numeric": "regression"}.get(kinds.get(at_target, ""))

    chosen = _select(sheet, columns, "--columns")
    kept = chosen | _select(sheet, keep, "--keep")
    wanted = sorted((chosen or set(range(len(sheet.names)))) - unwanted - {at_target})
    if not wanted:
        raise InputError(
            f"{sheet.source} has no input column beside the target {sheet.names[at_target]!r}. "
            "Check --separator, --columns and --drop."
        )
    if target is None and task is None and sheet.target is None:
        _refuse_bookkeeping(sheet, at_target)
    answers = code_target(sheet, at_target, task, exact_labels)
    found = {at: code_input(sheet, at, kinds.get(at), exact_labels, at in kept) for at in wanted}
    if at_recording == at_target or (recording is None and at_recording in kept):
        at_recording = None
    elif at_recording in found:
        found[at_recording] = RECORDING
    found |= _sweeps(sheet, found, answers)
    dropped = _left_out(sheet, found)
    table = _assemble([coded for coded in found.values() if isinstance(coded, Coded)], answers)
    recording = None if at_recording is None else sheet.names[at_recording]
    table = replace(table, ticks=sheet.ticks(at_recording), recording=recording, labelled=labelled)
    table = replace(table, schema=replace(table.schema, rate=rate))
    if at_recording is not None and len(sheet.cells[at_recording].spelled()[0]) > 1:
        table = replace(table, recordings=sheet.cells[at_recording].spelled()[1])
    if at_group is not None:
        table = replace(table, groups=sheet.cells[at_group].spelled()[1], group=sheet.names[at_group])
    if answers.column.optional:
        table = with_ranges(table.timed().take(labelled_rows(sheet, at_target, answers.gaps)))
        gaps = np.isnan(table.x).any(axis=0).tolist()
        inputs = tuple(replace(column, optional=gap) for column, gap in zip(table.schema.inputs, gaps))
        table = replace(table, schema=replace(table.schema, inputs=inputs))
    if len(table.schema.classes) == 1 and labelled:
        log.warning("The target, column %r, has only one class. Check --target.", sheet.names[at_target])

    def line_of(row: int) -> int:
        row = int(np.flatnonzero(~answers.gaps)[row])
        return sheet.line_of(row) if sheet.line_of else row + 1

    return Understood(table, dropped, sheet.rows - len(table), line_of)


def table_from(
    X: Any,
    y: Any,
    nominal: Names = None,
    *,
    task: str | None = None,
    names: Sequence[str] | None = None,
    target: str | None = None,
) -> Table:
    """A table of every row and column of X, with the labels of y as they are.

    Columns without names are called x0, x1, ...
    """
    _check_task(task)
    sheet = memory_sheet(X, Spelling(), names, "X")
    cells, rows = column_cells(y, "y")
    if rows != sheet.rows or not rows or not sheet.names:
        raise InputError(
            f"X has {counted(sheet.rows, 'row')} and {counted(len(sheet.names), 'column')}, and y has "
            f"{counted(rows, 'value')}. Give at least one row and column, and a value of y for each row."
        )
    nominals = _select(sheet, nominal, "nominal")
    inputs = [
        code_input(sheet, at, "nominal" if at in nominals else None, True, True)
        for at in range(len(sheet.names))
    ]
    if cells.numbers is None:  # labels are the caller's own objects, even "", "?" and "3"
        values = cells.spelled()[0]
        if task != "regression" and not cells.levels and all(isinstance(value, str) for value in values):
            cells.kind, cells.levels = "nominal", sorted(values)
    name = target or getattr(y, "name", None)
    name = target_name(name if isinstance(name, str) else "y", sheet.names)
    labels = Sheet("y", [name], [cells], rows, is_text=False)
    answers = code_target(labels, 0, task, True)
    if answers.column.optional:
        raise InputError(f"y is missing in row {answers.gaps.argmax() + 1}. Fill it, or leave the row out.")
    return _assemble([coded for coded in inputs if isinstance(coded, Coded)], answers)


def labelled_rows(sheet: Sheet, at: int, gaps: np.ndarray) -> np.ndarray:
    """A mask of the rows that have a target. The user hears of the others."""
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
    """Columns as a row-major matrix, filled in blocks that stay in the cache."""
    x = np.empty((len(columns[0]), len(columns)))
    step = max(256, 32_768 // len(columns))
    for start in range(0, len(x), step):
        x[start : start + step] = np.array([column[start : start + step] for column in columns], "f8").T
    return x


def _given_kinds(sheet: Sheet, nominal: Names, numeric: Names, at_target: int) -> dict[int, str]:
    """By column. "all" leaves the target out."""
    kinds = dict.fromkeys(_select(sheet, nominal, "--nominal", but=at_target), "nominal")
    numerics = _select(sheet, numeric, "--numeric", but=at_target)
    if nominal != "all" and (both := [sheet.names[at] for at in numerics if at in kinds]):
        raise InputError(f"--nominal and --numeric both name {listed(both)}. Choose one.")
    kinds |= dict.fromkeys(numerics, "numeric")
    return kinds


def _left_out(sheet: Sheet, found: dict[int, Coded | str]) -> dict[str, str]:
    """Why each column that is no input was left out. The user hears of them."""
    dropped = {sheet.names[at]: reason for at, reason in found.items() if isinstance(reason, str)}
    if len(dropped) == len(found):
        reasons = "; ".join(f"{name!r} is {reason}" for name, reason in list(dropped.items())[:5])
        raise InputError(f"{sheet.source} has no column to learn from: {reasons}. Insist with --keep all.")
    for name, reason in dropped.items():
        verb = "is" if reason == "empty" else "looks like"
        log.warning("Left out column %r: it %s %s. --keep %r keeps it.", name, verb, reason, name)

    return dropped


def _refuse_bookkeeping(sheet: Sheet, at: int) -> None:
    """A log that ends in its row number or clock would otherwise be learned as a regression."""
    if not is_named_so(name := sheet.names[at]):
        return
    numbers = read_numbers(sheet, at).numbers
    if reason := judge_numbers(name, numbers, not (np.floor(numbers) < numbers).any(), False):
        raise InputError(
            f"{sheet.source}: the last column, {name!r}, looks like {reason}. Name the target with --target."
        )


def _sweeps(sheet: Sheet, found: dict[int, Coded | str], target: Coded) -> dict[int, Coded]:
    """Columns that count like row numbers, but are not named so and are all that there is to learn from."""
    others, sweeps = [coded for coded in found.values() if isinstance(coded, Coded)], {}
    for at, name in enumerate(sheet.names):
        if found.get(at) != ROW_NUMBER or is_named_so(name):
            continue
        counter = code_input(sheet, at, "numeric", True, True)
        assert isinstance(counter, Coded)
        if not others or (decides(counter, target) and not any(is_related(c, target) for c in others)):
            sweeps[at] = counter
            log.warning(
                "Kept column %r: it counts like a row number, but no other column tells of the target. "
                "--drop %r leaves it out.",
                *(name, name),
            )
    return sweeps


def _assemble(inputs: list[Coded], target: Coded) -> Table:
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
        raise InputError(f"There is no task {task!r}. Choose {' or '.join(TASKS)}.")


def _find_target(sheet: Sheet, name: str | int | None, unwanted: set[int]) -> int:
    if name is not None:
        return _find(sheet, name, "--target")
    return max(set(range(len(sheet.names))) - unwanted, default=0)


def _select(sheet: Sheet, names: Names, option: str, but: int | None = None) -> set[int]:
    if names is None:
        return set()
    if isinstance(names, str):
        if names == "all":
            return set(range(len(sheet.names))) - {but}
        names = [names] if find_name(sheet.names, names) is not None else filter(None, names.split(","))
    return {_find(sheet, name, option) for name in (names if isinstance(names, Iterable) else [names])}


def _find(sheet: Sheet, name: str | int, option: str) -> int:
    if (at := find_name(sheet.names, name)) is None:
        raise InputError(
            f"{option}: {sheet.source} has no column {name!r}. It has {listed(sheet.names, 30)}."
        )
    return at
