"""Regression: the answer is the one total, which times the model's scale estimates a quantity."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from treegen.model.quality import ValueQuality
from treegen.model.tasks.task import Task
from treegen.words import number

if TYPE_CHECKING:
    from treegen.model.model import Model


class Regression(Task):
    name = "regression"
    answer = "number"
    loss = "squared"
    measure = "rmse"
    measure_title = "RMSE"

    def answers(self, totals: np.ndarray) -> np.ndarray:
        return totals[:, 0]

    def labels(self, model: Model, answers: np.ndarray) -> np.ndarray:
        return answers * model.scale

    def label(self, model: Model, answer: int) -> float:
        return float(answer * model.scale)

    def texts(self, model: Model, answers: np.ndarray) -> list[str]:
        return [f"{value:.10g}" for value in self.labels(model, answers).tolist()]

    def short_text(self, model: Model, answer: int) -> str:
        return number(self.label(model, answer))

    def describe(self, model: Model) -> str:
        return "a quantity"

    def assess(self, model: Model, answers: np.ndarray, truth: np.ndarray) -> ValueQuality:
        errors = self.labels(model, answers) - truth
        squared = float(np.mean(errors**2))
        variance = float(np.var(truth))
        r2 = 1 - squared / variance if variance else float(squared == 0)
        return ValueQuality(squared**0.5, float(np.abs(errors).mean()), r2, len(truth))

    def score_of(self, error: float) -> float:
        return error

    def score_text(self, score: float) -> str:
        return number(score)
