"""The figures in which tasks say how good a model is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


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
        """The share of each class that was found; NaN for one with no rows."""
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

    @property
    def figures(self) -> dict[str, float]:
        return {}

    def to_json(self, classes: Sequence[object]) -> dict[str, object]:
        return {"classes": list(classes), "confusion": self.confusion.tolist()}


@dataclass(frozen=True)
class ValueQuality:
    rmse: float
    mae: float
    r2: float
    rows: int

    @property
    def score(self) -> float:
        return self.rmse

    @property
    def accuracy(self) -> None:
        """A quantity is never simply right or wrong."""
        return None

    @property
    def figures(self) -> dict[str, float]:
        """These measures stand beside the score."""
        return {"mae": self.mae, "r2": self.r2}

    def to_json(self, classes: Sequence[object]) -> dict[str, object]:
        return dict(vars(self))


Quality = ClassQuality | ValueQuality


class Trial(NamedTuple):
    """What a model said about rows that it had not learned from."""

    estimates: np.ndarray  # coded as a table's targets are
    truth: np.ndarray
    clusters: np.ndarray  # rows that share a number are not independent tests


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
    forest: float | None = None  # the score of a quick forest, where that is clearly better
    wants_window: bool = False  # the rows are samples of a signal, and it learned from one at a time
