"""A single tree in the manner of C4.5, or a regression tree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treegen.data.table import Table
from treegen.learn.budget import Limits
from treegen.learn.grow.bins import Binned, bin_table
from treegen.learn.grow.grower import Grown, grow, rules_from
from treegen.learn.grow.kernel import ENTROPY, GAIN_RATIO, NEWTON
from treegen.learn.grow.targets import MAX_TOTAL, Standard, empty_model, row_weights
from treegen.learn.options import Options
from treegen.learn.trees.cutting import cut_to_fit
from treegen.learn.trees.pruning import prune_classes, prune_values
from treegen.model.model import Model
from treegen.progress import log

FEW_BINS, MAX_BINS = 255, 2047
LARGE_TABLE = 100_000  # rows; fewer bins keep these quick
TINY_TABLE = 20  # rows; each may be a case of its own, as in a truth table
WEIGHT_STEPS = 256  # weighted counts keep this many parts of a row


def learn_tree(table: Table, options: Options) -> Model:
    model, leaves = fitted_tree(table, options)
    if len(model.trees[0].leaves) < leaves:
        log.info(f"The tree had {leaves:,} leaves, and was cut back to fit {Limits.of(options)}.")
    return model


def fitted_tree(table: Table, options: Options) -> tuple[Model, int]:
    """The tree within the limits, and how many leaves it would have without them."""
    model = empty_model(table, options, "tree")
    binned = bin_table(table, model.input_type, FEW_BINS if len(table) > LARGE_TABLE else MAX_BINS)
    is_tiny = len(table) < TINY_TABLE
    if table.schema.is_regression:
        target = Standard(table.y)
        rules = rules_from(options, NEWTON, min_leaf=3 if options.prune and not is_tiny else 1)
        grown = grow(binned, rules, np.c_[target.values, np.ones(len(table))])
        if options.prune:
            grown = prune_values(grown, float(np.sum(target.values**2)))
    else:
        rules = rules_from(options, GAIN_RATIO if options.prune else ENTROPY, min_leaf=1)
        grown = grow(binned, rules, row_weights(table, options), table.y, classes=len(model.bias))
        if options.prune and not is_tiny:
            grown = prune_classes(grown)

    def assemble(trees: Sequence[Grown]) -> Model:
        if table.schema.is_regression:
            return averaging(model, binned, target, trees)
        counts = trees[0].totals
        steps = min(WEIGHT_STEPS, MAX_TOTAL / len(table)) if options.class_weight else 1
        return replace(
            model, trees=(trees[0].tree(binned, whole_scores(counts, steps), counts.sum(1), counts),)
        )

    return cut_to_fit([grown], assemble, Limits.of(options)), grown.splits + 1


def whole_scores(amounts: np.ndarray, steps: float) -> np.ndarray:
    """Amounts by class, scaled and rounded so that the largest still wins."""
    scores, best = np.rint(amounts * steps), amounts.argmax(axis=1)
    scores[np.arange(len(best)), best] += (scores.argmax(axis=1) != best) | (scores.max(axis=1) == 0)
    return scores


def averaging(model: Model, binned: Binned, target: Standard, trees: Sequence[Grown]) -> Model:
    """The regressor that answers with the mean of its trees."""
    model = target.fixed_point(model, len(trees))
    means = [tree.totals[:, 0] / tree.totals[:, 1] / len(trees) for tree in trees]
    return replace(
        model,
        trees=tuple(
            tree.tree(binned, target.scores(model, mean), tree.totals[:, 1])
            for tree, mean in zip(trees, means)
        ),
    )
