"""Gradient boosting on the plain inputs, with the user's settings."""

from __future__ import annotations

from treegen.data.table import Table
from treegen.jit import interpreted_if
from treegen.learn.boosting.booster import Booster, Style
from treegen.learn.budget import SPLIT_BYTES, Limits
from treegen.learn.grow.bins import bin_table
from treegen.learn.grow.grower import UNLIMITED
from treegen.learn.grow.targets import empty_model, row_weights
from treegen.learn.options import Options
from treegen.model.model import Model
from treegen.progress import log

MAX_BINS = 255
TREES, LEAVES = 100, 31
SAMPLE = 20_000
SMALL_JOB = 10_000  # cells, over all the trees


def learn_boost(table: Table, options: Options) -> Model:
    empty, limits = empty_model(table, options, "boost"), Limits.of(options)
    is_regression, trees = table.schema.is_regression, options.ntree or TREES
    leaves = max(LEAVES, 4 * len(table.schema.classes))  # a leaf speaks for one class
    rate = options.learning_rate or (0.1 if is_regression else 0.3)
    if limits.flash and (share := limits.flash / (SPLIT_BYTES * trees * leaves)) < 1:
        # Fewer splits than usual will fit, so make the trees smaller and their steps longer.
        leaves = max(2, round(leaves * share ** (1 if options.ntree else 0.5)))
        rate = options.learning_rate or min(0.8, rate / share**0.5)
    style = Style(
        options.max_leaves or (2 ** min(options.max_depth, 16) if options.max_depth else leaves),
        rate,
        reach=(4 if is_regression else 2) * min(rate, 2),
        weight_bits=7 if is_regression else 4,
        sample=SAMPLE,
        mtry=options.mtry or UNLIMITED,
        min_leaf=options.min_leaf or max(1, min(10, len(table) // 50)),
        max_depth=options.max_depth or UNLIMITED,
    )
    binned, features = bin_table(table, empty.input_type, MAX_BINS), range(len(table.schema.inputs))
    booster = Booster(binned, table, row_weights(table, options), style, options.seed)
    most = limits.flash or UNLIMITED
    with interpreted_if(binned.codes.size * trees < SMALL_JOB):
        while len(booster.members) < trees and booster.splits < most and booster.add_tree():
            pass

    def make(splits: int) -> Model:
        return booster.model(empty, features, splits)

    if limits.allow(whole := make(booster.splits)):
        return whole
    fitted = make(limits.fitting_size(make, booster.splits, (limits.flash or 0) // SPLIT_BYTES))
    log.info(f"Boosting was stopped at tree {len(fitted.trees):,} to fit {limits}.")
    return fitted
