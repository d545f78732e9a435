"""Breiman's random forest: trees on bootstrap samples, each split from a few random columns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from treegen.data.table import Table
from treegen.errors import DoesNotFit
from treegen.jit import job_of
from treegen.learn.budget import Limits
from treegen.learn.grow.bins import bin_table
from treegen.learn.grow.grower import STEPS_PER_CELL, Grown, grow, rules_from
from treegen.learn.grow.kernel import GINI, NEWTON
from treegen.learn.grow.targets import Standard, empty_model, row_weights
from treegen.learn.options import Options
from treegen.learn.trees.cutting import cut_to_fit
from treegen.learn.trees.tree import averaging, whole_scores
from treegen.model.model import Model
from treegen.model.tree import Tree
from treegen.progress import log

MAX_BINS = 255
SOFT_STEPS = 255  # a soft vote is shared out in this many parts
UNLIMITED_TREES = 100
MOST_TREES = 31
FEWEST_TREES = 3
VOTING_LEAVES = 16  # under a limit on cycles, there are as many trees as would fit at this size


def learn_forest(table: Table, options: Options) -> Model:
    model = empty_model(table, options, "forest")
    limits = Limits.of(options)
    binned = bin_table(table, model.input_type, MAX_BINS)
    rows, inputs = table.x.shape
    most = options.ntree or (MOST_TREES if limits.flash or limits.cycles else UNLIMITED_TREES)
    if model.task.loss == "squared":
        target = Standard(table.y)
        amounts = np.c_[target.values, np.ones(rows)]
        labels = None
        rules = rules_from(options, NEWTON, mtry=math.ceil(inputs / 2), min_leaf=1 if rows < 100 else 2)
    else:
        amounts = np.ones((rows, 1))
        labels = table.y
        rules = rules_from(options, GINI, mtry=math.isqrt(inputs))

    # A tree that is grown until its leaves are pure ignores weights, so they steer the sampling instead.
    chances = row_weights(table, options) / rows

    def plant(number: int) -> Grown:
        random = np.random.default_rng([options.seed, number])
        sample = (
            random.choice(rows, rows, p=chances) if options.class_weight else random.integers(rows, size=rows)
        )
        drawn = np.bincount(sample, minlength=rows)
        return grow(
            binned,
            rules,
            amounts * drawn[:, None],
            labels,
            classes=len(table.schema.classes),
            rows=np.flatnonzero(drawn > 0),
            seed=int(random.integers(2**31)),
        )

    def voter(tree: Grown) -> Tree:
        counts = tree.totals
        weights = tree.totals.sum(axis=1)
        if options.vote == "soft":
            return tree.tree(binned, whole_scores(counts / weights[:, None], SOFT_STEPS), weights, counts)
        votes = np.zeros(counts.shape, "i4")
        votes[np.arange(len(tree)), counts.argmax(axis=1)] = 1
        return tree.tree(binned, votes, weights, counts)

    def assemble(trees: Sequence[Grown]) -> Model:
        if model.task.loss == "squared":
            return averaging(model, binned, target, trees)
        return replace(model, trees=tuple(map(voter, trees)))

    def plant_as_part(number: int) -> Grown:
        with job_of(binned.codes.size * STEPS_PER_CELL * most):
            return plant(number)

    grown = [plant_as_part(0)]
    count = options.ntree or _affordable(most, grown[0].splits, limits, model)
    grown += Parallel(options.jobs, require="sharedmem")(delayed(plant_as_part)(n) for n in range(1, count))
    while True:
        try:
            fitted = cut_to_fit(grown, assemble, limits)
            break
        except DoesNotFit:
            if options.ntree or len(grown) == 1:
                raise
            grown = grown[: len(grown) // 4 * 2 + 1]
    if sum(map(len, fitted.trees)) < sum(map(len, grown)):
        log.info(f"The forest's trees were cut back to fit {limits}.")
    return fitted


def _affordable(most: int, splits: int, limits: Limits, model: Model) -> int:
    """How many trees to grow. A few deep ones vote better than many that are cut short."""
    count = most
    if limits.flash:
        room = limits.likely_splits(model)
        count = min(count, max(int(room / max(1, splits)), round(room**0.5 / 8)))
    if limits.cycles:
        count = min(count, limits.likely_trees(model, VOTING_LEAVES))
    return most if count == most else max(FEWEST_TREES, count) | 1
