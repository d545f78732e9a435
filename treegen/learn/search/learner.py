"""The budget search: the most accurate model that fits, judged on the training rows alone."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.grow.targets import empty_model
from treegen.learn.options import Options
from treegen.learn.search.menu import choices_for, starters_for
from treegen.learn.search.runner import LEAST_BOOSTED, Lab
from treegen.learn.search.trials import Trial
from treegen.learn.search.tuner import Tuner
from treegen.learn.trees.tree import fitted_tree
from treegen.model.model import Model, SearchPoint
from treegen.progress import log, progress_bar
from treegen.words import counted

FEW_ROWS = 30  # with fewer, no trial could tell one model from another
LEAST_TREE = 100  # bytes
TUNING_FLASH = 5000  # well above this, recipes are tuned here, where trials are quick, and then scaled up
BATCH = 4  # recipes tried at once; fixed, so that the number of cores changes nothing
MUCH_SMALLER = 0.6  # of the bytes
NOISE = 0.5  # standard errors
PATIENCE = 3  # seconds after Ctrl-C


def learn_auto(table: Table, options: Options) -> Model:
    empty = empty_model(table, options, "boost")
    options = replace(options, input_type=empty.input_type.name)
    if len(table) < FEW_ROWS or np.ptp(table.y) == 0:
        _check_pick(options, 1)
        log.info("There is too little here to compare models on, so this is a plain tree.")
        return fitted_tree(table, options)[0]
    with progress_bar("Searching", 1) as show:
        search, patience = Search(Lab(table, options, empty, show)), math.inf
        try:
            search.explore()
        except KeyboardInterrupt:
            log.warning("Interrupted. Keeping the best model so far.")
            patience = PATIENCE
        if not (points := search.frontier()):
            return fitted_tree(table, options)[0]
        _check_pick(options, len(points))
        chosen = points[options.pick - 1] if options.pick else search.favourite(points)
        model = search.ship(chosen, patience)
    shipped = replace(chosen, model=model, cost=search.lab.limits.cost(model) or chosen.cost)
    listed = tuple(_listed(shipped if point is chosen else point, point is chosen) for point in points)
    return replace(model, flash=options.flash, search=listed)


class Search:
    def __init__(self, lab: Lab) -> None:
        self.lab, self.tuner = lab, Tuner(choices_for(lab.folds[0].lesson), lab.options.seed)
        is_large = lab.budget > 1.5 * TUNING_FLASH and lab.limits.cycles is None
        self.tuning_flash = TUNING_FLASH if is_large else lab.budget

    def explore(self) -> None:
        self.lab.try_trees([self.lab.limits.flash])
        if self.lab.budget >= LEAST_BOOSTED:
            self._tune()
        self._try_other_sizes()

    def _tune(self) -> None:
        lab, tuner = self.lab, self.tuner
        scaled = (r.scaled(self.tuning_flash / TUNING_FLASH) for r in starters_for(lab.folds[0].lesson))
        starters = list(dict.fromkeys(map(tuner.nearest, scaled)))
        batch, starters, later = starters[:2], starters[2:], 1 + 1.6 * (lab.budget / self.tuning_flash - 1)
        while batch:
            lab.prepare(batch)
            before = lab.work
            found = lab.try_recipes([(recipe, self.tuning_flash) for recipe in batch])
            tuner.record(batch, [trial.loss if trial else None for trial in found])
            each = (lab.work - before) / len(batch)
            if lab.share_of_time > 0.7 or any(trial.is_perfect for trial in lab.trials):
                return
            has_room = lab.work + (BATCH + later) * each < lab.allowed
            batch, starters = starters or (tuner.suggest(BATCH) if has_room else []), []

    def _try_other_sizes(self) -> None:
        """The two best recipes at the full budget; the best at halves of its size; and below that, trees."""
        lab, believed = self.lab, self.tuner.believed
        if not (best := self._best()):
            return
        sizes = [best.cost.flash >> n for n in range(1, (best.cost.flash // LEAST_TREE).bit_length())]
        leaders, wanted = sorted(believed, key=believed.__getitem__)[:2], []
        if lab.budget > self.tuning_flash and not best.is_perfect:
            wanted += [(recipe, lab.budget) for recipe in leaders]
            wanted += [(recipe, lab.budget // 2) for recipe in leaders[: lab.budget > 4 * self.tuning_flash]]
        wanted += [(recipe, size) for recipe in leaders[:1] for size in sizes if size >= LEAST_BOOSTED]
        lab.try_recipes([(recipe.scaled(size / self.tuning_flash), size) for recipe, size in wanted])
        tree = min((trial.cost.flash for trial in lab.trials if trial.recipe is None), default=0)
        lab.try_trees([size for size in sizes if size < min(tree, 4 * LEAST_BOOSTED)])

    def frontier(self) -> list[Trial]:
        """Smallest first: the best trial, and the much smaller ones that nothing smaller still beats."""
        if not (best := self._best()):
            return []
        points: list[Trial] = []
        for trial in sorted(self.lab.trials, key=lambda trial: (trial.cost.flash, self._loss(trial))):
            is_step = not points or self._loss(trial) < self._loss(points[-1])
            if trial is best or (is_step and trial.cost.flash < MUCH_SMALLER * best.cost.flash):
                if trial is not best and points and points[-1].cost.flash > 0.85 * trial.cost.flash:
                    points.pop()
                points.append(trial)
        return points

    def favourite(self, points: Sequence[Trial]) -> Trial:
        """The smallest point that is as good as the best, within noise."""
        best, half_a_row = points[-1], 0 if self.lab.table.schema.is_regression else 0.5
        for trial in points:
            noise = NOISE * float(np.std(trial.losses - best.losses)) * len(best.losses) ** 0.5
            if (self._loss(trial) - self._loss(best)) * len(best.losses) <= max(half_a_row, noise):
                return trial
        return best

    def ship(self, chosen: Trial, patience: float) -> Model:
        """The chosen point, learned from all the rows or, when there is no time for that, as it was tried."""
        lab, model = self.lab, None
        try:
            model = lab.relearn(chosen, patience)
        except KeyboardInterrupt:
            log.warning("Interrupted. Keeping the best model so far.")
        if model is None:
            trees = chosen.model.trees
            count = lab.limits.largest(
                lambda n: lab.limits.cost(replace(chosen.model, trees=trees[:n])), len(trees)
            )
            if not count:
                return fitted_tree(lab.table, lab.options)[0]
            model = replace(chosen.model, trees=trees[:count])
        # The same answers, with probabilities as sure as the trial bore out.
        return replace(model, scale=model.scale * chosen.sharpness) if model.link == "softmax" else model

    def _best(self) -> Trial | None:
        return min(self.lab.trials, key=self._loss, default=None)

    def _loss(self, trial: Trial) -> float:
        """The luckiest of many trials flatters its recipe, so tuned ones go by what the tuner believes."""
        if trial.recipe and trial.budget == self.tuning_flash:
            return self.tuner.believed.get(trial.recipe, trial.loss)
        return trial.loss


def _check_pick(options: Options, count: int) -> None:
    if options.pick and options.pick > count:
        raise InputError(f"There is no point {options.pick} in this search. Choose --pick from 1 to {count}.")


def _listed(trial: Trial, chosen: bool) -> SearchPoint:
    model, inputs = trial.model, len(trial.model.used_inputs)
    title = f"{model.size_text}, {counted(inputs, 'input')}"
    return SearchPoint(title, trial.cost.flash, trial.cost.cycles, trial.error, chosen)
