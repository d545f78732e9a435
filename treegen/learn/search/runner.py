"""Where the search's trials are run: the folds, the workers, and the account of work and time."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from treegen.data.table import Table
from treegen.learn.boosting.features import Feature
from treegen.learn.budget import Limits
from treegen.learn.grow.targets import row_weights
from treegen.learn.options import Options
from treegen.learn.search import trials
from treegen.learn.search.recipe import Lesson, Recipe, plan
from treegen.learn.search.trials import Fold, Trial
from treegen.learn.trees.tree import fitted_tree
from treegen.model.model import Model

TRIAL_ROWS, FINAL_ROWS = 24_000, 80_000  # larger tables are sampled
MOST_FLASH, FLASH_PER_ROW = 64 * 1024, 40  # more would take longer and gain next to nothing
MOST_WORK, FULL_ROWS = 46e9, 1150  # the work allowed, as a Clock counts it, from this many rows up
BRIEF_WORK, MOST_JOBS = 5e9, 8
LEAST_BOOSTED = 500  # bytes
MOST_RANKED = 128
TRYING = 0.7  # the share of --time for trials; the rest is for the model that ships


class Lab:
    def __init__(self, table: Table, options: Options, empty: Model, show: Callable[[float], None]) -> None:
        self.table, self.options, self.empty, self.show = table, options, empty, show
        self.limits, self.weights = Limits.of(options), row_weights(table, options)
        self.budget = min(self.limits.flash or MOST_FLASH, MOST_FLASH, FLASH_PER_ROW * len(table))
        self.started, self.seconds = time.time(), options.time or math.inf
        self.work, self.allowed = 0.0, MOST_WORK * min(1, len(table) / FULL_ROWS)
        self.order = np.random.default_rng(options.seed).permutation(len(table))
        self.folds = self._folds()
        self.rankings: dict[int, list[list[Feature]]] = {}  # by the longest sum, then by fold
        self.trials: list[Trial] = []

    @property
    def share_of_time(self) -> float:
        return (time.time() - self.started) / (TRYING * self.seconds)

    def try_trees(self, budgets: Sequence[int | None]) -> None:
        self._keep(
            self._run([(trials.try_tree, self.folds, replace(self.options, flash=b)) for b in budgets])
        )

    def try_recipes(self, recipes: Sequence[tuple[Recipe, int]]) -> list[Trial | None]:
        """Try each prepared recipe at its budget."""
        tasks = []
        for recipe, budget in recipes:
            setting = self.empty, replace(self.limits, flash=budget), self.options.seed
            tasks.append((trials.try_recipe, recipe, self.folds, self.rankings[recipe.terms], *setting))
        return self._keep(self._run(tasks))

    def relearn(self, trial: Trial, patience: float) -> Model | None:
        """The trial's model, learned again from all the rows; None if that takes over `patience` seconds."""
        if trial.recipe is None:
            return fitted_tree(self.table, replace(self.options, flash=trial.budget))[0]
        deadline = min(time.time() + patience, self.started + self.seconds)
        wanted = self._wanted(trial.recipe.terms)
        hints = [feature for ranked in self.rankings[trial.recipe.terms][:2] for feature in ranked[:wanted]]
        lesson = self._lesson(np.sort(self.order[:FINAL_ROWS]))
        limits = replace(self.limits, flash=trial.budget)
        task = trial.recipe, lesson, hints, wanted, self.empty, limits, self.options.seed
        return trials.timed(trials.make, deadline, *task)[0]

    def prepare(self, recipes: Sequence[Recipe]) -> None:
        """Rank features for any length of sum that is new."""
        lengths = sorted({recipe.terms for recipe in recipes} - set(self.rankings), reverse=True)
        seed, count = self.options.seed, len(self.folds)
        tasks = [
            (trials.rank, f.lesson, terms, self._wanted(terms), seed) for terms in lengths for f in self.folds
        ]
        ranked = list(self._run(tasks))
        self.rankings |= {terms: ranked[at * count : (at + 1) * count] for at, terms in enumerate(lengths)}

    def _run(self, tasks: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
        deadline = self.started + TRYING * self.seconds
        # Much of a trial is Python, so only processes run trials side by side; but they are slow to start.
        is_brief = self.allowed < BRIEF_WORK or self.seconds < BRIEF_WORK / 1e9 or self.budget < LEAST_BOOSTED
        jobs = 1 if is_brief else min(MOST_JOBS, effective_n_jobs(self.options.jobs))
        parallel = Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)
        for result, work in parallel(delayed(trials.timed)(task, deadline, *rest) for task, *rest in tasks):
            self.work += work
            self.show(0.9 * min(1, max(self.work / self.allowed, self.share_of_time)))
            yield result

    def _keep(self, results: Iterator[Trial | None]) -> list[Trial | None]:
        found = []
        for trial in results:  # one by one, so that Ctrl-C loses none
            found.append(trial)
            self.trials += [trial] if trial else []
        return found

    def _folds(self) -> list[Fold]:
        """Small tables test on every quarter in turn. Large ones hold enough rows in one."""
        rows = self.order[:TRIAL_ROWS]
        rows = rows[np.argsort(self.table.y[rows], kind="stable")]  # dealt out in turn, they are stratified
        quarter = np.arange(len(rows)) % 4
        if (stretches := self.table.stretches) is not None:  # windows overlap, so deal out stretches of time
            rows = rows[stretches[rows] >= 0]
            quarter = stretches[rows] % 4
        folds = 4 if len(rows) < 2500 else 2 if len(rows) < 6000 else 1
        tests = [quarter == number for number in range(folds)]
        return [
            Fold(self._lesson(np.sort(rows[~test])), self.table.take(rows[test]), self.weights[rows[test]])
            for test in tests
        ]

    def _lesson(self, rows: np.ndarray) -> Lesson:
        return Lesson.of(self.table.take(rows), self.weights[rows], self.empty.input_type, self.options.seed)

    def _wanted(self, terms: int) -> int:
        limits, inputs = replace(self.limits, flash=self.budget), self.folds[0].lesson.inputs
        return min(
            MOST_RANKED, plan(Recipe(terms, features=0.25), limits, inputs, len(self.empty.bias)).features
        )
