"""How well answers match the true labels."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from treegen.model.tasks.figures import Evaluation, Quality, Trial
from treegen.words import counted

if TYPE_CHECKING:
    from treegen.data.table import Table
    from treegen.model.model import Model


def evaluate_on(model: Model, table: Table, adjective: str, answers: np.ndarray | None = None) -> Evaluation:
    """Evaluate `answers`, by default the host's, on rows that someone else chose, such as "given" ones."""
    answers = model.answers(table.x) if answers is None else answers
    clusters = np.arange(len(table)) if table.recordings is None else table.recordings
    rows = counted(len(table), f"{adjective} {'window' if model.window else 'row'}")
    trial = Trial(model.task.estimates(model, answers), table.y, clusters)
    return model.task.evaluate(model, trial, f"on {rows}")


def assess(model: Model, table: Table, answers: np.ndarray | None = None) -> Quality:
    """Score `answers`, by default the host's, on a table with rows."""
    answers = model.answers(table.x) if answers is None else answers
    return model.task.assess(model, model.task.estimates(model, answers), table.y)
