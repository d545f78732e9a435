"""From a table to a model: the one way in to every learner."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from treegen.errors import InputError

if TYPE_CHECKING:
    from treegen.data.table import Label, Table
    from treegen.learn.checks import Spell
    from treegen.model.model import Model


def train(
    table: Table,
    model: str | None = None,
    holdout: float | None = None,
    leave_out: int | None = None,
    *,
    task: str | None = None,
    normal: Label | None = None,
    window: int | str | None = None,
    stride: int | None = None,
    events: bool = False,
    smooth: int | None = None,
    scheduler: str | None = None,
    spell: Spell = str,
    **options: Any,
) -> Model:
    """Learn a model, and store in its `evaluation` how good it is on data that it did not learn from.

    `model` is a key of `LEARNERS`: by default "tree", or "auto" when there is a budget. `holdout` is the
    share of rows kept aside, in the model's `holdout`, unless `leave_out` asks for that many from the end.
    With neither it is a fifth, but a small table is learned whole and cross-validated. `scheduler` is the
    address of a Dask cluster for the search. `options` are the fields of `treegen.learn.options.Options`,
    and `spell` gives their names as errors should show them.

    With `task="anomaly"` it learns from the class `normal` alone, and any other rows only judge it.

    With `window`, the rows are samples in time order. The model learns from the features of that many in a
    row, and answers after every `stride` more. With `events`, each recording is one gesture, and the model
    answers once for each in a stream. `smooth` steadies a stream's answers over that many.
    """
    from treegen.data.table import Table
    from treegen.learn.checks import check_heeded, check_options, check_task, choose_learner
    from treegen.learn.events import check_stream
    from treegen.learn.judging.faults import as_normal_or_not, learn_and_judge_detector
    from treegen.learn.judging.notes import better_forest, twin_notes, wants_window
    from treegen.learn.judging.plans import learn_and_judge
    from treegen.learn.judging.streams import steadiness_on
    from treegen.learn.trainer import EventTrainer, Trainer, rows_for
    from treegen.learn.trees.gains import with_working
    from treegen.model.tasks import TASKS

    if not isinstance(table, Table):
        raise InputError(
            f"train takes a table, not a {type(table).__name__}. Make one with treegen.read_table."
        )
    task = check_task(table, task, normal, spell)
    kind = choose_learner(model, options, task, spell)
    is_supervised = TASKS[task].is_supervised
    if not is_supervised:
        table = as_normal_or_not(table, normal, spell)
    if scheduler:
        check_heeded(kind, "scheduler", spell)
    smooth = check_stream(events, smooth, stride, spell)
    table = replace(table, schema=replace(table.schema, smooth=smooth))
    if events:
        trainer, table = EventTrainer.for_events(table, kind, options, window, spell)
    else:
        trainer, table = Trainer.for_table(table, kind, options, window, stride, spell)
    with _cluster(scheduler) if scheduler else contextlib.nullcontext():
        judge = learn_and_judge if is_supervised else learn_and_judge_detector
        judged = judge(trainer, table, holdout, leave_out, check_options(kind, options).seed)

    learned = with_working(judged.fitted.model, judged.fitted.rows)
    tests = rows_for(learned, judged.held) if judged.held else None
    evaluation = judged.evaluation
    if evaluation:
        forest = better_forest(judged.fitted, tests) if tests and model is None and kind == "tree" else None
        notes = (*twin_notes(table, spell), *evaluation.notes)
        evaluation = replace(
            evaluation, notes=notes, forest=forest, wants_window=wants_window(table, learned, evaluation)
        )
    return replace(
        learned,
        evaluation=evaluation,
        steadiness=steadiness_on(learned, tests or judged.fitted.rows),
        holdout=tests,
        held_samples=judged.held if learned.window else None,
    )


def _cluster(scheduler: str) -> contextlib.AbstractContextManager[Any]:
    from treegen.learn.search.cluster import on_cluster

    return on_cluster(scheduler)
