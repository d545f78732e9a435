"""Regression: the answer is the one total, which times the model's scale estimates a quantity."""

from __future__ import annotations

import numpy as np

from treegen.model.score_trees import ScoreTrees
from treegen.model.tasks.figures import Evaluation, Trial, ValueQuality
from treegen.model.tasks.task import Fact, Task
from treegen.model.tasks.uncertainty import root_mean_interval
from treegen.words import number, plain


class Regression(Task):
    name = "regression"
    answer = "number"
    loss = "squared"
    measure = "rmse"
    measure_title = "RMSE"

    def answers(self, totals: np.ndarray) -> np.ndarray:
        return totals[:, 0]

    def labels(self, model: ScoreTrees, answers: np.ndarray) -> np.ndarray:
        return answers * model.scale

    def label(self, model: ScoreTrees, answer: int) -> float:
        return float(answer * model.scale)

    def texts(self, model: ScoreTrees, answers: np.ndarray) -> list[str]:
        return [f"{value:.10g}" for value in self.labels(model, answers).tolist()]

    def short_text(self, model: ScoreTrees, answer: int) -> str:
        return number(self.label(model, answer))

    def describe(self, model: ScoreTrees) -> str:
        return f"{plain(model.schema.target.name)}: a quantity"

    def estimates(self, model: ScoreTrees, answers: np.ndarray) -> np.ndarray:
        return self.labels(model, answers)

    def losses(self, estimates: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return (estimates - truth) ** 2

    def best_constant(self, truth: np.ndarray) -> np.ndarray:
        return np.full(len(truth), truth.mean())

    def assess(self, model: ScoreTrees, estimates: np.ndarray, truth: np.ndarray) -> ValueQuality:
        squared = float(self.losses(estimates, truth).mean())
        variance = float(np.var(truth))
        r2 = 1 - squared / variance if variance else float(squared == 0)
        return ValueQuality(squared**0.5, float(np.abs(estimates - truth).mean()), r2, len(truth))

    def evaluate(self, model: ScoreTrees, trial: Trial, method: str) -> Evaluation:
        quality = self.assess(model, trial.estimates, trial.truth)
        low, high = root_mean_interval(self.losses(trial.estimates, trial.truth), trial.clusters)
        figures = quality.figures
        return Evaluation(
            method, quality.rows, quality.rmse, low, high, float(trial.truth.std()), (), figures
        )

    def facts(self, model: ScoreTrees, evaluation: Evaluation) -> list[Fact]:
        others = evaluation.figures
        figures = f"RMSE {number(evaluation.score)}, mean {number(others['mae'])}, R² {others['r2']:.3f}"
        return self._headline("Error", figures, "the average", evaluation)

    def score_of(self, error: float) -> float:
        return error

    def score_of_loss(self, loss: float) -> float:
        return loss**0.5

    def score_text(self, score: float) -> str:
        return number(score)
