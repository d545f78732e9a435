"""From a table to a model: the one way in to every learner."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from treegen.errors import InputError
from treegen.learn.learners import LEARNERS

if TYPE_CHECKING:
    from treegen.data.table import Table
    from treegen.learn.checks import Spell
    from treegen.model.model import Model


def train(
    table: Table,
    model: str | None = None,
    holdout: float = 0.2,
    leave_out: int | None = None,
    *,
    window: int | None = None,
    stride: int | None = None,
    scheduler: str | None = None,
    spell: Spell = str,
    **options: Any,
) -> Model:
    """Learn a model, keeping some rows aside in its `holdout` to judge and validate it.

    `model` is a key of `LEARNERS`: by default "tree", or "auto" when there is a budget. `holdout` is the
    share of rows kept aside, unless `leave_out` asks for that many from the end. `scheduler` is the address
    of a Dask cluster for the search. `options` are the fields of `treegen.learn.options.Options`, and
    `spell` gives their names as errors should show them.

    With `window`, the rows are samples in time order. The model learns from the features of that many in a
    row, and answers after every `stride` more.
    """
    from treegen.data.input_types import choose_input_type
    from treegen.data.splits.holdout import hold_out
    from treegen.data.table import Table
    from treegen.learn.checks import check_against, check_heeded, check_options, choose_learner
    from treegen.learn.trees.gains import with_working
    from treegen.learn.windows import check_window, split_samples

    if not isinstance(table, Table):
        raise InputError(
            f"train takes a table, not a {type(table).__name__}. Make one with treegen.read_table."
        )
    kind = choose_learner(model, options)
    if shape := check_window(window, stride, spell):
        rows, held, samples = split_samples(
            table, *shape, holdout, leave_out, check_options(kind, options, spell)
        )
        assert rows.schema.window
        chosen = check_against(rows.schema, kind, options, spell)
        chosen = replace(chosen, input_type=rows.schema.window.feature_type.name)
    else:
        chosen, samples = check_against(table.schema, kind, options, spell), None
        # The held-out rows go to the board too, so the type has to hold them.
        chosen = replace(chosen, input_type=choose_input_type(table, chosen.input_type).name)
        rows, held = hold_out(table, holdout, leave_out, chosen.seed)
    if scheduler is None:
        learned = LEARNERS[kind].learn(rows, chosen)
    else:
        from treegen.learn.search.cluster import on_cluster

        check_heeded(kind, "scheduler", spell)
        with on_cluster(scheduler):
            learned = LEARNERS[kind].learn(rows, chosen)
    return replace(with_working(learned, rows), holdout=held or None, held_samples=samples)
