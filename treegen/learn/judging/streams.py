"""Judging a model as a stream meets it: one answer for each event, and how steady its answers are."""

from __future__ import annotations

import numpy as np

from treegen.data.splits.stretches import runs
from treegen.data.table import Table
from treegen.learn.events import event_counts
from treegen.model.model import Model
from treegen.model.tasks.figures import Trial
from treegen.signals.smoothing import Steadiness, steadiness

NO_CLASS = -1


def event_trial(model: Model, held: Table, clusters: np.ndarray) -> Trial:
    """Test each recording. One in which the trigger finds no event, or several, counts as a wrong class."""
    window = model.window
    trigger = model.trigger
    assert window and trigger
    ends = runs(held)[:, 1] - 1
    counts = event_counts(trigger, held, window.size, window.sample_type)
    estimates = model.task.estimates(model, model.answers(window.table(model.schema, held).x))
    if not held.schema.target.is_nominal:
        return Trial(estimates, np.repeat(held.y[ends], counts), np.repeat(clusters[ends], counts))
    by_recording = np.full(len(ends), NO_CLASS)
    by_recording[counts == 1] = estimates[np.repeat(counts == 1, counts)]
    return Trial(by_recording, held.y[ends], clusters[ends])


def steadiness_on(model: Model, rows: Table) -> tuple[Steadiness, ...]:
    """Play rows as one stream, in their order, and measure the answers without smoothing and with it."""
    if not model.schema.smooth or model.task.answer == "number":
        return ()
    answers = model.answers(rows.x)
    steadied = model.steadied(answers, np.arange(len(rows)) == 0)
    return steadiness(answers, rows.y), steadiness(steadied, rows.y)
