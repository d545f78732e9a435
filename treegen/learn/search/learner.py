"""The budget search: the most accurate model that fits, judged on the training rows alone.

It is a race between families of recipes. Each family's first recipe is tried, then the rest of the promising
families, and then the best recipe at smaller sizes. Of the models that are as good as the best within noise,
a much faster one is preferred. That recipe then learns again from all the rows.
"""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.budget import Limits
from treegen.learn.grow.targets import TrainingSet
from treegen.learn.options import Options
from treegen.learn.recipe import Recipe
from treegen.learn.search.menu import FAMILIES, TREE, TREE_FAMILIES
from treegen.learn.search.runner import TrialRunner
from treegen.learn.search.trials import Trial
from treegen.learn.trees.tree import report_rare_classes, whole_tree
from treegen.model import predictor
from treegen.model.model import Model, SearchPoint
from treegen.model.network import leads
from treegen.progress import log, progress_bar
from treegen.words import counted

FEW_ROWS = 30  # with fewer, no trial could tell one model from another
MOST_FLASH = 64 * 1024  # more would take longer and gain next to nothing
FLASH_PER_ROW = 40  # and so would more than this for each training row, beside LEAST_FLASH
LEAST_FLASH = 2048
RACING_FLASH = 4096  # well above this, recipes are compared here, where trials are quick
CRAMPED = 0.7  # a model that takes this share of those bytes could use more
PROMISING = 1.3  # a family goes on if its loss is within this factor of the best
SMALLER_SIZES = (0.45, 0.2)  # of the best model's bytes
NOISE = 0.7  # standard errors of loss that twice the speed makes up for,
SMALL_SHARE = 0.04  # if that is no more than this share of the loss
MOST_DOUBLINGS = 2.5
PATIENCE = 3  # seconds after Ctrl-C


def learn_auto_trees(table: Table, options: Options) -> Model:
    return learn_auto(table, options, TREE_FAMILIES)


def learn_auto(table: Table, options: Options, families: Sequence[Sequence[Recipe]] = FAMILIES) -> Model:
    data = TrainingSet.of(table, options)
    limits = Limits.of(options)
    with progress_bar("Searching", 1) as show:
        started = time.time()
        tree = whole_tree(data, options)
        if tree.rare_weights:  # or the search would choose a model that never gives those answers
            report_rare_classes(tree.rare_weights)
            data = TrainingSet.of(table, replace(options, class_weight=tree.rare_weights))
        runner = TrialRunner(data, options, started, show)
        if len(table) < FEW_ROWS or np.ptp(table.y) == 0 or not runner.folds:
            _check_pick(options, 1)
            log.info("There is too little here to compare models on, so this is a plain tree.")
            return tree.within(limits)
        patience = math.inf
        try:
            _race(runner, families, limits)
        except KeyboardInterrupt:
            log.warning("Interrupted. Keeping the best model so far.")
            patience = PATIENCE
        if runner.is_out_of_time:
            _report_lack_of_time(runner.trials)
        if not runner.trials:
            return tree.within(limits)
        favourite = _favourite(runner.trials)
        points = _frontier(runner.trials, favourite)
        _check_pick(options, len(points))
        chosen = points[options.pick - 1] if options.pick else favourite
        model = tree.within(chosen.limits) if chosen.recipe == TREE else _ship(runner, chosen, patience)
    shipped = replace(chosen, model=model, cost=chosen.limits.cost(model) or chosen.cost)
    listed = tuple(_listed(shipped if point is chosen else point, point is chosen) for point in points)
    return replace(model, flash=options.flash, search=listed)


def _race(runner: TrialRunner, families: Sequence[Sequence[Recipe]], limits: Limits) -> None:
    useful = min(MOST_FLASH, LEAST_FLASH + FLASH_PER_ROW * len(runner.data.table))
    full = limits.within(useful)
    racing = limits.within(RACING_FLASH) if (full.flash or 0) > 1.5 * RACING_FLASH else full
    runner.run([(TREE, limits)])  # first, as it is what there is time for when there is time for nothing
    runner.run([(family[0], racing) for family in families if family[0] != TREE])
    if not runner.trials or _best(runner.trials).is_perfect:
        return

    def leaders() -> list[tuple[Trial, Sequence[Recipe]]]:
        """Return the best trial of each promising family, with the family."""
        # The tree may have had far more bytes than the others, and then sets no bar for them.
        rivals = [trial for trial in runner.trials if racing.holds(trial.cost)]
        bar = PROMISING * _best(rivals or runner.trials).loss
        found: list[tuple[Trial, Sequence[Recipe]]] = []
        for family in families:
            own = [trial for trial in runner.trials if trial.recipe in family and trial.loss <= bar]
            if own:
                found.append((_best(own), family))
        return found

    runner.run([(recipe, racing) for _, family in leaders() for recipe in family[1:]])
    best = _best(runner.trials)
    wanted = [(best.recipe, limits.within(round(share * best.cost.flash))) for share in SMALLER_SIZES]
    smallest = min(trial.cost.flash for trial in runner.trials)
    wanted.append((TREE, limits.within(smallest // 2)))
    if racing != full:
        cramped = [trial for trial, _ in leaders() if trial.cost.flash > CRAMPED * RACING_FLASH]
        wanted = [(trial.recipe, full) for trial in cramped if trial.limits == racing] + wanted
    runner.run(wanted)


def _best(trials: Sequence[Trial]) -> Trial:
    return min(trials, key=lambda trial: trial.loss)


def _favourite(trials: Sequence[Trial]) -> Trial:
    """Return the best trial, unless a much faster one is as good within noise."""
    best = _best(trials)
    one_row = 1 if best.model.task.loss == "log" else 0

    def merit(trial: Trial) -> tuple[float, int]:
        extra = trial.losses - best.losses
        standard_error = extra.std() * len(extra) ** 0.5
        noise = max(one_row, min(NOISE * standard_error, SMALL_SHARE * best.losses.sum()))
        doublings = min(math.log2(best.time / trial.time), MOST_DOUBLINGS)
        return (noise * doublings if doublings >= 1 else 0) - extra.sum(), -trial.cost.flash

    return max(trials, key=merit)


def _frontier(trials: Sequence[Trial], favourite: Trial) -> list[Trial]:
    """Return, smallest first, the favourite and each trial that beats all those of about its size or less."""

    def is_beaten(trial: Trial) -> bool:
        return any(
            other.cost.flash < 1.15 * trial.cost.flash
            and (other.loss, at) < (trial.loss, trials.index(trial))
            for at, other in enumerate(trials)
        )

    points = [trial for trial in trials if trial is favourite or not is_beaten(trial)]
    return sorted(points, key=lambda trial: trial.cost.flash)


def _ship(runner: TrialRunner, chosen: Trial, patience: float) -> Model:
    """Return the chosen recipe learned from all the rows or, with no time for that, as it was tried."""
    model = None
    try:
        model = runner.relearn(chosen, patience)
    except KeyboardInterrupt:
        log.warning("Interrupted. Keeping the best model so far.")
    if model is None:
        log.warning("The model learned only from the rows of one trial, about three quarters of the table.")
        model = chosen.model
    if model.task.loss == "log" and model.link == "softmax":
        # The same answers, with probabilities as sure as the trial bore out.
        x = runner.folds[0].test.table.x
        tried, final = (leads(predictor.totals(m, x)).mean() for m in (chosen.model, model))
        return replace(model, scale=chosen.model.scale * chosen.sharpness * (tried + 1) / (final + 1))
    return model


def _report_lack_of_time(trials: Sequence[Trial]) -> None:
    if all(trial.recipe == TREE for trial in trials):
        log.warning(
            "--time ended the search before anything but a plain tree was tried, so this is that tree. "
            "Give it more time, or leave --time out."
        )
    else:
        log.info(f"--time ended the search after {counted(len(trials), 'trial')}.")


def _check_pick(options: Options, count: int) -> None:
    if options.pick and options.pick > count:
        raise InputError(f"There is no point {options.pick} in this search. Choose --pick from 1 to {count}.")


def _listed(trial: Trial, is_chosen: bool) -> SearchPoint:
    title = f"{trial.model.size_text}, {counted(len(trial.model.used_inputs), 'input')}"
    return SearchPoint(title, trial.cost.flash, trial.cost.cycles, trial.error, is_chosen)
