"""The ways to learn a model and judge it, and the choice among them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from treegen.data.splits.folds import Split, folds_of
from treegen.data.splits.holdout import SHARE, both_sides, check_share, held_units, last_rows, with_ranges
from treegen.data.splits.repeats import distinct_rows
from treegen.data.splits.stretches import runs
from treegen.data.splits.units import Units, find_units
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.judging.streams import event_trial
from treegen.learn.learners import learners_that_heed
from treegen.learn.trainer import EventTrainer, Fitted, Trainer, rows_for
from treegen.model.model import Model
from treegen.model.tasks.figures import Evaluation, Trial
from treegen.progress import log, quietly
from treegen.words import counted

SMALL_TABLE = 50  # with fewer examples than this, none can be spared
FEWEST_JUDGED = 8  # with fewer than this, cross-validation says nothing
TRUTH_TABLE_ROWS = 1024
TRUTH_TABLE_VALUES = 4  # the most that a numeric column of a truth table takes
FOLDS = 5
SEARCH_FOLDS = 3  # since each is a whole search
FEW_GROUPS = 100  # with fewer, the luck of which groups are held out moves the score by points
QUICK_CELLS = 300_000  # a table up to this size is worth learning from twice
BLOCKS = 8  # the held-out rows of a log count as this many independent tests at most


@dataclass(frozen=True, eq=False)
class Judged:
    fitted: Fitted
    evaluation: Evaluation | None
    held: Table | None = None  # rows or samples that the model did not learn from
    test: np.ndarray = field(default_factory=lambda: np.arange(0))  # where those are in the table


def learn_and_judge(
    trainer: Trainer, table: Table, fraction: float | None, leave_out: int | None, seed: int
) -> Judged:
    """Obey a `fraction` or `leave_out` if there is one, and else judge in the way that suits the table."""
    check_share(SHARE if fraction is None else fraction, seed)
    if fraction == 0 or leave_out == 0:
        return Judged(trainer.fit(with_ranges(table)), None)
    units = find_units(table, trainer.window)
    if leave_out is not None:
        return _hold_out(trainer, units, last_rows(table, leave_out), "from the end of the data")
    if fraction is None and not trainer.window and _is_truth_table(table):
        return _learn_by_heart(trainer, table)
    if fraction is None and _examples(trainer, units) < SMALL_TABLE:
        return _learn_from_all(trainer, units, seed)
    split = held_units(units, SHARE if fraction is None else fraction, seed)
    if units.kind == "groups" and not len(split[1]):
        raise InputError(
            f"No group of {table.group!r} can be held out, since each has a class that the others lack. "
            f"Record each class in at least two groups, or drop {trainer.spell('group')}."
        )
    judged = _hold_out(trainer, units, split, f"({units.description})")
    if fraction is not None or _is_search(trainer) or not judged.evaluation:
        return judged
    if units.kind == "groups" and len(units) < FEW_GROUPS:
        evaluation = _cross_validate(trainer, judged.fitted.model, units, seed)
        return replace(judged, evaluation=evaluation or judged.evaluation)
    if units.drifts and table.x.size <= QUICK_CELLS:
        return replace(judged, evaluation=_worse_end(trainer, judged.fitted.model, judged.evaluation, units))
    return judged


def _hold_out(trainer: Trainer, units: Units, split: Split, how: str) -> Judged:
    kept, held = both_sides(units.table, split)
    fitted = trainer.fit(kept)
    if not len(rows_for(fitted.model, held)):
        log.warning("Too little could be held out to judge the model. Record more, or longer.")
        return Judged(fitted, None)
    trial = _trial(fitted.model, units, split[1])
    method = f"on {counted(len(trial.truth), f'held-out {_noun(trainer)}')} {how}"
    return Judged(fitted, fitted.model.task.evaluate(fitted.model, trial, method), held, split[1])


def _learn_by_heart(trainer: Trainer, table: Table) -> Judged:
    """A truth table has no unseen rows, so there is nothing to generalise to and no noise to prune."""
    if trainer.kind in learners_that_heed("prune") and trainer.given.get("prune") is None:
        trainer = trainer.changed(prune=False)
    fitted = trainer.fit(with_ranges(table))
    model = fitted.model
    trial = Trial(model.task.estimates(model, model.answers(table.x)), table.y, np.arange(len(table)))
    method = f"on the {len(table):,} rows that it learned from, which list every combination of the inputs"
    evaluation = model.task.evaluate(model, trial, method)
    return Judged(fitted, replace(evaluation, low=evaluation.score, high=evaluation.score))


def _learn_from_all(trainer: Trainer, units: Units, seed: int) -> Judged:
    if seconds := trainer.given.get("time"):
        trainer = trainer.changed(time=seconds / (SEARCH_FOLDS + 1))
    fitted = trainer.fit(with_ranges(units.table))
    if _examples(trainer, units) < FEWEST_JUDGED:
        return Judged(fitted, None)
    return Judged(fitted, _cross_validate(trainer, fitted.model, units, seed))


def _cross_validate(trainer: Trainer, model: Model, units: Units, seed: int) -> Evaluation | None:
    """Judge `model` by models that are learned in the same way from each fold's training rows."""
    splits = folds_of(units, SEARCH_FOLDS if _is_search(trainer) else FOLDS, seed)
    if not (trials := _trials(trainer, units, splits)):
        return None
    trial = Trial(*map(np.concatenate, zip(*trials)))
    rows = counted(len(trial.truth), _noun(trainer))
    return model.task.evaluate(
        model, trial, f"by {len(splits)}-fold cross-validation on {rows} ({units.description})"
    )


def _worse_end(trainer: Trainer, model: Model, forward: Evaluation, units: Units) -> Evaluation:
    """Test on the start of a drifting log too. Drift that passes for a class seldom does so at both ends."""
    if not (trials := _trials(trainer, units, [held_units(replace(units, from_start=True), SHARE, 0)])):
        return forward
    rows = counted(len(trials[0].truth), _noun(trainer))
    backward = model.task.evaluate(
        model, trials[0], f"on the first {rows}, with a model learned from later ones"
    )
    worse, better = sorted((forward, backward), key=lambda found: -model.task.error_of(found.score))
    note = (
        "the readings drift, so both ends of the log were tested: this is the worse, and the other got "
        + model.task.score_text(better.score)
    )
    return replace(worse, notes=(*worse.notes, note))


def _trials(trainer: Trainer, units: Units, splits: Sequence[Split]) -> list[Trial]:
    """Learn and test on each split. There are no trials if a part is too little to learn from."""
    try:
        with quietly():
            models = [trainer.fit(both_sides(units.table, split)[0]).model for split in splits]
    except InputError as error:
        log.info("A part of the data could not be learned from, to test on the rest. %s", error)
        return []
    trials = [_trial(model, units, test) for model, (_, test) in zip(models, splits)]
    return [trial for trial in trials if len(trial.truth)]


def _trial(model: Model, units: Units, test: np.ndarray) -> Trial:
    held = units.table.take(test)
    clusters = units.numbers[test]
    if model.trigger:
        return event_trial(model, held, clusters)
    rows = rows_for(model, held)
    if units.kind == "stretches":
        clusters = np.unique(clusters, return_inverse=True)[1]
        clusters = test[0] + clusters * min(BLOCKS, clusters.max() + 1) // (clusters.max() + 1)
    if model.window:
        clusters = clusters[model.window.starts(held)]
    return Trial(model.task.estimates(model, model.answers(rows.x)), rows.y, clusters)


def _examples(trainer: Trainer, units: Units) -> int:
    """Count the windows, or else the rows apart from repeats."""
    if trainer.shape:
        size, stride = trainer.shape
        return int(((np.diff(runs(units.table)) - size) // stride + 1).clip(0).sum())
    return len(units) if units.kind == "repeats" and len(units) < len(units.table) / 2 else len(units.table)


def _is_truth_table(table: Table) -> bool:
    if len(table) > TRUTH_TABLE_ROWS or len(table.schema.classes) < 2 or not np.ptp(table.y):
        return False
    counts = [len(np.unique(values)) for values in table.x.T]
    is_discrete = all(c.is_nominal or n <= TRUTH_TABLE_VALUES for c, n in zip(table.schema.inputs, counts))
    has_several = sum(count > 1 for count in counts) > 1
    return is_discrete and has_several and math.prod(counts) == len(distinct_rows(table.x)[0]) == len(table)


def _is_search(trainer: Trainer) -> bool:
    return trainer.kind in learners_that_heed("time")


def _noun(trainer: Trainer) -> str:
    if isinstance(trainer, EventTrainer):
        return "event"
    return "window" if trainer.window else "row"
