"""Letting a classifier answer "unknown" for a row that is far from every class that it was taught.

The inputs are whitened within the classes, so that a row shows by breaking their links. Each class has a few
prototypes with weights of their own. With a handicap for its width, the distance to one is the negative
log-likelihood of a Laplace distribution, so the nearest is the likeliest.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from treegen.codegen import fit
from treegen.data.input_types import InputType
from treegen.data.table import Table
from treegen.errors import DoesNotFit, InputError
from treegen.learn.budget import Limits
from treegen.learn.grow.targets import empty_model
from treegen.learn.options import Options
from treegen.learn.prototypes.alarm import alarm_model
from treegen.learn.prototypes.clusters import (
    as_bytes,
    cluster_by_class,
    fisher_ratios,
    means,
    representatives,
    thinned,
    whitening,
)
from treegen.learn.prototypes.levels import alarm_level, distances, with_level
from treegen.learn.prototypes.scales import find_scales, standard_scores
from treegen.model.model import Model
from treegen.model.prototypes.centres import MAX_HANDICAP, WEIGHT_BITS, Prototypes
from treegen.model.prototypes.distance import Distance
from treegen.model.prototypes.metric import MIX_BITS, Metric
from treegen.model.tasks.open_set import UNKNOWN, OpenSet
from treegen.model.tree import LEAF, Tree, TreeBuilder

MOST_AXES = 44
ROWS_A_PROTOTYPE = 20
MOST_CELLS = 5000  # prototypes times coordinates
SHARE = 0.55  # of the flash and cycles that are left, at most
FEW_AXES = 4  # it may take the flash for these in any case
STEPS = 28  # in a standard deviation over all classes
WHITE_STEPS = 8  # and in one within a class, after whitening
LEAST_SPREAD = 1.5  # steps
SHRINKAGE = 0.05
UNIT = 6  # what a coordinate adds at its usual distance from a prototype
LEAST_WIDTH = 0.75  # steps
PRIOR_ROWS = 6  # each width is drawn toward the mean of all, as if by this many rows
SURE = 12  # log-odds by which "unknown" wins or loses in a boosted model
ATTEMPTS = 4


def learn_with_unknown(learn: Callable[[Table, Options], Model], table: Table, options: Options) -> Model:
    """Learn the distance and the classifier, and join them within the limits."""
    assert options.unknown
    if UNKNOWN in table.schema.classes:
        raise InputError(f"The data already have a class called {UNKNOWN!r}. Rename it, or drop --unknown.")
    empty = empty_model(table, options, "prototypes")
    limits = Limits.of(options)
    distance = _learn_distance(table, empty, limits, options.unknown, options.seed)
    price = distance.price(limits.board, empty.input_type)
    flash = options.flash and options.flash - price.flash
    cycles = options.max_cycles and options.max_cycles - price.cycles
    for _ in range(ATTEMPTS):
        if min(flash or 1, cycles or 1) < 1:
            break
        classifier = learn(table, replace(options, flash=flash, max_cycles=cycles))
        model = replace(_joined(classifier, distance), flash=options.flash, max_cycles=options.max_cycles)
        if limits.allow(model):
            return model
        # Joining costs bytes and time of its own, which the classifier must give up.
        unlimited = replace(limits, cycles=None)
        alone = unlimited.cost(classifier)
        joined = unlimited.cost(model)
        assert alone and joined
        if limits.flash and joined.flash > limits.flash:
            flash = int(alone.flash * limits.flash / joined.flash) - (joined.flash - limits.flash)
        elif cycles:
            cycles = cycles * 2 // 3
    raise DoesNotFit(f"No classifier fits {limits} beside the prototypes that --unknown needs. Allow more.")


def _learn_distance(table: Table, empty: Model, limits: Limits, share: float, seed: int) -> Distance:
    input_type = empty.input_type
    sample = thinned(table)
    scales = find_scales(sample, input_type, range(table.x.shape[1]), by_ratio=True)
    scores = standard_scores(scales, sample.x)
    order = representatives(scores, fisher_ratios(scores, sample.y), MOST_AXES)
    columns = list(dict.fromkeys(scales[at].axis.column for at in order))
    classes = len(np.unique(table.y))

    def shape(width: int, count: int) -> Distance:
        axes = tuple(scale.weighted(1) for scale in scales if scale.axis.column in columns[:width])
        rows = ((0,) * len(axes),) * count
        return Distance(Prototypes(Metric(axes, rows[:1] * len(axes), True), rows, rows, (0,) * count), 1)

    # The classifier needs the rest too, such as a window's features.
    least = shape(len(columns), 1)
    whole = fit.smallest(alarm_model(empty, least, 0), limits.board)
    rest = np.subtract(whole, least.price(limits.board, input_type)[::2])
    room = SHARE * (np.array([limits.flash or np.inf, limits.cycles or np.inf]) - rest)

    def fits(width: int, count: int) -> bool:
        price = shape(width, count).price(limits.board, input_type)
        return price.flash <= max(room[0], least_flash) and price.cycles <= room[1]

    least_flash = shape(min(len(columns), FEW_AXES), classes).price(limits.board, input_type).flash
    while len(columns) > 1 and not fits(len(columns), classes * (1 if len(columns) < 12 else 2)):
        columns = columns[: len(columns) * 7 // 8]
    count = max(classes, min(len(sample) // ROWS_A_PROTOTYPE, MOST_CELLS // len(columns)))
    while count > classes and not fits(len(columns), count):
        count = max(classes, count * 7 // 8)

    def score(rows: Table, x: np.ndarray) -> np.ndarray:
        return distances(_class_prototypes(thinned(rows), input_type, columns, count, seed), x, input_type)

    prototypes = _class_prototypes(sample, input_type, columns, count, seed)
    return with_level(prototypes, alarm_level(table, score, share, seed), input_type)


def _class_prototypes(
    table: Table, input_type: InputType, columns: Sequence[int], count: int, seed: int
) -> Prototypes:
    scales = find_scales(table, input_type, sorted(columns), by_ratio=True)
    metric = Metric(tuple(scale.weighted(STEPS) for scale in scales))
    points = metric.points(table.x, input_type).astype("f8")
    by_class = np.unique(table.y, return_inverse=True)[1]
    residuals = points - means(points, by_class)[by_class]
    spreads = np.hypot(residuals.std(axis=0), LEAST_SPREAD)
    mixes = whitening(residuals / spreads, SHRINKAGE) / spreads * WHITE_STEPS * 2**MIX_BITS
    metric = replace(metric, mixes=as_bytes(mixes, -127, 127), only_mixes=True)
    points = metric.points(table.x, input_type).astype("f8")
    members = cluster_by_class(points, table.y, count, seed)
    centres = means(points, members)
    offsets = np.abs(points - centres[members])
    rows = np.bincount(members)[:, None]
    widths = (rows * means(offsets, members) + PRIOR_ROWS * offsets.mean(axis=0)) / (rows + PRIOR_ROWS)
    widths = np.maximum(widths, LEAST_WIDTH)
    handicaps = np.minimum(np.rint(UNIT * np.log(widths / LEAST_WIDTH).sum(axis=1)), MAX_HANDICAP)
    weights = as_bytes(UNIT * 2**WEIGHT_BITS / widths, low=1)
    return Prototypes(metric, as_bytes(centres), weights, tuple(handicaps.astype(int).tolist()))


def _joined(classifier: Model, distance: Distance) -> Model:
    """Return the classifier with one class more, which wins exactly when the distance is above its limit."""
    schema = classifier.schema
    target = replace(schema.target, levels=(*schema.classes, UNKNOWN))
    trees = [_with_another_class(tree) for tree in classifier.trees]
    least, most = (
        sum(
            (end(tree.scores[tree.leaves], axis=0) for tree in classifier.trees),
            np.array(classifier.bias, "i8"),
        )
        for end in (np.min, np.max)
    )
    margin = round(SURE / classifier.scale) if classifier.link == "softmax" else 0
    bias = int(least.max()) - margin if margin else 0
    winning = [0] * len(schema.classes) + [int(most.max()) - bias + margin + 1]
    feature = len(schema.inputs) + len(classifier.derived)
    if len(trees) == 1:
        trees = [_behind_test(trees[0], feature, distance.limit, winning)]
    else:
        silent = TreeBuilder()
        silent.add([0] * len(winning), trees[0].rows[0] if trees else 0)
        trees.append(_behind_test(silent.build(), feature, distance.limit, winning))
    return replace(
        classifier,
        schema=replace(schema, target=target, task=OpenSet.name),
        trees=tuple(trees),
        bias=(*classifier.bias, bias),
        derived=(*classifier.derived, distance),
        rules=(),
    )


def _with_another_class(tree: Tree) -> Tree:
    wider = ((0, 0), (0, 1))
    return replace(
        tree,
        scores=np.pad(tree.scores, wider),
        counts=None if tree.counts is None else np.pad(tree.counts, wider),
    )


def _behind_test(tree: Tree, feature: int, limit: int, scores: Sequence[int]) -> Tree:
    """Return a tree whose root leads left to `tree`, and right to a leaf with `scores`."""

    def between(root: object, nodes: np.ndarray, leaf: object) -> np.ndarray:
        return np.concatenate([np.array([root], nodes.dtype), nodes, np.array([leaf], nodes.dtype)])

    def moved(children: np.ndarray) -> np.ndarray:
        return np.where(children == LEAF, LEAF, children + 1).astype("i4")

    return Tree(
        feature=between(feature, tree.feature, LEAF),
        threshold=between(limit, tree.threshold, 0),
        missing_left=between(False, tree.missing_left, False),
        left=between(1, moved(tree.left), LEAF),
        right=between(len(tree) + 1, moved(tree.right), LEAF),
        scores=between(tree.scores[0], tree.scores, scores),
        rows=between(tree.rows[0], tree.rows, 0),
        counts=None if tree.counts is None else between(tree.counts[0], tree.counts, 0 * tree.counts[0]),
        levels={node + 1: levels for node, levels in tree.levels.items()},
        chained=frozenset(node + 1 for node in tree.chained),
    )
