"""Files with a whole window on each line, as NanoEdge AI Studio takes them: x0 y0 z0 x1 y1 z1 and so on."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treegen.data.read.columns.numbers import only_numbers, read_numbers
from treegen.data.read.sheet import Cells, Sheet
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import counted

WIDE = 16  # a line with fewer numbers is one sample


def window_columns(sheet: Sheet) -> list[int]:
    """Return the columns that could be a window: many numeric ones, unnamed or numbered."""
    if len(sheet.names) < WIDE:
        return []
    numbered = [at for at, name in enumerate(sheet.names) if re.search(r"\d", name)]
    found = [at for at in numbered if not read_numbers(sheet, at).is_wordy]
    return found if len(found) >= WIDE else []


def channel_names(sheet: Sheet, columns: Sequence[int], count: int) -> list[str]:
    """Return `x`, `y` and `z` for a header of `x0, y0, z0, x1, ...`, or else `channel1` and so on."""
    stems = [re.sub(r"[-_ ]?\d+(?!.*\d)", "", sheet.names[at]) for at in columns[:count]]
    if sheet.named and all(stems) and len(set(stems)) == count:
        return stems
    return [f"channel{at + 1}" for at in range(count)]


def unfolded(sheet: Sheet, columns: Sequence[int], names: Sequence[str]) -> Sheet:
    """Return a row for each sample, and a recording for each line. Other columns repeat along their line."""
    length, left_over = divmod(len(columns), len(names))
    if left_over or not length:
        raise InputError(
            f"{sheet.source} has {counted(len(columns), 'number')} on a line, which do not divide into "
            f"{counted(len(names), 'channel')}. Check --channels, and name any label column with --target."
        )
    log.info("Each line is read as %s of %s.", counted(length, "sample"), counted(len(names), "channel"))
    numbers = np.column_stack([only_numbers(sheet, at, read_numbers(sheet, at)) for at in columns])
    others = sorted(set(range(len(sheet.names))) - set(columns))
    lines = np.repeat(np.arange(sheet.rows), length)
    rest = replace(sheet, cells=[sheet.cells[at] for at in others], breaks=None).take(lines)
    return replace(
        rest,
        names=[*names, *(sheet.names[at] for at in others)],
        cells=[*(Cells(channel) for channel in numbers.reshape(-1, len(names)).T), *rest.cells],
        named=True,
        has_labels=bool(others),
        takes=lines,
    )


def unfolded_to_learn(
    sheet: Sheet, spare: Sequence[int], channels: int | None, window: int | str | None
) -> Sheet:
    """Return the sheet, unfolded if the user gave `channels`, or a `window` that fills its lines exactly."""
    columns = [at for at in window_columns(sheet) if at not in spare]
    if channels and channels == len(columns):
        return sheet
    if channels:
        numeric = [
            at for at in range(len(sheet.names)) if at not in spare and not read_numbers(sheet, at).is_wordy
        ]
        return unfolded(sheet, columns or numeric, channel_names(sheet, columns or numeric, channels))
    if not (window or sheet.named) and len(columns) > 4 * WIDE:
        log.info("If each line is a whole window, give its length in --window to learn from its features.")
    if not (columns and window):
        return sheet
    if isinstance(window, int) and window >= WIDE / 2 and len(columns) % window == 0:
        return unfolded(sheet, columns, channel_names(sheet, columns, len(columns) // window))
    if not sheet.named and len(columns) > 4 * WIDE:
        raise InputError(
            f"{sheet.source} has {len(columns):,} numbers on a line, as if each line were a whole window. "
            "Say how many channels take turns there, as in --channels 3, or give "
            f"--channels {len(columns)} if each line is one sample."
        )
    return sheet
