"""An isolation forest (Liu, Ting and Zhou): random splits set an odd row apart sooner than a usual one.

A leaf adds what its path is shorter than the longest, and the alarm level is the bias of the class "normal".
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.data.table import Table
from treegen.learn.budget import Limits
from treegen.learn.grow.targets import empty_model
from treegen.learn.options import Options
from treegen.learn.prototypes.alarm import normal_prototypes, ranked_columns
from treegen.learn.prototypes.clusters import thinned
from treegen.learn.prototypes.levels import alarm_level, distances, upper_quantile, with_level
from treegen.model import predictor
from treegen.model.model import Model
from treegen.model.tree import LEAF, Tree

TREES = 50
ROWS_A_TREE = 64
DEPTH_STEPS = 8  # in one split of a path
LONGEST_PATH = 14  # that a tree of ROWS_A_TREE rows can expect


def learn_isolation(table: Table, options: Options) -> Model:
    from sklearn.ensemble import IsolationForest

    empty = empty_model(table, options, "isolation forest")
    limits = Limits.of(options)
    columns = ranked_columns(thinned(table), empty.input_type, range(table.x.shape[1]))
    columns.sort()

    def grow(rows: Table, count: int) -> Model:
        x = np.nan_to_num(rows.x[:, columns], posinf=0, neginf=0)
        forest = IsolationForest(
            n_estimators=count, max_samples=min(ROWS_A_TREE, len(x)), random_state=options.seed
        )
        trees = [_with_gaps(path_tree(member.tree_, columns), rows) for member in forest.fit(x).estimators_]
        return replace(empty, trees=tuple(_whole_scores(tree) for tree in trees))

    most = grow(table, options.ntree or TREES)

    def first(count: int) -> Model:
        return with_blame(replace(most, trees=most.trees[:count]), thinned(table), options.false_alarms)

    count = limits.fitting_size(first, len(most.trees), len(most.trees))

    def score(rows: Table, x: np.ndarray) -> np.ndarray:
        return predictor.totals(grow(rows, count), x)[:, 1]

    level = alarm_level(table, score, options.false_alarms, options.seed)
    while count > 1 and not limits.allow(replace(first(count), bias=(level, 0))):  # the level takes bytes too
        count -= 1
        level = alarm_level(table, score, options.false_alarms, options.seed)
    return replace(first(count), bias=(level, 0))


def path_tree(nodes: Any, columns: Sequence[int]) -> Tree:
    """Read one of scikit-learn's isolation trees. Its one score is the expected length of a row's path."""
    is_split = nodes.children_left >= 0
    return Tree(
        feature=np.where(is_split, np.array(columns)[nodes.feature.clip(0)], LEAF).astype("i4"),
        threshold=np.where(is_split, nodes.threshold, 0),
        missing_left=is_split & (nodes.missing_go_to_left != 0),
        left=nodes.children_left.astype("i4"),
        right=nodes.children_right.astype("i4"),
        scores=(nodes.compute_node_depths() - 1 + usual_path(nodes.n_node_samples))[:, None],
        rows=nodes.n_node_samples.astype("f8"),
    )


def usual_path(rows: np.ndarray) -> np.ndarray:
    """Return how many more splits it would take, on average, to set one of so many rows apart."""
    harmonic = np.log(np.maximum(rows - 1, 1)) + np.euler_gamma
    return np.where(rows > 2, 2 * harmonic - 2 * (rows - 1) / np.maximum(rows, 1), rows == 2)


def with_blame(model: Model, table: Table, false_alarms: float) -> Model:
    """Add the one prototype that blame and relearning go by. No tree tests it, so it adds no time."""
    columns = ranked_columns(table, model.input_type, model.used_inputs or [0])
    prototypes = normal_prototypes(table, model.input_type, columns, 1, 0)
    level = upper_quantile(distances(prototypes, table.x, model.input_type), false_alarms)
    return replace(model, derived=(with_level(prototypes, round(level), model.input_type),))


def _with_gaps(tree: Tree, table: Table) -> Tree:
    """Turn thresholds on level codes into sets of levels, and send gaps the commoner way."""
    levels = {
        int(node): frozenset(range(int(tree.threshold[node]) + 1))
        for node in tree.splits
        if table.schema.inputs[tree.feature[node]].is_nominal
    }
    is_optional = np.array([column.optional for column in table.schema.inputs])[tree.feature]
    goes_left = (tree.rows[tree.left] > tree.rows[tree.right]) == is_optional
    return replace(tree, levels=levels, missing_left=goes_left & (tree.feature != LEAF))


def _whole_scores(tree: Tree) -> Tree:
    shortness = np.rint(DEPTH_STEPS * (LONGEST_PATH - tree.scores[:, 0])).clip(0)
    return replace(tree, scores=np.c_[np.zeros(len(tree)), shortness].astype("i4"))
