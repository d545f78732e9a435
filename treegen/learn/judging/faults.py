"""An anomaly detector learns from normal rows alone. Labelled faults only judge it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from treegen.data.splits.holdout import both_sides
from treegen.data.table import NORMAL_NAMES, Label, Table
from treegen.errors import InputError
from treegen.learn.checks import Spell, find_class
from treegen.learn.judging.plans import Judged, learn_and_judge
from treegen.learn.trainer import Trainer, rows_for
from treegen.model.quality import evaluate_on
from treegen.model.tasks.alarm import Alarm
from treegen.model.tasks.anomaly import ANSWERS, Anomaly
from treegen.progress import log
from treegen.words import counted, listed

FEWEST_ROWS = 10


def as_normal_or_not(table: Table, normal: Label | None, spell: Spell) -> Table:
    """Return the table with a target that is 0 for normal rows and 1 for all others."""
    schema = table.schema
    if not schema.classes:
        raise InputError(
            f"The target {schema.target.name!r} holds numbers, and not the labels of normal and faulty rows. "
            "Read the table with task='anomaly'."
        )
    label = _normal_class(table, spell) if normal is None else find_class(schema, normal, spell("normal"))
    is_fault = table.y != schema.classes.index(label)
    if is_fault.any():
        log.info(
            "Learning from the class %r. The other %s only judge it.", label, counted(is_fault.sum(), "row")
        )
    if np.sum(~is_fault) < FEWEST_ROWS:
        raise InputError(f"An anomaly detector needs at least {FEWEST_ROWS} normal rows. Record more.")
    table = table.timed()
    assert table.ticks is not None
    ticks = table.ticks + np.cumsum(np.diff(table.y, prepend=0) != 0)  # two kinds of fault are two runs
    schema = replace(schema, target=replace(schema.target, levels=ANSWERS, normal=label), task=Anomaly.name)
    return replace(table, schema=schema, y=is_fault.astype("i4"), ticks=ticks)


def _normal_class(table: Table, spell: Spell) -> Label:
    classes = table.schema.classes
    for name in NORMAL_NAMES:
        if named := [label for label in classes if str(label).casefold() == name]:
            return named[0]
    sizes = np.bincount(table.y)
    if sizes.max() < len(table) * 2 / 3:
        raise InputError(
            f"Which of the classes {listed(classes)} is normal? Name it with {spell('normal')}. If the "
            f"column {table.schema.target.name!r} is an input and no label, name it in {spell('keep')}."
        )
    return classes[sizes.argmax()]


def learn_and_judge_detector(
    trainer: Trainer, table: Table, fraction: float | None, leave_out: int | None, seed: int
) -> Judged:
    """Learn and judge on the normal rows as for any model, and then test on all the faults too."""
    is_fault = table.y == 1
    judged = learn_and_judge(trainer, table.take(~is_fault), fraction, leave_out, seed)
    model = judged.fitted.model
    faults = rows_for(model, table.take(is_fault))
    if not len(faults):
        return judged
    tested = np.union1d(np.flatnonzero(~is_fault)[judged.test], np.flatnonzero(is_fault))
    held = both_sides(table, (np.flatnonzero(~is_fault), tested))[1]
    rows = rows_for(model, held)
    found = evaluate_on(model, rows, "held-out")
    if 0 < rows.y.mean() < 1:
        from sklearn.metrics import roc_auc_score

        found.figures["auc"] = float(roc_auc_score(rows.y, Alarm(model).scores(rows.x)))
    if normal := judged.evaluation:
        confusion = (normal.confusion[0], found.confusion[1])
        found = replace(normal, rows=normal.rows + len(faults), confusion=confusion, figures=found.figures)
    return Judged(judged.fitted, found, held, tested)
