"""What every task must say: what an answer is, how it is scored and how it is shown."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Literal

import numpy as np

from treegen.data.table import Label
from treegen.errors import InputError
from treegen.model.score_trees import ScoreTrees
from treegen.model.tasks.alarm import Alarm
from treegen.model.tasks.figures import Evaluation, Quality, Trial

Fact = tuple[str, str]  # a title, or "" to go on with the one before, and a text


class Task(ABC):
    name: str  # as `--task` and the model file spell it
    # An answer is the index of the highest total, or the only total as a signed fixed-point number.
    answer: Literal["class", "number"]
    loss: Literal["log", "squared"]  # what a learner makes small
    measure: str  # the main figure of quality, as JSON and CSV name it
    measure_title: str
    is_supervised = True  # if not, it learns from normal rows alone, and any labels only judge it

    @abstractmethod
    def answers(self, totals: np.ndarray) -> np.ndarray:
        """Turn (rows, outputs) totals into what `NAME_predict` returns."""

    @abstractmethod
    def labels(self, model: ScoreTrees, answers: np.ndarray) -> np.ndarray:
        """Put answers in the user's terms."""

    @abstractmethod
    def label(self, model: ScoreTrees, answer: int) -> Label:
        """Put one answer in the user's terms, even an impossible one from a faulty board."""

    @abstractmethod
    def texts(self, model: ScoreTrees, answers: np.ndarray) -> list[str]:
        """Write answers in full, as `predict` prints them."""

    @abstractmethod
    def short_text(self, model: ScoreTrees, answer: int) -> str:
        """Write an answer for a sentence or a picture."""

    @abstractmethod
    def describe(self, model: ScoreTrees) -> str:
        """Say in a few words what the model predicts, and which answers it can give."""

    @abstractmethod
    def estimates(self, model: ScoreTrees, answers: np.ndarray) -> np.ndarray:
        """Code answers as a table codes its targets."""

    @abstractmethod
    def losses(self, estimates: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Return how wrong each estimate is. The task's measure follows from their mean."""

    @abstractmethod
    def best_constant(self, truth: np.ndarray) -> np.ndarray:
        """Return the estimates of the best model that ignores its inputs."""

    @abstractmethod
    def assess(self, model: ScoreTrees, estimates: np.ndarray, truth: np.ndarray) -> Quality:
        """Score estimates against the true targets."""

    @abstractmethod
    def evaluate(self, model: ScoreTrees, trial: Trial, method: str) -> Evaluation:
        """Score a trial, with the score's uncertainty and baseline."""

    @abstractmethod
    def facts(self, model: ScoreTrees, evaluation: Evaluation) -> list[Fact]:
        """Write an evaluation as the lines of a summary."""

    @abstractmethod
    def score_of(self, error: float) -> float:
        """Turn an error, where less is better, into the task's measure."""

    def error_of(self, score: float) -> float:
        """Undo `score_of`. For every measure so far, that is the same step again."""
        return self.score_of(score)

    def score_of_loss(self, loss: float) -> float:
        """Turn the mean of `losses` into the task's measure."""
        return self.score_of(loss)

    @abstractmethod
    def score_text(self, score: float) -> str:
        """Write a value of the task's measure."""

    def alarm(self, model: ScoreTrees) -> Alarm | None:
        """Return the score and level that decide the model's answers, if they do."""
        return None

    def unknown_answer(self, model: ScoreTrees) -> int | None:
        """Return the answer that stands for a row unlike any class, if there is one."""
        return None

    def leaf_text(self, model: ScoreTrees, scores: np.ndarray) -> str | None:
        """Write what a leaf adds to the totals, where that is neither a vote for a class nor a quantity."""
        return None

    def suits(self, model: ScoreTrees) -> bool:
        """Say whether a model, which may come from a damaged file, has the parts that this task needs."""
        return model.schema.target.is_nominal == (self.answer == "class")

    def beats_baseline(self, evaluation: Evaluation) -> bool:
        """Say whether the model was clearly better than a constant answer."""
        worst = max(self.error_of(evaluation.low), self.error_of(evaluation.high))
        return worst < self.error_of(evaluation.baseline)

    def score_columns(self, model: ScoreTrees, x: np.ndarray) -> dict[str, np.ndarray]:
        """Return what `predict --scores` prints after the answer, by heading."""
        return {}

    def _interval_text(self, evaluation: Evaluation) -> str:
        return f"{self.score_text(evaluation.low)} to {self.score_text(evaluation.high)}"

    def _headline(self, title: str, figures: str, constant: str, evaluation: Evaluation) -> list[Fact]:
        """Write a score with how it was measured, its uncertainty and its baseline."""
        beside = f"always answering {constant} gets {self.score_text(evaluation.baseline)}"
        if evaluation.low < evaluation.high:
            beside = f"likely {self._interval_text(evaluation)} (95% interval); {beside}"
        found = [(title, f"{figures} {evaluation.method}"), ("", beside)]
        if self.error_of(evaluation.score) >= self.error_of(evaluation.baseline):
            found.append(("Warning", f"the model is no better than always answering {constant}"))
        elif not self.beats_baseline(evaluation):
            found.append(("Warning", f"the model may be no better than always answering {constant}"))
        return found

    def probabilities(self, model: ScoreTrees, totals: np.ndarray) -> np.ndarray:
        raise InputError(f"A model for {self.name} has no class probabilities. Use predict.")
