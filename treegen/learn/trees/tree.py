"""A single tree: C4.5 for classes, and a CART regression tree for numbers.

Both split greedily, which finds nothing where columns tell the answer only together. So where there are such
columns, a second tree is grown that halves them whenever no split gains much, and the better tree is kept.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treegen.data.table import Label, Table
from treegen.learn.budget import Limits
from treegen.learn.grow.bins import Binned, bin_table
from treegen.learn.grow.grower import Grown, grow, rules_from
from treegen.learn.grow.kernel import ENTROPY, GAIN_RATIO, NEWTON
from treegen.learn.grow.targets import MAX_TOTAL, Standard, TrainingSet
from treegen.learn.options import Options
from treegen.learn.recipe import Effort, Recipe
from treegen.learn.trees import pruning
from treegen.learn.trees.cutting import cut_to_fit
from treegen.learn.trees.interactions import interacting_columns
from treegen.learn.trees.rare_classes import rare_class_weights
from treegen.model.model import Model
from treegen.progress import log

MAX_BINS = 2047
LARGE_TABLE = 100_000  # rows; fewer bins keep these quick
FEW_BINS = 255
TINY_TABLE = 20  # rows; each may be a case of its own, as in a truth table
WEIGHT_STEPS = 256  # weighted counts keep this many parts of a row
CLEARLY_LESS = 0.9  # of the greedy tree's cost, which the second tree must reach


class WholeTree(NamedTuple):
    """A pruned tree, before it is cut to fit any limits."""

    grown: Grown
    assemble: Callable[[Sequence[Grown]], Model]
    rare_weights: dict[Label, float]  # of the rare classes that it would otherwise neglect

    def within(self, limits: Limits) -> Model:
        return cut_to_fit([self.grown], self.assemble, limits)


@dataclass(frozen=True)
class TreeRecipe(Recipe):
    def learn(self, data: TrainingSet, limits: Limits, effort: Effort) -> Model:
        return whole_tree(data, Options()).within(limits)


def learn_tree(table: Table, options: Options) -> Model:
    limits = Limits.of(options)
    tree = whole_tree(TrainingSet.of(table, options), options)
    report_rare_classes(tree.rare_weights)
    model = tree.within(limits)
    if len(model.trees[0]) < len(tree.grown):
        log.info(f"The tree had {tree.grown.splits + 1:,} leaves, and was cut back to fit {limits}.")
    return model


def report_rare_classes(weights: dict[Label, float]) -> None:
    for label, weight in weights.items():
        log.info(
            f"The class {label!r} is rare, and would hardly ever be the answer. So each of its rows counts "
            f"{weight:g} times, at the price of some false alarms. --class-weight sets that yourself."
        )


def whole_tree(data: TrainingSet, options: Options) -> WholeTree:
    binned = bin_table(
        data.table, data.empty.input_type, FEW_BINS if len(data.table) > LARGE_TABLE else MAX_BINS
    )
    is_pruned = options.prune and len(data.table) >= TINY_TABLE
    halving = interacting_columns(data.table, binned) if is_pruned else []
    learn = _regression_tree if data.empty.task.loss == "squared" else _classification_tree
    return learn(data, binned, options, [(), halving] if halving else [()])


def _classification_tree(
    data: TrainingSet, binned: Binned, options: Options, halvings: Sequence[Sequence[int]]
) -> WholeTree:
    table, row_weights, empty = data
    classes = len(empty.bias)
    rules = rules_from(options, GAIN_RATIO if options.prune else ENTROPY, min_leaf=1)
    trees = [grow(binned, rules, row_weights, table.y, classes=classes, halving=some) for some in halvings]
    grown = trees[0]
    weights = np.ones(classes)
    is_weighted = bool(options.class_weight) or np.ptp(row_weights) > 0
    if options.prune and len(table) >= TINY_TABLE:
        flags, costs = zip(*(pruning.saving_bits(tree, len(binned.features)) for tree in trees))
        chosen = -1 if costs[-1] < CLEARLY_LESS * costs[0] else 0
        accurate = pruning.lowering_errors(trees[chosen])
        grown = trees[chosen].keeping(accurate)
        if not is_weighted:
            detailed = trees[chosen].keeping(accurate | flags[chosen])
            weights = rare_class_weights(grown.totals[grown.child == 0], detailed.totals[detailed.child == 0])
            if weights.max() > 1:
                grown = detailed.keeping(pruning.changing_answers(detailed, weights))
    steps = min(WEIGHT_STEPS, MAX_TOTAL / len(table)) if is_weighted else 1

    def assemble(trees: Sequence[Grown]) -> Model:
        counts = trees[0].totals
        tree = trees[0].tree(binned, whole_scores(counts * weights, steps), counts.sum(axis=1), counts)
        return replace(empty, kind="tree", trees=(tree,))

    rare = {label: float(weight) for label, weight in zip(table.schema.classes, weights) if weight > 1}
    return WholeTree(grown, assemble, rare)


def _regression_tree(
    data: TrainingSet, binned: Binned, options: Options, halvings: Sequence[Sequence[int]]
) -> WholeTree:
    target = Standard(data.table.y)
    amounts = np.c_[target.values, np.ones(len(data.table))]
    rules = rules_from(options, NEWTON, min_leaf=3 if options.prune and len(data.table) >= TINY_TABLE else 1)
    trees = [grow(binned, rules, amounts, halving=some) for some in halvings]
    grown = trees[0]
    if options.prune:
        flags, costs = zip(*(pruning.beating_noise(tree, float(np.sum(target.values**2))) for tree in trees))
        chosen = -1 if costs[-1] < CLEARLY_LESS * costs[0] else 0
        grown = trees[chosen].keeping(flags[chosen])
    empty = replace(data.empty, kind="tree")
    return WholeTree(grown, lambda trees: averaging(empty, binned, target, trees), {})


def whole_scores(amounts: np.ndarray, steps: float) -> np.ndarray:
    """Return amounts by class, scaled and rounded so that the largest still wins."""
    scores = np.rint(amounts * steps)
    best = amounts.argmax(axis=1)
    scores[np.arange(len(best)), best] += (scores.argmax(axis=1) != best) | (scores.max(axis=1) == 0)
    return scores


def averaging(model: Model, binned: Binned, target: Standard, trees: Sequence[Grown]) -> Model:
    """Return the regressor that answers with the mean of its trees."""
    model = target.fixed_point(model, len(trees))
    made = []
    for tree in trees:
        sums, rows = tree.totals.T
        made.append(tree.tree(binned, target.scores(model, sums / rows / len(trees)), rows))
    return replace(model, trees=tuple(made))
