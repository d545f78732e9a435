"""Trying a recipe by cross-validation. A trial is a pure function, so it can run on any core or machine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treegen.codegen.backends.base import Cost
from treegen.codegen.header.assemble import price_header
from treegen.errors import DoesNotFit
from treegen.learn.budget import Limits
from treegen.learn.grow.targets import TrainingSet
from treegen.learn.recipe import Effort, OutOfTime, Recipe
from treegen.learn.search.speed import usual_time
from treegen.model import predictor
from treegen.model.model import Model

SHARPNESSES = 2.0 ** np.arange(-5, 5.5, 0.5)


class Fold(NamedTuple):
    train: TrainingSet
    test: TrainingSet


@dataclass(frozen=True, eq=False)
class Trial:
    """How a recipe did within some limits, on rows that it had not learned from."""

    recipe: Recipe
    limits: Limits
    model: Model  # from the first fold
    cost: Cost
    time: float  # of a usual prediction; only for comparing trials
    error: float  # the share of wrong answers, or the RMSE
    losses: np.ndarray  # by row; steadier than the error, and so what the search goes by
    sharpness: float  # the factor on its log-odds that made the best probabilities

    @property
    def loss(self) -> float:
        return float(self.losses.mean())

    @property
    def is_perfect(self) -> bool:
        return self.error == 0 and self.losses.sum() < 0.25


def try_recipe(recipe: Recipe, limits: Limits, folds: Sequence[Fold], effort: Effort) -> Trial | None:
    """Return the trial, or None if the recipe ran out of time or room."""
    try:
        effort.check_time()
        models = [recipe.learn(fold.train, limits, effort) for fold in folds]
        # A small model gets a faster layout, since generating it may use the whole budget.
        cycles = price_header(models[0], limits.board).cycles
    except (OutOfTime, DoesNotFit):
        return None
    first = models[0]
    cost = limits.cost(first)
    assert cost
    tests = [fold.test for fold in folds]
    totals = np.concatenate([predictor.totals(m, test.table.x) * m.scale for m, test in zip(models, tests)])
    y = np.concatenate([test.table.y for test in tests])
    if first.task.loss == "squared":
        error, losses, sharpness = _judge_values(totals[:, 0], y)
    else:
        if first.link == "share":
            totals /= np.maximum(totals.sum(axis=1, keepdims=True), 1e-300)
        weights = np.concatenate([test.weights for test in tests])
        error, losses, sharpness = judge_classes(totals, y, weights)
    time = usual_time(first, cycles, tests[0].table.x)
    return Trial(recipe, limits, first, cost, time, error, recipe.outlook * losses, sharpness)


def _judge_values(answers: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray, float]:
    unit = float(np.abs(y - y.mean()).max()) or 1.0  # keeps the squares of huge targets finite
    losses = ((answers - y) / unit) ** 2
    return float(losses.mean() ** 0.5 * unit), losses, 1.0


def judge_classes(totals: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray, float]:
    """A row's loss blends its error with its Brier score, at the best temperature for the totals."""
    wrong = (totals.argmax(axis=1) != y) * weights
    totals = totals - totals.max(axis=1, keepdims=True)

    @np.errstate(under="ignore")
    def brier(sharpness: float) -> np.ndarray:
        misses = np.exp(totals * sharpness)
        misses /= misses.sum(axis=1, keepdims=True)
        misses[np.arange(len(y)), y] -= 1
        return (misses**2).sum(axis=1) * weights

    sharpness = float(min(SHARPNESSES, key=lambda value: brier(value).sum()))
    return float(wrong.mean()), (wrong + brier(sharpness)) / 2.5, sharpness
