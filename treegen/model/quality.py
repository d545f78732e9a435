"""How well answers match the true labels."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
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
    def score(self) -> float:
        return self.accuracy

    @property
    def recall(self) -> np.ndarray:
        """By class; NaN for one with no rows."""
        with np.errstate(invalid="ignore"):
            return np.diag(self.confusion) / self.confusion.sum(axis=1)

    @property
    def precision(self) -> np.ndarray:
        """How often each class was right when it was the answer; NaN for one that never was."""
        with np.errstate(invalid="ignore"):
            return np.diag(self.confusion) / self.confusion.sum(axis=0)

    @property
    def f1(self) -> np.ndarray:
        """The harmonic mean of each class's recall and precision; NaN for one with no rows or answers."""
        with np.errstate(invalid="ignore"):
            return 2 * np.diag(self.confusion) / (self.confusion.sum(axis=0) + self.confusion.sum(axis=1))


@dataclass(frozen=True)
class ValueQuality:
    rmse: float
    mae: float
    r2: float
    rows: int

    @property
    def score(self) -> float:
        return self.rmse


Quality = ClassQuality | ValueQuality


@dataclass(frozen=True)
class Evaluation:
    """How good a model was found to be on data that it had not learned from. It holds no rows."""

    method: str  # how the data were chosen, in words: "on 30 held-out rows"
    rows: int
    score: float  # in the task's measure
    low: float  # the ends of a 95% interval for the score
    high: float
    baseline: float  # the score of the best constant answer
    confusion: tuple[tuple[int, ...], ...] = ()  # [true class][answered class]
    figures: dict[str, float] = field(default_factory=dict)  # the task's other measures
    notes: tuple[str, ...] = ()  # what a user should know before believing the score


def assess(model: Model, table: Table, answers: np.ndarray | None = None) -> Quality:
    """Score `answers`, by default the host's, on a table with rows."""
    return model.task.assess(model, model.answers(table.x) if answers is None else answers, table.y)
