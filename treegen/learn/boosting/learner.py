"""Gradient boosting on the plain inputs, with the user's settings."""

from __future__ import annotations

from treegen.data.table import Table
from treegen.jit import job_of
from treegen.learn.boosting.booster import Booster, BoostingParameters
from treegen.learn.budget import Limits
from treegen.learn.grow.bins import bin_table
from treegen.learn.grow.grower import UNLIMITED
from treegen.learn.grow.targets import TrainingSet
from treegen.learn.options import Options
from treegen.model.model import Model
from treegen.progress import log

MAX_BINS = 255
TREES = 100
LEAVES = 31
SAMPLE = 20_000
STEPS_PER_CELL = 10  # roughly, for each tree


def learn_boost(table: Table, options: Options) -> Model:
    data = TrainingSet.of(table, options)
    limits = Limits.of(options)
    trees = options.ntree or TREES
    room = limits.likely_splits(data.empty)
    binned = bin_table(table, data.empty.input_type, MAX_BINS)
    booster = Booster(binned, data, _parameters(data, options, room), options.seed)
    with job_of(binned.codes.size * trees * STEPS_PER_CELL):
        while len(booster.members) < trees and booster.splits <= 3 * room and booster.add_tree():
            pass

    def first(splits: int) -> Model:
        return booster.model(range(len(table.schema.inputs)), splits)

    if limits.allow(whole := first(booster.splits)):
        return whole
    fitted = first(limits.fitting_size(first, booster.splits, room))
    log.info(f"Boosting was stopped at tree {len(fitted.trees):,} to fit {limits}.")
    return fitted


def _parameters(data: TrainingSet, options: Options, room: int) -> BoostingParameters:
    """`room` is about how many splits will fit."""
    is_squared = data.empty.task.loss == "squared"
    leaves = max(LEAVES, 4 * len(data.empty.bias))  # a leaf speaks for one class
    rate = options.learning_rate or (0.1 if is_squared else 0.3)
    share = room / ((options.ntree or TREES) * leaves)
    if share < 1:  # fewer splits than usual will fit, so make the trees smaller and their steps longer
        leaves = max(2, round(leaves * (share if options.ntree else share**0.5)))
        rate = options.learning_rate or min(0.8, rate / share**0.5)
    if options.max_depth:
        leaves = 2 ** min(options.max_depth, 16)
    return BoostingParameters(
        options.max_leaves or leaves,
        rate,
        max_step=(4 if is_squared else 2) * min(rate, 2),
        weight_bits=7 if is_squared else 4,
        sample=SAMPLE,
        mtry=options.mtry or UNLIMITED,
        min_leaf=options.min_leaf or max(1, min(10, len(data.table) // 50)),
        max_depth=options.max_depth or UNLIMITED,
    )
