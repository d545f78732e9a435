"""The search's tasks. Each is a pure function of its arguments, so it can run on any core or machine."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from treegen.codegen.fit import Cost
from treegen.data.table import Table
from treegen.errors import DoesNotFit
from treegen.learn.boosting.features import Feature
from treegen.learn.boosting.ranking import rank_features
from treegen.learn.budget import CLOSE_FIT, Limits
from treegen.learn.options import Options
from treegen.learn.search.clock import Clock, OutOfTime
from treegen.learn.search.recipe import Attempt, Lesson, Recipe
from treegen.learn.trees.tree import fitted_tree
from treegen.model import predictor
from treegen.model.model import Model

Result = TypeVar("Result")

SLACK = 0.08  # the share of its budget that a trial model may leave unused
SHARPNESSES = 2.0 ** np.arange(-5, 5.5, 0.5)


@dataclass(frozen=True, eq=False)
class Fold:
    lesson: Lesson
    test: Table
    test_weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Trial:
    """How a recipe, or None for a plain tree, did on rows that it had not learned from."""

    recipe: Recipe | None
    budget: int | None
    model: Model  # from the first fold
    cost: Cost
    error: float
    losses: np.ndarray  # by row; steadier than the error, and so what the search goes by
    sharpness: float  # the factor on its log-odds that made the best probabilities

    @property
    def loss(self) -> float:
        return float(self.losses.mean())

    @property
    def is_perfect(self) -> bool:
        return self.error == 0 and self.losses.sum() < 0.25


def timed(task: Callable[..., Result], deadline: float, *arguments: Any) -> tuple[Result | None, float]:
    """A task's result, or None if it ran out of time or room; and the work that it took."""
    clock = Clock(deadline)
    try:
        clock.check()
        return task(clock, *arguments), clock.work
    except (OutOfTime, DoesNotFit):
        return None, clock.work


def rank(clock: Clock, lesson: Lesson, terms: int, wanted: int, seed: int) -> list[Feature]:
    return rank_features(lesson.table, lesson.inputs, lesson.weights, terms, wanted, seed, clock)


def try_tree(clock: Clock, folds: Sequence[Fold], options: Options) -> Trial | None:
    models = [fitted_tree(fold.lesson.table, options)[0] for fold in folds]
    clock.work += sum(1e8 + 150 * fold.lesson.table.x.size for fold in folds)
    return _judge(None, Limits.of(options), models, Limits.of(options).cost(models[0]), folds)


def try_recipe(
    clock: Clock,
    recipe: Recipe,
    folds: Sequence[Fold],
    rankings: Sequence[Sequence[Feature]],
    empty: Model,
    limits: Limits,
    seed: int,
) -> Trial | None:
    """Costing is slow, so the first fold says how many splits fit, and the others follow."""
    models, splits, cost = list[Model](), 0, None
    for fold, ranked in zip(folds, rankings):
        attempt = Attempt(recipe, fold.lesson, ranked, empty, limits, seed, clock)
        if not models:
            splits = attempt.most_splits(SLACK)
            cost = attempt.cost(splits)
        if splits:
            attempt.finish(splits)
            models.append(attempt.model())
        steps_a_row = len(attempt.booster.members) + len(attempt.features)
        clock.work += attempt.booster.work + 40 * len(fold.test) * steps_a_row
        if not splits:
            return None
    return _judge(recipe, limits, models, cost, folds)


def make(
    clock: Clock,
    recipe: Recipe,
    lesson: Lesson,
    hints: Sequence[Feature],
    wanted: int,
    empty: Model,
    limits: Limits,
    seed: int,
) -> Model | None:
    """The model to ship, which keeps the limits exactly."""
    ranked = rank_features(
        lesson.table, lesson.inputs, lesson.weights, recipe.terms, wanted, seed, clock, hints
    )
    attempt = Attempt(recipe, lesson, ranked, empty, limits, seed, clock)
    attempt.finish(attempt.most_splits(CLOSE_FIT))
    return attempt.within_limits()


def _judge(
    recipe: Recipe | None, limits: Limits, models: Sequence[Model], cost: Cost | None, folds: Sequence[Fold]
) -> Trial | None:
    if cost is None:
        return None
    totals = np.concatenate([predictor.totals(m, fold.test.x) * m.scale for m, fold in zip(models, folds)])
    y, weights = np.concatenate([f.test.y for f in folds]), np.concatenate([f.test_weights for f in folds])
    trial = functools.partial(Trial, recipe, limits.flash, models[0], cost)
    if models[0].schema.is_regression:
        unit = float(np.abs(y - y.mean()).max()) or 1.0
        losses = ((totals[:, 0] - y) / unit) ** 2
        return trial(float(losses.mean() ** 0.5 * unit), losses, 1.0)
    wrong = (totals.argmax(axis=1) != y) * weights
    if recipe is None:
        totals /= totals.sum(axis=1, keepdims=True)
    totals -= totals.max(axis=1, keepdims=True)

    def brier(sharpness: float) -> np.ndarray:
        odds = np.exp(totals * sharpness)
        odds /= odds.sum(axis=1, keepdims=True)
        odds[np.arange(len(y)), y] -= 1
        return (odds**2).sum(axis=1) * weights

    sharpness = float(min(SHARPNESSES, key=lambda value: brier(value).sum()))
    return trial(float(wrong.mean()), (wrong + brier(sharpness)) / 2.5, sharpness)
