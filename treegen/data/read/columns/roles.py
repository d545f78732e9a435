"""Which columns are the target, the recording and the group."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from treegen.data.read.columns.file_labels import (
    SPLITS,
    fill_labels,
    label_cells,
    label_source,
    labels_from,
    tell_labels,
)
from treegen.data.read.columns.levels import label_key, written
from treegen.data.read.columns.order import names_recordings
from treegen.data.read.columns.target import find_target
from treegen.data.read.columns.timing import recording_starts
from treegen.data.read.options import LABEL_SOURCES
from treegen.data.read.sheet import Sheet, find_name, fold
from treegen.data.table import NORMAL_NAMES, target_name
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import listed

Names = str | int | Iterable[str | int] | None  # a list of names or positions, or "a,b"


@dataclass(frozen=True, eq=False)
class Roles:
    target: int
    recording: int | None
    group: int | None
    starts: np.ndarray  # by row: whether a recording starts there
    labelled: bool  # False if the target was made up, for an anomaly detector
    file_labels: dict[str, str]


def assign_roles(
    sheet: Sheet,
    target: str | int | None,
    recording: str | int | None,
    group: str | int | None,
    unwanted: set[int],
    kept: set[int],
    task: str | None,
    label_from: str | None,
) -> Roles:
    """Where no column is the target, one is added to the sheet."""
    target = sheet.target if target is None else target
    at_target = None if target is None else find_column(sheet, target, "--target")
    if group in LABEL_SOURCES and sheet.files and find_name(sheet.names, group) is None:
        sheet.cells.append(label_cells(sheet, labels_from(sheet.files, str(group))))
        sheet.names.append(str(group))
    at_group = None if group is None else find_column(sheet, group, "--group")
    if recording is None:
        free = (at for at in range(len(sheet.names)) if at not in kept and at != at_target)
        at_recording = next((at for at in free if names_recordings(sheet.names[at])), None)
    else:
        at_recording = find_column(sheet, recording, "--recording")
    if at_target is not None and (label_from or at_target in (at_group, at_recording)):
        raise InputError(
            "The --target cannot also be the --group or the --recording, nor come with --label-from."
        )
    starts = recording_starts(sheet, at_recording)
    if at_target is None and not label_from:
        free_columns = sorted(set(range(len(sheet.names))) - unwanted - {at_group, at_recording})
        if task == "regression" or (task == "classification" and len(sheet.files) < 2 and sheet.has_labels):
            named = [at for at in free_columns if fold(sheet.names[at]) == "label"]
            at_target = (named or free_columns or [0])[-1]
        else:
            if (
                task == "anomaly"
            ):  # it may have no label at all, so --keep can claim the last column as an input
                free_columns = [at for at in free_columns if at not in kept]
            at_target = find_target(sheet, free_columns, starts, task != "anomaly", group)
        if at_target is not None and len(sheet.files) > 1:
            log.info(
                "The labels are in the column %r, so the files' names are not used.", sheet.names[at_target]
            )
    if at_target is not None:
        return Roles(at_target, at_recording, at_group, starts, True, fill_labels(sheet, at_target))

    labels = _file_labels(sheet, label_from, group, is_needed=task != "anomaly")
    sheet.cells.append(
        label_cells(sheet, list(labels.values()) or [NORMAL_NAMES[0]] * max(1, len(sheet.files)))
    )
    sheet.names.append(target_name("label", sheet.names))
    return Roles(len(sheet.names) - 1, at_recording, at_group, starts, bool(labels), labels)


def _file_labels(sheet: Sheet, part: str | None, group: object, is_needed: bool) -> dict[str, str]:
    """An anomaly detector takes the names as labels only if they say which files are normal."""
    if not sheet.files:
        if is_needed:
            raise InputError(f"{sheet.source} has no label column, and no file name to take a label from.")
        return {}
    if not (part or is_needed):
        part = next(
            (
                p
                for p in ("folder", "name")
                if set(NORMAL_NAMES) & set(map(fold, labels_from(sheet.files, p)))
            ),
            None,
        )
        if part is None or len(set(labels_from(sheet.files, part))) == 1:
            return {}
    part = part or label_source(sheet.files, group)
    labels = labels_from(sheet.files, part)
    tell_labels(sheet.files, labels, part)
    if is_needed and len(set(labels)) == 1 < len(set(labels_from(sheet.files, "full-name"))):
        log.warning("All files get one label. If their numbers are classes, give --label-from full-name.")
    outer = sorted(set(labels_from(sheet.files, "outer-folder"))) if part == "folder" and not group else []
    if len(outer) > 1 and not all(map(SPLITS.fullmatch, outer)):
        log.warning(
            "If the folders %s are people or machines, hold them out with --group outer-folder. If they are "
            "the classes, give --label-from outer-folder.",
            listed(outer, 3),
        )
    return dict(zip(sheet.files, labels))


def group_codes(sheet: Sheet, at: int) -> np.ndarray:
    """Return each row's group. Spellings such as `Ann` and `ann` are one person."""
    sheet.require([at], "Each file needs its --group.")
    values, codes = written(sheet, at)
    numbers: dict[object, int] = {}
    recode = [-1 if value is None else numbers.setdefault(label_key(value), len(numbers)) for value in values]
    groups = np.array([*recode, -1], "i4")[codes]
    if (groups < 0).any():
        raise InputError(
            f"{sheet.where((groups < 0).argmax(), at)} is empty. With --group, each row needs one."
        )
    return groups


def select(sheet: Sheet, names: Names, option: str, but: int | None = None) -> set[int]:
    if names is None:
        return set()
    if isinstance(names, str):
        if names == "all":
            return set(range(len(sheet.names))) - {but}
        names = [names] if find_name(sheet.names, names) is not None else filter(None, names.split(","))
    return {find_column(sheet, name, option) for name in (names if isinstance(names, Iterable) else [names])}


def find_column(sheet: Sheet, name: str | int, option: str) -> int:
    if (at := find_name(sheet.names, name)) is None:
        raise InputError(
            f"{option}: {sheet.source} has no column {name!r}. It has {listed(sheet.names, 30)}."
        )
    return at
