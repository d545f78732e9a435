"""The budget search: the most accurate model that fits, judged on the training rows alone."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn import trials
from treegen.learn.features import Feature
from treegen.learn.limits import Limits
from treegen.learn.menu import STARTERS, choices_for
from treegen.learn.options import Options
from treegen.learn.recipe import Lesson, Recipe, plan
from treegen.learn.targets import empty_model, row_weights
from treegen.learn.tree import fitted_tree
from treegen.learn.trials import Fold, Trial
from treegen.learn.tuner import Tuner
from treegen.model.model import Model, SearchPoint
from treegen.progress import log, progress_bar

FEW_ROWS = 30  # with fewer, no trial could tell one model from another
SEARCH_ROWS, FINAL_ROWS = 30_000, 150_000  # larger tables are sampled
MOST_FLASH, FLASH_PER_ROW = 64 * 1024, 40  # more would take longer and gain next to nothing
LEAST_BOOSTED = 500  # bytes
MOST_WORK, FULL_ROWS = 45e9, 2500  # the work allowed, from this many rows up
BATCH = 4  # recipes tried at once; fixed, so that the number of cores changes nothing
TRYING = 0.7  # the share of --time for trials; the rest is for the model that ships
MUCH_SMALLER, NOISE = 0.6, 0.5  # a share of the bytes; standard errors


def learn_auto(table: Table, options: Options) -> Model:
    empty = empty_model(table, options, "boost")
    options = replace(options, input_type=empty.input_type.name)
    if len(table) < FEW_ROWS or np.ptp(table.y) == 0:
        _check_pick(options, 1)
        log.info("There is too little here to compare models on, so this is a plain tree.")
        return fitted_tree(table, options)[0]
    search = Search(table, options, empty)
    with progress_bar("Searching", 1) as show:
        try:
            search.explore(show)
        except KeyboardInterrupt:
            log.warning("Interrupted. Finishing the best model so far; press Ctrl-C again to skip even that.")
        points = search.frontier()
        if not points:
            return fitted_tree(table, options)[0]
        _check_pick(options, len(points))
        chosen = points[options.pick - 1] if options.pick else search.favourite(points)
        chosen, model = search.ship(chosen, points)
    costs = [search.limits.cost(model) if point is chosen else point.cost for point in points]
    listed = tuple(
        SearchPoint(_title(model if point is chosen else point.model), *cost, point.error, point is chosen)
        for point, cost in zip(points, costs)
        if cost
    )
    return replace(model, flash=options.flash, search=listed)


class Search:
    def __init__(self, table: Table, options: Options, empty: Model) -> None:
        self.table, self.options, self.empty = table, options, empty
        self.limits, self.weights = Limits.of(options), row_weights(table, options)
        self.budget = min(self.limits.flash or MOST_FLASH, MOST_FLASH, FLASH_PER_ROW * len(table))
        self.started, self.time = time.time(), options.time or math.inf
        self.order = np.random.default_rng(options.seed).permutation(len(table))
        self.work, self.allowed = 0.0, MOST_WORK * min(1, len(table) / FULL_ROWS) ** 0.8
        self.trials: list[Trial] = []
        self.rankings: dict[int, list[list[Feature]]] = {}  # by the longest sum, then by fold
        self.tuner: Tuner | None = None
        self.show: Callable[[float], None] = lambda done: None

    def explore(self, show: Callable[[float], None]) -> None:
        self.show, self.folds = show, self._folds()
        self._add(self._run([(trials.try_tree, self.folds, self._within(self.limits.flash))]))
        if self.budget >= LEAST_BOOSTED:
            self.tuner = tuner = Tuner(choices_for(self.folds[0].lesson), self.options.seed)
            batch = list(dict.fromkeys(map(tuner.nearest, STARTERS)))
            while batch:
                before = self.work
                for recipe, trial in zip(batch, self._try([(recipe, self.budget) for recipe in batch])):
                    tuner.losses[recipe] = trial.loss if trial else None
                each = (self.work - before) / len(batch)
                is_over = (
                    self.work + (BATCH + 2) * each > self.allowed or self._share_of_time() > TRYING * 0.8
                )
                batch = (
                    [] if is_over or any(trial.loss < 1e-9 for trial in self.trials) else tuner.suggest(BATCH)
                )
        self._try_smaller()

    def _try_smaller(self) -> None:
        """The best recipe at half the size, a quarter and so on, and below that a tree."""
        if not (best := self._best()):
            return
        sizes = [best.cost.flash >> halvings for halvings in range(1, (best.cost.flash // 100).bit_length())]
        if recipe := best.recipe:
            self._try([(recipe.scaled(size / self.budget), size) for size in sizes if size >= LEAST_BOOSTED])
        tree = min((trial.cost.flash for trial in self.trials if trial.recipe is None), default=0)
        small = [size for size in sizes if size < (min(tree, LEAST_BOOSTED) if recipe else tree)]
        self._add(self._run([(trials.try_tree, self.folds, self._within(size)) for size in small]))

    def frontier(self) -> list[Trial]:
        """The best trial and, smallest first, those that nothing smaller beats."""
        if not (best := self._best()):
            return []
        points: list[Trial] = []
        for trial in sorted(self.trials, key=lambda trial: (trial.cost.flash, trial.loss)):
            is_rival = trial.cost.flash < MUCH_SMALLER * best.cost.flash or trial.recipe is None
            if trial is best or (is_rival and (not points or trial.loss < points[-1].loss)):
                points.append(trial)
        return points

    def favourite(self, points: Sequence[Trial]) -> Trial:
        """The best, unless a much smaller one is as good within noise."""
        best = self._best() or points[-1]
        half_a_row = 0 if self.table.schema.is_regression else 0.5
        for trial in points:
            extra = trial.losses - best.losses
            noise = max(half_a_row, NOISE * float(extra.std()) * len(extra) ** 0.5)
            if trial.cost.flash < MUCH_SMALLER * best.cost.flash and extra.sum() <= noise:
                return trial
        return best

    def ship(self, chosen: Trial, points: Sequence[Trial]) -> tuple[Trial, Model]:
        """Learn the chosen point again from all the rows or, failing that, take a trial's own model."""
        try:
            if chosen.recipe is None:
                return chosen, fitted_tree(self.table, self._within(chosen.budget or None))[0]
            lesson, limits = self._lesson(self.order[:FINAL_ROWS]), replace(self.limits, flash=chosen.budget)
            task = (
                chosen.recipe,
                lesson,
                self._wanted(chosen.recipe.terms),
                self.empty,
                limits,
                self.options.seed,
            )
            if model := trials.timed(trials.make, self.started + self.time, *task)[0]:
                return chosen, trials.calibrated(model, chosen)
        except KeyboardInterrupt:
            log.warning("Interrupted. Keeping the best model so far, which learned from part of the rows.")
        for trial in sorted(points, key=lambda trial: (trial is not chosen, trial.loss)):
            if self.limits.allow(trial.model):
                return trial, trials.calibrated(trial.model, trial)
        return points[0], fitted_tree(self.table, self.options)[0]

    def _best(self) -> Trial | None:
        believed = self.tuner.believed() if self.tuner else {}

        def loss(trial: Trial) -> float:
            is_tuned = trial.recipe in believed and trial.budget == self.budget
            return believed[trial.recipe] if trial.recipe and is_tuned else trial.loss

        return min(self.trials, key=loss, default=None)

    def _try(self, recipes: Sequence[tuple[Recipe, int]]) -> list[Trial | None]:
        seed, lessons = self.options.seed, [fold.lesson for fold in self.folds]
        new = sorted({recipe.terms for recipe, _ in recipes} - set(self.rankings), reverse=True)
        ranked = list(
            self._run(
                [(trials.rank, one, terms, self._wanted(terms), seed) for terms in new for one in lessons]
            )
        )
        for at, terms in enumerate(new):
            self.rankings[terms] = ranked[at * len(lessons) : (at + 1) * len(lessons)]
        tasks = [
            (
                trials.try_recipe,
                recipe,
                self.folds,
                self.rankings[recipe.terms],
                self.empty,
                replace(self.limits, flash=size),
                seed,
            )
            for recipe, size in recipes
        ]
        return self._add(self._run(tasks))

    def _run(self, tasks: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
        deadline = self.started + TRYING * self.time
        parallel = Parallel(self.options.jobs, prefer="threads", return_as="generator", batch_size=1)
        for result, work in parallel(delayed(trials.timed)(task, deadline, *rest) for task, *rest in tasks):
            self.work += work
            self.show(min(0.95, max(self.work / self.allowed, self._share_of_time())))
            yield result

    def _add(self, results: Iterator[Trial | None]) -> list[Trial | None]:
        found = []
        for trial in results:  # one by one, so that Ctrl-C loses none
            found.append(trial)
            self.trials += [trial] if trial else []
        return found

    def _folds(self) -> list[Fold]:
        """Small tables test on every row in turn. Large ones hold enough in one part."""
        rows = self.order[:SEARCH_ROWS]
        rows = rows[np.argsort(self.table.y[rows], kind="stable")]  # dealt out in turn, they are stratified
        part = np.arange(len(rows)) % 4
        tests = [part == number for number in range(4 if len(rows) < 2500 else 2 if len(rows) < 6000 else 1)]
        return [
            Fold(self._lesson(np.sort(rows[~test])), self.table.take(rows[test]), self.weights[rows[test]])
            for test in tests
        ]

    def _lesson(self, rows: np.ndarray) -> Lesson:
        return Lesson.of(self.table.take(rows), self.weights[rows], self.empty.input_type, self.options.seed)

    def _wanted(self, terms: int) -> int:
        limits, inputs = replace(self.limits, flash=self.budget), self.folds[0].lesson.inputs
        return plan(Recipe(terms), limits, inputs, len(self.table.schema.classes)).features

    def _within(self, flash: int | None) -> Options:
        return replace(self.options, flash=flash)

    def _share_of_time(self) -> float:
        return (time.time() - self.started) / self.time


def _check_pick(options: Options, count: int) -> None:
    if options.pick and options.pick > count:
        raise InputError(f"There is no point {options.pick} in this search. Choose --pick from 1 to {count}.")


def _title(model: Model) -> str:
    inputs = len(model.used_inputs)
    return f"{model.kind}: {model.size_text}, {inputs} input{'s' * (inputs != 1)}"
