"""What a user should know before believing a score, or settling for it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from treegen.data.splits.stretches import runs
from treegen.data.table import Table
from treegen.learn.checks import Spell
from treegen.learn.learners import LEARNERS
from treegen.learn.trainer import Fitted
from treegen.model.model import Model
from treegen.model.tasks.figures import Evaluation
from treegen.progress import quietly
from treegen.words import plain

TWIN_SHARE = 0.99  # of the rows, on which a column and the class must pair off one to one
TWIN_CORRELATION = 0.99999
TWIN_ROWS = 4  # for each class; with fewer, a column may pair off by chance
SIGNAL_RUN = 16  # rows in a row that could fill a window
QUICK_TREES = 15
QUICK_CELLS = 150_000
CLEAR_GAIN = 0.04  # the share of a constant answer's error that a forest must save
FEWEST_MISTAKES = 8  # with fewer to mend, no forest could be clearly better, so none is grown
CLEAR_SIGMAS = 2


def twin_notes(table: Table, spell: Spell) -> list[str]:
    """Name the columns that are the target renamed, which make any model look perfect."""
    target = plain(table.schema.target.name)
    return [
        f"the column {name!r} is just {target!r} renamed, so the score may say nothing. If the board will "
        f"not know it, learn again with {spell('drop')} {plain(name)}"
        for name, values in zip(table.schema.names, table.x.T)
        if _is_twin(values, table)
    ]


@np.errstate(all="ignore")
def _is_twin(values: np.ndarray, table: Table) -> bool:
    if not table.schema.target.is_nominal:
        return len(table) > TWIN_ROWS and bool(abs(np.corrcoef(values, table.y)[0, 1]) > TWIN_CORRELATION)
    classes = len(table.schema.classes)
    if (
        table.schema.task
        or not 1 < classes <= len(table) / TWIN_ROWS
        or len(np.unique(values[:1000])) > classes + 1
    ):
        return False
    levels, codes = np.unique(values, return_inverse=True)
    if len(levels) > classes + 1:
        return False
    counts = np.zeros((len(levels), classes))
    np.add.at(counts, (codes, table.y), 1)
    is_paired = len(set(counts.argmax(axis=0))) == classes
    return is_paired and bool((counts.max(axis=0) >= TWIN_SHARE * counts.sum(axis=0)).all())


def wants_window(table: Table, model: Model, evaluation: Evaluation) -> bool:
    """Say whether the rows are samples of a signal, and single ones leave room to do better."""
    is_signal = table.recordings is not None or bool(table.schema.rate)
    if model.window or not is_signal or any(column.is_nominal for column in table.schema.inputs):
        return False
    task = model.task
    has_room = task.error_of(evaluation.score) > CLEAR_GAIN / 2 * task.error_of(evaluation.baseline)
    return has_room and bool(np.median(np.diff(runs(table))) >= SIGNAL_RUN)


def better_forest(fitted: Fitted, tests: Table) -> float | None:
    """Return a quick forest's score on the held-out rows, if that is clearly better than the tree's."""
    tree, rows, options = fitted
    task = tree.task
    tree_losses = task.losses(task.estimates(tree, tree.answers(tests.x)), tests.y)
    constant_loss = task.losses(task.best_constant(tests.y), tests.y).mean()
    worthwhile = CLEAR_GAIN * constant_loss
    if tree_losses.mean() <= worthwhile or np.count_nonzero(tree_losses) < FEWEST_MISTAKES:
        return None
    chosen = np.random.default_rng(options.seed).permutation(len(rows))[: QUICK_CELLS // rows.x.shape[1] + 1]
    with quietly():
        forest = LEARNERS["forest"].learn(
            rows.take(np.sort(chosen)), replace(options, unknown=None, ntree=QUICK_TREES, board=None, jobs=1)
        )
    losses = task.losses(task.estimates(forest, forest.answers(tests.x)), tests.y)
    gains = tree_losses - losses
    is_clear = gains.mean() > max(worthwhile, CLEAR_SIGMAS * gains.std() / len(gains) ** 0.5)
    return task.score_of_loss(float(losses.mean())) if is_clear and losses.mean() < constant_loss else None
