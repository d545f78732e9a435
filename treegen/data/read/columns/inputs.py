"""Which columns of a sheet become inputs, and why the others do not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from treegen.data.read.columns.kinds import EncodedColumn, encode_input
from treegen.data.read.columns.order import RECORDING, STEADY_RISE, comes_in_runs
from treegen.data.read.columns.roles import Names, Roles, select
from treegen.data.read.sheet import Sheet
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import listed


def choose_inputs(
    sheet: Sheet,
    wanted: Sequence[int],
    kinds: dict[int, str],
    kept: set[int],
    roles: Roles,
    target: EncodedColumn,
    exact: bool,
    for_windows: bool,
) -> tuple[dict[int, EncodedColumn], dict[str, str]]:
    """Return the inputs by their place in the sheet, and by name why each other column was left out."""
    found = {
        at: RECORDING
        if at == roles.recording
        else encode_input(sheet, at, kinds.get(at), exact, None if at in kept else roles.starts)
        for at in wanted
    }
    found |= _sweeps(sheet, found, target)
    if for_windows:  # a window takes only numbers, and sketches often print a fixed word beside them
        levels = {at: c.column.levels for at, c in found.items() if isinstance(c, EncodedColumn)}
        found |= {at: "a fixed word" for at in levels if len(levels[at] or ()) == 1 and at not in kept}
    inputs = {at: column for at, column in found.items() if isinstance(column, EncodedColumn)}
    sheet.require(inputs, "Make the files match, or leave the column out with --drop.")
    return inputs, _left_out(sheet, found)


def given_kinds(sheet: Sheet, nominal: Names, numeric: Names, at_target: int) -> dict[int, str]:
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
    swept: dict[int, Any] = {at: encode_input(sheet, at, "numeric", True) for at in rising}
    if not any(isinstance(column, EncodedColumn) for column in found.values()):
        return swept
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
    return {at: coded for at, coded in swept.items() if not coded.column.whole}
