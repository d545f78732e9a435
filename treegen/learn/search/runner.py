"""Running the search's trials: the folds, the workers, and the time allowed."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from treegen.data.splits.folds import folds
from treegen.errors import DoesNotFit
from treegen.learn.budget import Limits
from treegen.learn.grow.targets import TrainingSet
from treegen.learn.network.recipe import NetworkRecipe
from treegen.learn.options import Options
from treegen.learn.recipe import Effort, OutOfTime, Recipe
from treegen.learn.search import trials
from treegen.learn.search.trials import Fold, Trial
from treegen.model.model import Model

TRIAL_ROWS = 18_000  # larger tables are sampled
TEST_ROWS = 6000
FINAL_ROWS = 80_000
ENOUGH_TESTS = 1200  # rows; no more of the four folds are run once they have tested this many
FINAL_PASSES = 3
USUAL_TRIALS = 14  # for the progress bar
SMALL_TABLE = 150  # rows; their trials are done before worker processes would have started
MOST_JOBS = 8
TRYING = 0.7  # the share of --time for trials; the rest is for the model that ships


class TrialRunner:
    def __init__(
        self, data: TrainingSet, options: Options, started: float, show: Callable[[float], None]
    ) -> None:
        self.data = data
        self.options = options
        self.show = show
        self.started = started
        self.seconds = options.time or math.inf
        self.trials: list[Trial] = []
        self.folds: list[Fold] = []
        for train, test in folds(data.table, 4, options.seed):
            if sum(len(fold.test.table) for fold in self.folds) < ENOUGH_TESTS:
                self.folds.append(Fold(self._sample(train, TRIAL_ROWS), self._sample(test, TEST_ROWS)))

    @property
    def is_out_of_time(self) -> bool:
        return time.time() > self.started + TRYING * self.seconds

    def run(self, wanted: Sequence[tuple[Recipe, Limits]]) -> None:
        """Try each recipe within its limits, and add the results to `trials`."""
        if self.options.unknown:  # that is a test in a tree, which a network has no place for
            wanted = [pair for pair in wanted if not isinstance(pair[0], NetworkRecipe)]
        effort = Effort(
            self.options.seed, len(self.folds) ** -0.75, deadline=self.started + TRYING * self.seconds
        )
        # Much of a trial is Python, so only processes run trials side by side; but they are slow to start.
        is_brief = len(self.data.table) < SMALL_TABLE or self.seconds < 5
        jobs = 1 if is_brief else min(MOST_JOBS, effective_n_jobs(self.options.jobs))
        parallel = Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)
        tasks = (delayed(trials.try_recipe)(recipe, limits, self.folds, effort) for recipe, limits in wanted)
        for trial in parallel(tasks):  # one by one, so that Ctrl-C loses none
            if trial:
                self.trials.append(trial)
            self.show(0.8 * min(1, len(self.trials) / USUAL_TRIALS))

    def relearn(self, trial: Trial, patience: float) -> Model | None:
        """Learn the trial's model again from all the rows, unless that takes over `patience` seconds."""
        deadline = min(time.time() + patience, self.started + self.seconds)
        data = self._sample(np.arange(len(self.data.table)), FINAL_ROWS)
        try:
            return trial.recipe.learn(
                data, trial.limits, Effort(self.options.seed, FINAL_PASSES, True, deadline)
            )
        except (OutOfTime, DoesNotFit):
            return None

    def _sample(self, rows: np.ndarray, most: int) -> TrainingSet:
        if len(rows) > most:
            rows = np.sort(np.random.default_rng(self.options.seed).choice(rows, most, replace=False))
        return self.data.take(rows)
