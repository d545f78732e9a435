"""What every task must say: what an answer is, how it is scored and how it is shown."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Literal

import numpy as np

from treegen.errors import InputError

if TYPE_CHECKING:
    from treegen.data.table import Label
    from treegen.model.model import Model
    from treegen.model.quality import Quality


class Task(ABC):
    name: str  # as `--task` and the model file spell it
    # An answer is the index of the highest total, or the only total as a signed fixed-point number.
    answer: Literal["class", "number"]
    loss: Literal["log", "squared"]  # what a learner makes small
    measure: str  # the main figure of quality, as JSON and CSV name it
    measure_title: str

    @abstractmethod
    def answers(self, totals: np.ndarray) -> np.ndarray:
        """Turn (rows, outputs) totals into what `NAME_predict` returns."""

    @abstractmethod
    def labels(self, model: Model, answers: np.ndarray) -> np.ndarray:
        """Put answers in the user's terms."""

    @abstractmethod
    def label(self, model: Model, answer: int) -> Label:
        """Put one answer in the user's terms, even an impossible one from a faulty board."""

    @abstractmethod
    def texts(self, model: Model, answers: np.ndarray) -> list[str]:
        """Write answers in full, as `predict` prints them."""

    @abstractmethod
    def short_text(self, model: Model, answer: int) -> str:
        """Write an answer for a sentence or a picture."""

    @abstractmethod
    def describe(self, model: Model) -> str:
        """Say in a few words which answers the model can give."""

    @abstractmethod
    def assess(self, model: Model, answers: np.ndarray, truth: np.ndarray) -> Quality:
        """Score answers against the true targets."""

    @abstractmethod
    def score_of(self, error: float) -> float:
        """Turn an error, where less is better, into the task's measure."""

    @abstractmethod
    def score_text(self, score: float) -> str:
        """Write a value of the task's measure."""

    def probabilities(self, model: Model, totals: np.ndarray) -> np.ndarray:
        raise InputError(f"A model for {self.name} has no class probabilities. Use predict.")
