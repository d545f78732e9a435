"""A nearest-prototype classifier: k-means centres of each class, refined together with the metric.

The distance may be taken after whitening by the principal components within the classes. Whether that pays,
and how many prototypes do, is tried on a fold of the training rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from treegen.data.splits.folds import folds
from treegen.data.table import Table
from treegen.errors import DoesNotFit
from treegen.learn.budget import Limits
from treegen.learn.grow.targets import TrainingSet
from treegen.learn.options import Options
from treegen.learn.prototypes.clusters import (
    as_bytes,
    class_separation,
    cluster_by_class,
    means,
    representatives,
    whitening,
)
from treegen.learn.prototypes.quantization import Codebook, refine
from treegen.learn.prototypes.scales import Scale, find_scales, standard_scores
from treegen.learn.recipe import Effort, Recipe
from treegen.learn.trees.tree import whole_scores
from treegen.model.model import Model
from treegen.model.prototypes.centres import MAX_PROTOTYPES, Prototypes
from treegen.model.prototypes.distance import NearestClass
from treegen.model.prototypes.metric import MAX_COORDINATES, MIDDLE, MIX_BITS, Metric
from treegen.model.row_input import highest_computed
from treegen.model.tree import Tree, TreeBuilder
from treegen.progress import log

MOST_ROWS = 20_000
ROWS_A_PROTOTYPE = 2.5
MOST_CELLS = 24_000  # prototypes times coordinates, which is what a prediction takes time for
MOST_WHITENED = 32  # axes; whitening keeps a square of them
REACH = 4  # standard deviations that a coordinate holds either way
SHRINKAGE = 0.1  # toward no correlation, before whitening
SHARES = (0.04, 0.2, 1.0)  # of the most prototypes that fit
ENOUGH_TESTS = 600
NEGLIGIBLE = 0.002  # a share of the rows that is not worth five times the prototypes


@dataclass(frozen=True)
class NearestRecipe(Recipe):
    share: float = 1.0  # of the most prototypes that fit and that the rows can bear
    whiten: bool = False

    def learn(self, data: TrainingSet, limits: Limits, effort: Effort) -> Model:
        classes = len(data.table.schema.classes)
        if not 0 < classes <= min(255, highest_computed(data.empty.input_type)):
            raise DoesNotFit("The nearest learner takes up to 255 classes, or 127 with --input-type int8.")
        if len(data.table) > MOST_ROWS:
            data = data.take(np.random.default_rng(effort.seed).permutation(len(data.table))[:MOST_ROWS])
        scales = _ranked_scales(data)[: MOST_WHITENED if self.whiten else MAX_COORDINATES]
        # Axes get room for two prototypes a class, and prototypes get what is left.
        scales = scales[
            : limits.largest(lambda n: limits.cost(self._shape(data, scales[:n], 2 * classes)), len(scales))
            or 1
        ]
        most = max(
            classes, min(int(len(data.table) / ROWS_A_PROTOTYPE), MOST_CELLS // len(scales), MAX_PROTOTYPES)
        )
        extra = limits.fitting_size(
            lambda n: self._shape(data, scales, classes + n - 1), most - classes + 1, most
        )
        return self._fit(data, scales, max(classes, round(self.share * (classes + extra - 1))), effort)

    def _shape(self, data: TrainingSet, scales: Sequence[Scale], count: int) -> Model:
        """Return a model that costs what one with these axes and so many prototypes will."""
        mixes = ((0,) * len(scales),) * len(scales) if self.whiten else ()
        metric = Metric(tuple(scale.weighted(1) for scale in scales), mixes, self.whiten)
        nearest = NearestClass(Prototypes(metric, ((0,) * len(scales),) * count), (0,) * count)
        return _model(data.empty, nearest, np.zeros((len(data.empty.bias),) * 2))

    def _fit(self, data: TrainingSet, scales: Sequence[Scale], count: int, effort: Effort) -> Model:
        table, row_weights, empty = data
        points = standard_scores(scales, table.x).clip(-REACH, REACH)
        by_class = np.unique(table.y, return_inverse=True)[1]
        residuals = points - means(points, by_class)[by_class]
        weights = 1 / np.sqrt(residuals.var(axis=0) + 0.3)
        if self.whiten:
            mixes = whitening(residuals, SHRINKAGE)
            points = points @ mixes.T
            weights = np.ones(len(scales))
        members = cluster_by_class(points * weights, table.y, count, effort.seed)
        classes = np.zeros(members.max() + 1, int)
        classes[members] = table.y
        book = refine(
            Codebook(means(points, members), classes, weights), points, table.y, row_weights, effort
        )

        reach = np.quantile(np.abs(points), 0.999, axis=0)
        steps = book.weights * (MIDDLE - 1) / max((book.weights * reach).max(), 1e-9)
        if self.whiten:
            axis_steps = MIDDLE / REACH
            mixes *= steps[:, None] / axis_steps * 2**MIX_BITS
            excess = max(1, np.abs(mixes).max() / 127)
            steps /= excess
            axes = tuple(scale.weighted(axis_steps) for scale in scales)
            metric = Metric(axes, as_bytes(mixes / excess, -127, 127), only_mixes=True)
        else:
            metric = Metric(tuple(scale.weighted(step) for scale, step in zip(scales, steps)))
        prototypes = Prototypes(metric, as_bytes(MIDDLE + book.centres * steps))
        nearest = NearestClass(prototypes, tuple(classes.tolist()))
        counts = np.zeros((len(empty.bias),) * 2)
        np.add.at(counts, (nearest.values(table.x, empty.input_type), table.y), 1)
        return _model(empty, nearest, counts)


def learn_nearest(table: Table, options: Options) -> Model:
    data = TrainingSet.of(table, options)
    limits = Limits.of(options)
    if lone := [label for label, rows in zip(table.schema.classes, np.bincount(table.y)) if rows == 1]:
        log.warning(
            "The class %r has one example, so the model holds that example as its prototype.", lone[0]
        )
    splits = folds(table, 5, options.seed)
    splits = splits[: 1 + np.searchsorted(np.cumsum([len(test) for _, test in splits]), ENOUGH_TESTS)]
    tested = sum(len(test) for _, test in splits)

    def mistakes(recipe: NearestRecipe) -> float:
        try:
            models = [
                recipe.learn(data.take(train), limits, Effort(options.seed, 0.5)) for train, _ in splits
            ]
        except DoesNotFit:
            return np.inf
        wrong = (
            (model.answers(table.x[test]) != table.y[test]) @ data.weights[test]
            for model, (_, test) in zip(models, splits)
        )
        return sum(wrong)

    found = {recipe: mistakes(recipe) for recipe in map(NearestRecipe, SHARES)}
    best = next(recipe for recipe in found if found[recipe] <= min(found.values()) + NEGLIGIBLE * tested)
    if mistakes(whitened := replace(best, whiten=True)) < found[best] - found[best] ** 0.5 / 2:
        best = whitened
    return best.learn(data, limits, Effort(options.seed, 2, is_final=True))


def _ranked_scales(data: TrainingSet) -> list[Scale]:
    """Return the scales that vary, with those that tell most about the classes first."""
    table = data.table
    scales = find_scales(
        table, data.empty.input_type, range(table.x.shape[1]), by_ratio=bool(table.schema.window)
    )
    scores = standard_scores(scales, table.x)
    order = representatives(scores, class_separation(scores, table.y) + 1e-3, MAX_COORDINATES)
    return [scales[at] for at in order if np.ptp(scores[:, at])] or scales[:1]


def _model(empty: Model, nearest: NearestClass, counts: np.ndarray) -> Model:
    return replace(
        empty, kind="nearest", derived=(nearest,), trees=(_class_tree(len(empty.schema.inputs), counts),)
    )


def _class_tree(feature: int, counts: np.ndarray) -> Tree:
    """Return the tree that finds the class from its number. `counts` is by answer and by true class."""
    scores = counts + np.diag(np.maximum(counts.max(axis=1) + 1 - counts.diagonal(), 1))
    scores = whole_scores(scores / scores.sum(axis=1, keepdims=True), 255)
    tree = TreeBuilder()

    def add(first: int, end: int) -> tuple[int, int, int]:
        rows = counts[first:end].sum(axis=0)
        return tree.add(scores[first], rows.sum(), rows), first, end

    waiting = [add(0, len(counts))]
    while waiting:
        node, first, end = waiting.pop()
        if end - first > 1:
            middle = (first + end) // 2
            halves = [add(first, middle), add(middle, end)]
            tree.split(node, feature, halves[0][0], halves[1][0], threshold=middle - 1)
            waiting += halves
    return tree.build()
