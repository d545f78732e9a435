"""From time-ordered samples to the table of windows that a learner takes."""

from __future__ import annotations

from dataclasses import replace

from treegen.data.splits.holdout import hold_out, with_ranges
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.checks import Spell, check_whole
from treegen.learn.options import Options
from treegen.progress import log
from treegen.signals.windows import MAX_SIZE, plan_window, without_gaps
from treegen.words import counted, listed


def check_window(size: int | None, stride: int | None, spell: Spell) -> tuple[int, int] | None:
    """The size and the stride, which by default is half of it."""
    if size is None:
        if stride is not None:
            raise InputError(f"{spell('stride')} is the step between windows. Give {spell('window')} too.")
        return None
    size = check_whole(spell("window"), size, 2, MAX_SIZE)
    return size, check_whole(spell("stride"), size // 2 if stride is None else stride, 1, MAX_SIZE)


def split_samples(
    table: Table, size: int, stride: int, holdout: float, leave_out: int | None, options: Options
) -> tuple[Table, Table, Table | None]:
    """The windows to learn from, those that are held out, and the samples of those if there are any."""
    samples = without_gaps(table)
    window = plan_window(samples, size, stride, options.input_type)
    if gaps := len(table) - len(samples):
        log.warning("Left out %s with a missing reading. No window spans one.", counted(gaps, "sample"))
    samples = window.checked(samples, "The table")
    kept, held = hold_out(samples, holdout, leave_out, options.seed, size)
    ranges = zip(window.channels, kept.schema.inputs)
    window = replace(window, channels=tuple(replace(c, low=seen.low, high=seen.high) for c, seen in ranges))

    rows = window.table(window.schema(table.schema.target), window.checked(kept, "What is not held out"))
    rows = with_ranges(rows)
    log.info("That makes %s to learn from.", counted(len(rows), "window"))
    if absent := [label for code, label in enumerate(table.schema.classes) if code not in rows.y]:
        log.warning("No window to learn from has the class %s, so it is never the answer.", listed(absent))
    tests = window.table(rows.schema, held)
    if not tests and (holdout if leave_out is None else leave_out):
        log.warning("Too few samples could be held out to fill a window.")
    return rows, tests, held if tests else None
