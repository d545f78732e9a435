"""How well answers match the true labels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from treegen.data.table import Table
from treegen.model.model import Model


@dataclass(frozen=True, eq=False)
class ClassQuality:
    confusion: np.ndarray  # [true class, answered class]
    rows: int  # includes rows of classes that the model does not know

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion) / self.rows)

    @property
    def recall(self) -> np.ndarray:
        """By class; NaN for one with no rows."""
        with np.errstate(invalid="ignore"):
            return np.diag(self.confusion) / self.confusion.sum(axis=1)


@dataclass(frozen=True)
class ValueQuality:
    rmse: float
    mae: float
    r2: float
    rows: int


Quality = ClassQuality | ValueQuality


def assess(model: Model, table: Table, answers: np.ndarray | None = None) -> Quality:
    """Score `answers`, by default the host's, on a table with rows. A class code of -1 is always wrong."""
    answers = model.answers(table.x) if answers is None else answers
    if model.schema.is_regression:
        errors = model.labels(answers) - table.y
        squared, spread = float(np.mean(errors**2)), float(np.var(table.y))
        r2 = 1 - squared / spread if spread else float(squared == 0)
        return ValueQuality(squared**0.5, float(np.abs(errors).mean()), r2, len(table))
    classes = len(model.schema.classes)
    known = (table.y >= 0) & (answers >= 0) & (answers < classes)
    confusion = np.zeros((classes, classes), int)
    np.add.at(confusion, (table.y[known], answers[known]), 1)
    return ClassQuality(confusion, len(table))
