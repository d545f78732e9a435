"""An anomaly detector: the distance to the nearest k-means centre of the normal rows.

Each input is weighted by how little it varies within the clusters. Where inputs move together, the principal
components in which they hardly ever part are whitened and added, so that a row that breaks the link shows.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Table
from treegen.learn.budget import Limits
from treegen.learn.grow.targets import empty_model
from treegen.learn.options import Options
from treegen.learn.prototypes.clusters import as_bytes, cluster, means, representatives, thinned
from treegen.learn.prototypes.levels import alarm_level, distances, with_level
from treegen.learn.prototypes.scales import find_scales, standard_scores
from treegen.model.model import Model
from treegen.model.prototypes.centres import Prototypes
from treegen.model.prototypes.distance import Distance
from treegen.model.prototypes.metric import MAX_COORDINATES, MIDDLE, MIX_BITS, Metric
from treegen.model.tree import TreeBuilder
from treegen.progress import log

ROWS_A_PROTOTYPE = 10
MOST_PROTOTYPES = 16
STEPS = 10  # in a standard deviation within a cluster, so that a byte holds a dozen either way
NORMAL_REACH = 70  # steps from the middle within which the normal rows must lie
LINKED = 0.05  # a principal component with less than this variance is a link between inputs
MOST_LINKS = 4
MOST_LINKED_AXES = 24
LEAST_LINK_SPREAD = 0.7  # steps; below this it is the rounding that would be measured


def learn_alarm(table: Table, options: Options) -> Model:
    empty = empty_model(table, options, "prototypes")
    input_type = empty.input_type
    limits = Limits.of(options)
    sample = thinned(table)
    order = ranked_columns(sample, input_type, range(table.x.shape[1]))
    count = max(1, min(len(table) // ROWS_A_PROTOTYPE, MOST_PROTOTYPES))

    def trial(columns: int) -> Model:
        prototypes = normal_prototypes(sample, input_type, order[:columns], count, options.seed)
        return alarm_model(empty, Distance(prototypes, 1), len(table))

    while count > 1 and not limits.allow(trial(len(order))):
        count = count * 3 // 4
    columns = order[: limits.fitting_size(trial, len(order), len(order))]
    if not table.schema.window and len(columns) < len(table.schema.inputs):
        log.warning(
            "Only %d of the %d inputs fit, so the rest are not watched.", len(columns), table.x.shape[1]
        )

    def learn(rows: Table) -> Prototypes:
        return normal_prototypes(thinned(rows), input_type, columns, count, options.seed)

    def score(rows: Table, x: np.ndarray) -> np.ndarray:
        return distances(learn(rows), x, input_type)

    level = alarm_level(table, score, options.false_alarms, options.seed)
    return alarm_model(empty, with_level(learn(table), level, input_type), len(table))


def ranked_columns(table: Table, input_type: InputType, among: Sequence[int]) -> list[int]:
    """Return the columns that can be watched, with those that best stand in for the rest first."""
    scales = find_scales(table, input_type, among, by_ratio=True)
    scores = standard_scores(scales, table.x)
    most = MAX_COORDINATES - MOST_LINKS
    order = representatives(scores, np.ones(len(scales)), most)
    columns = list(dict.fromkeys(scales[at].axis.column for at in order))
    axes = np.bincount([scale.axis.column for scale in scales])[columns]
    return columns[: np.searchsorted(np.cumsum(axes), most, side="right")]


def normal_prototypes(
    table: Table, input_type: InputType, columns: Sequence[int], count: int, seed: int
) -> Prototypes:
    scales = find_scales(table, input_type, sorted(columns), by_ratio=True)
    scores = standard_scores(scales, table.x).clip(-8, 8)
    members = cluster(scores, count, seed)
    within = (scores - means(scores, members)[members]).std(axis=0)
    reach = np.maximum(np.quantile(np.abs(scores), 0.995, axis=0), 1)
    steps = np.minimum(STEPS / np.maximum(within, 1e-9), NORMAL_REACH / reach)
    steps[(within < 1e-9) | [bool(scale.levels) for scale in scales]] = STEPS
    metric = Metric(tuple(scale.weighted(step) for scale, step in zip(scales, steps)))
    metric = replace(metric, mixes=_links(metric.points(table.x, input_type), metric))
    # The more terms there are, the more their noise would hide one input that is far out.
    slack = round(STEPS * min(1.5, math.sqrt(metric.size - 1) / 4))
    return Prototypes(metric, as_bytes(means(metric.points(table.x, input_type), members)), slack=slack)


def _links(points: np.ndarray, metric: Metric) -> tuple[tuple[int, ...], ...]:
    """Return whitening weights for the principal components that hardly vary, if rows suffice."""
    spreads = points.std(axis=0)
    varies = (spreads > 1) & [not axis.levels for axis in metric.axes]
    if not (2 <= varies.sum() <= len(metric.axes) <= MOST_LINKED_AXES and len(points) >= 10 * varies.sum()):
        return ()
    variances, components = np.linalg.eigh(np.corrcoef(points[:, varies].T))
    weights = np.zeros((len(metric.axes), min(int(np.sum(variances < LINKED)), MOST_LINKS)))
    weights[varies] = components[:, : weights.shape[1]] / spreads[varies, None]
    weights /= np.linalg.norm(weights, axis=0)
    weights *= STEPS * 2**MIX_BITS / np.maximum(((points - MIDDLE) @ weights).std(axis=0), LEAST_LINK_SPREAD)
    return as_bytes(
        weights.T / np.maximum(np.abs(weights).max(axis=0, initial=0) / 127, 1)[:, None], -127, 127
    )


def alarm_model(empty: Model, distance: Distance, rows: int) -> Model:
    """Return the model of one test: is the distance above its limit?"""
    tree = TreeBuilder()
    usual, odd = np.eye(len(empty.bias), dtype=int)[[0, -1]]
    root = tree.add(usual, rows)
    tree.split(root, len(empty.schema.inputs), tree.add(usual, rows), tree.add(odd), threshold=distance.limit)
    return replace(empty, trees=(tree.build(),), derived=(distance,))
