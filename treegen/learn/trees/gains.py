"""A tree's splits as a student works them by hand: Shannon's entropy, and Quinlan's information gain.

A nominal column gives a branch for each level, and a numeric one two branches at its best threshold. Rows
with a missing value form a branch of their own.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from treegen.data.table import Table
from treegen.model import predictor
from treegen.model.conditions import Condition, branches
from treegen.model.model import Model, Working
from treegen.model.tree import LEAF, Tree

KEPT_SPLITS = 40  # a model remembers the working of at most this many,
KEPT_CELLS = 5_000_000  # and of as many as take this much counting: rows x columns x classes


@dataclass(frozen=True, eq=False)
class Division:
    """A way to divide some rows: the condition of each branch, and its rows by class."""

    conditions: list[Condition]
    counts: np.ndarray  # (branches, classes)


@dataclass(frozen=True, eq=False)
class WorkedSplit:
    node: int
    path: tuple[Condition, ...]
    chosen: Division  # the tree's own
    candidates: list[Division]  # by input

    @property
    def figures(self) -> Working:
        """What may be shared: counts and gains, but no value from any row."""
        counts = tuple(map(tuple, self.chosen.counts.tolist()))
        return Working(self.node, counts, tuple(round(gain(one.counts), 6) for one in self.candidates))


def entropy(counts: np.ndarray) -> np.ndarray:
    """Return the entropy, in bits, of the class counts along the last axis."""
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    return np.abs((shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1))


def entropy_left(counts: np.ndarray) -> float:
    """Return the entropy of (branches, classes) counts within the branches, weighted by their rows."""
    return float(counts.sum(axis=1) @ entropy(counts) / counts.sum())


def gain(counts: np.ndarray) -> float:
    return max(0.0, float(entropy(counts.sum(axis=0))) - entropy_left(counts))


def worked_splits(model: Model, table: Table, tree: Tree, cells: float = math.inf) -> Iterator[WorkedSplit]:
    """Yield the splits that the table's rows reach, from the top down, until `cells` have been counted."""
    table = table.take(table.y >= 0)
    values = predictor.feature_values(model, table.x)
    classes = len(model.schema.classes)
    inputs = range(len(model.schema.inputs))
    waiting: list[tuple[int, tuple[Condition, ...], np.ndarray]] = [(0, (), np.arange(len(table)))]
    for node, path, rows in waiting:
        if tree.feature[node] == LEAF or not len(rows):
            continue
        cells -= len(rows) * len(inputs) * classes
        if cells < 0:
            return
        ways = branches(model, tree, node)
        parts = [rows[condition.holds(values[rows, condition.feature])] for condition, _ in ways]
        counts = np.array([np.bincount(table.y[part], minlength=classes) for part in parts])
        candidates = [_candidate(model, at, values[rows, at], table.y[rows]) for at in inputs]
        yield WorkedSplit(node, path, Division([condition for condition, _ in ways], counts), candidates)
        waiting += [(child, (*path, condition), part) for (condition, child), part in zip(ways, parts)]


def with_working(model: Model, table: Table) -> Model:
    """Give a lone classification tree the working of its first splits, so that a report needs no data."""
    if len(model.trees) != 1 or model.trees[0].counts is None or model.rules or model.derived:
        return model
    splits = worked_splits(model, table, model.trees[0], KEPT_CELLS)
    return replace(model, working=tuple(split.figures for _, split in zip(range(KEPT_SPLITS), splits)))


def _candidate(model: Model, feature: int, values: np.ndarray, y: np.ndarray) -> Division:
    classes = len(model.schema.classes)
    distinct, places = np.unique(values, return_inverse=True)  # any gaps come last, as one value
    by_value = np.bincount(places * classes + y, minlength=len(distinct) * classes).reshape(-1, classes)
    known = distinct[~np.isnan(distinct)]
    counts, gaps = np.split(by_value, [len(known)])
    if model.schema.inputs[feature].is_nominal:
        conditions = [Condition(feature, levels=frozenset([int(level)])) for level in known]
    elif len(known) > 1:
        below = np.cumsum(counts[:-1], axis=0)
        above = counts.sum(axis=0) - below
        best = int((below.sum(axis=1) * entropy(below) + above.sum(axis=1) * entropy(above)).argmin())
        threshold = float(model.input_type.halfway(known[best], known[best + 1]))
        conditions = [Condition(feature, high=threshold), Condition(feature, low=threshold)]
        counts = np.array([below[best], above[best]])
    else:
        conditions = [Condition(feature) for _ in known]
    conditions += [Condition(feature, low=math.inf, missing=True) for _ in gaps]
    return Division(conditions, np.vstack([counts, gaps]))
