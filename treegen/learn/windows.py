"""From time-ordered samples to the table of windows that a learner takes."""

from __future__ import annotations

from treegen.data.input_types import InputType
from treegen.data.splits.holdout import with_ranges
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.checks import Spell, check_whole
from treegen.learn.options import Options
from treegen.progress import log
from treegen.signals.planning import plan_window
from treegen.signals.windows import MAX_SIZE, without_gaps
from treegen.words import counted, listed


def check_window(size: int | None, stride: int | None, spell: Spell) -> tuple[int, int] | None:
    """The size and the stride, which by default is half of it."""
    if size is None:
        if stride is not None:
            raise InputError(f"{spell('stride')} is the step between windows. Give {spell('window')} too.")
        return None
    size = check_whole(spell("window"), size, 2, MAX_SIZE)
    return size, check_whole(spell("stride"), size // 2 if stride is None else stride, 1, MAX_SIZE)


def usable_samples(table: Table, size: int, stride: int, options: Options) -> tuple[Table, InputType]:
    """Return the samples that have every reading, and the type that holds them."""
    samples = without_gaps(table)
    window = plan_window(samples, size, stride, options.input_type)
    if gaps := len(table) - len(samples):
        log.warning("Left out %s with a missing reading. No window spans one.", counted(gaps, "sample"))
    return window.checked(samples, "The table"), window.sample_type


def windows_to_learn(samples: Table, size: int, stride: int, options: Options) -> Table:
    """Return a row of features for each window of the training samples."""
    window = plan_window(samples, size, stride, options.input_type)
    rows = window.table(window.schema(samples.schema), window.checked(samples, "What is not held out"))
    log.info("That makes %s to learn from.", counted(len(rows), "window"))
    if absent := [label for code, label in enumerate(samples.schema.classes) if code not in rows.y]:
        log.warning("No window to learn from has the class %s, so it is never the answer.", listed(absent))
    return with_ranges(rows)
