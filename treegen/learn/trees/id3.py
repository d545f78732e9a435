"""Quinlan's ID3: a branch for each level of the column with the highest information gain."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from treegen.data.table import Table
from treegen.learn.budget import Limits
from treegen.learn.grow.bins import Binned, Binning, as_board_sees, board_cuts
from treegen.learn.grow.grower import UNLIMITED, grow
from treegen.learn.grow.kernel import MANY_WAY, Rules
from treegen.learn.grow.targets import empty_model
from treegen.learn.options import Options
from treegen.learn.trees.many_way import ROOT, ManyWayBuilder
from treegen.model.model import Model
from treegen.model.tree import Tree
from treegen.progress import log

ONE_QUESTION = Rules(MANY_WAY, mtry=UNLIMITED, max_depth=1, max_leaves=2, min_leaf=1, ridge=0.0)
MAX_LEVELS = 2**16 - 3  # what the grower's codes hold


def learn_id3(table: Table, options: Options) -> Model:
    model = empty_model(table, options, "id3")
    binned = _bin(table, model, options.discretizer)

    def make(depth: int) -> Model:
        return replace(model, trees=(_grow(table, binned, depth),))

    most = min(options.max_depth or UNLIMITED, len(binned.features))
    whole = make(most)
    limits = Limits.of(options)
    if not (options.flash or options.max_cycles) or limits.allow(whole):
        return whole
    depth = limits.fitting_size(make, most - 1, guess=1)
    log.info(f"The tree was stopped at depth {depth} to fit {limits}.")
    return make(depth)


def _bin(table: Table, model: Model, discretizer: str | None) -> Binned:
    """A bin for each level, or for each interval of a numeric column."""
    x = as_board_sees(table.x, model.input_type)
    cuts = board_cuts(table, model.input_type, discretizer)
    features = [
        Binning(cuts=cuts[at], optional=column.optional)
        if column.levels is None
        else Binning(levels=np.arange(min(MAX_LEVELS, len(column.levels))))
        for at, column in enumerate(table.schema.inputs)
    ]
    return Binned(features, np.array([feature.encode(values) for feature, values in zip(features, x.T)]))


def _grow(table: Table, binned: Binned, max_depth: int) -> Tree:
    classes = len(table.schema.classes)
    weights = np.ones(len(table))

    def counts(rows: np.ndarray) -> np.ndarray:
        return np.bincount(table.y[rows], minlength=classes)

    everything = np.arange(len(table))
    builder = ManyWayBuilder(counts(everything))
    waiting = [(ROOT, everything, 0)]
    while waiting:
        node, rows, depth = waiting.pop()
        if depth == max_depth or np.count_nonzero(counts(rows)) < 2:
            continue
        question = grow(binned, ONE_QUESTION, weights, table.y, classes=classes, rows=rows)
        if len(question) == 1:
            continue
        feature = int(question.feature[0])
        binning = binned.features[feature]
        codes = binned.codes[feature][rows]
        is_known = codes < len(binning)
        parts = {code: rows[codes == code] for code in np.unique(codes[is_known]).tolist()}
        held = {code: counts(part) for code, part in parts.items()}
        branches, end = builder.split(node, feature, held, binning.cuts, binning.optional)
        waiting += [(branches[code], part, depth + 1) for code, part in parts.items()]
        waiting.append((end, rows[~is_known], depth + 1))
    return builder.build()
