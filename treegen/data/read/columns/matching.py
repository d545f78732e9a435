"""Finding a model's columns in a sheet, and coding their cells as the model has them."""

from __future__ import annotations

from collections import Counter

import numpy as np

from treegen.data.read.columns.levels import label_key, match_levels, written
from treegen.data.read.columns.numbers import NO_NUMBER, only_numbers, read_numbers
from treegen.data.read.sheet import Cells, Sheet, fold, name_key, stack
from treegen.data.table import UNNAMED_TARGET, Column, Schema
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import counted, listed


def located(schema: Schema, sheet: Sheet, with_target: bool = False) -> tuple[Sheet, list[int]]:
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
        return located(schema, sheet, with_target)
    if sheet.named:
        absent = [name for name, at in zip(wanted, places) if at < 0]
        raise InputError(
            f"{sheet.source} has no column {listed(absent)}, which the model needs. "
            f"It has {listed(sheet.names, 30)}."
        )
    extra = len(sheet.names) - len(wanted)
    may_end_in_classes = extra == 1 and not with_target and sheet.is_text
    if not (extra == 0 or (may_end_in_classes and holds_known_classes(schema, sheet, -1))):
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
        at == len(sheet.names) - 1 if not schema.target.is_nominal else holds_known_classes(schema, sheet, at)
    ):
        return -1
    log.warning("Column %r is taken as the true answers.", sheet.names[at])
    return at


def holds_known_classes(schema: Schema, sheet: Sheet, at: int) -> bool:
    return None not in match_levels(schema.classes, sheet.cells[at].spelled()[0])


def coded_inputs(schema: Schema, sheet: Sheet, places: list[int]) -> np.ndarray:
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
            codes, _ = level_codes(sheet, at, column, as_codes, "are treated as missing")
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


def level_codes(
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
