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
from treegen.model.model import Model
from treegen.model.tree import Tree, TreeBuilder
from treegen.progress import log

ONE_QUESTION = Rules(MANY_WAY, mtry=UNLIMITED, max_depth=1, max_leaves=2, min_leaf=1, ridge=0.0)
MAX_LEVELS = 2**16 - 3  # what the grower's codes hold


def learn_id3(table: Table, options: Options) -> Model:
    model = empty_model(table, options, "id3")
    binned = _bin(table, model, options.discretizer)

    def make(depth: int) -> Model:
        return replace(model, trees=(_grow(table, binned, depth),))

    most = min(options.max_depth or UNLIMITED, len(binned.features))
    whole, limits = make(most), Limits.of(options)
    if not (options.flash or options.max_cycles) or limits.allow(whole):
        return whole
    depth = limits.fitting_size(make, most - 1, guess=1)
    log.info(f"The tree was stopped at depth {depth} to fit {limits}.")
    return make(depth)


def _bin(table: Table, model: Model, discretizer: str | None) -> Binned:
    """A bin for each level, or for each interval of a numeric column."""
    x, cuts = as_board_sees(table.x, model.input_type), board_cuts(table, model.input_type, discretizer)
    features = [
        Binning(cuts=cuts[at], optional=column.optional)
        if column.levels is None
        else Binning(levels=np.arange(min(MAX_LEVELS, len(column.levels))))
        for at, column in enumerate(table.schema.inputs)
    ]
    return Binned(features, np.array([feature.encode(values) for feature, values in zip(features, x.T)]))


def _grow(table: Table, binned: Binned, max_depth: int) -> Tree:
    classes, builder = len(table.schema.classes), TreeBuilder()

    def add(rows: np.ndarray, majority: np.ndarray | None = None) -> int:
        counts = np.bincount(table.y[rows], minlength=classes)
        return builder.add(counts if len(rows) or majority is None else majority, len(rows), counts)

    everything, weights = np.arange(len(table)), np.ones(len(table))
    waiting = [(add(everything), everything, 0)]
    while waiting:
        node, rows, depth = waiting.pop()
        counts = np.bincount(table.y[rows], minlength=classes)
        if depth == max_depth or np.count_nonzero(counts) < 2:
            continue
        question = grow(binned, ONE_QUESTION, weights, table.y, classes=classes, rows=rows)
        if len(question) == 1:
            continue
        feature = int(question.feature[0])
        binning, codes = binned.features[feature], binned.codes[feature]
        # The chain ends in the rows with no value or, if there are none, in the parent's majority.
        for place, code in enumerate(_branches(binning, codes[rows])):
            inside = codes[rows] == code if binning.cuts is None else codes[rows] <= code
            branch, rest = add(rows[inside], counts), add(rows[~inside], counts)
            builder.split(
                node,
                feature,
                branch,
                rest,
                threshold=0 if binning.cuts is None else np.append(binning.cuts, np.inf)[code],
                levels=[code] if binning.cuts is None else None,
                chained=place > 0,
            )
            waiting.append((branch, rows[inside], depth + 1))
            node, rows = rest, rows[~inside]
        waiting.append((node, rows, depth + 1))
    return builder.build()


def _branches(binning: Binning, codes: np.ndarray) -> list[int]:
    """The bins that get a test. An empty interval joins its neighbour, and an empty level the chain's end."""
    held = np.unique(codes[codes < len(binning)]).tolist()
    if binning.cuts is None:
        return held
    return held[:-1] + [len(binning) - 1] * binning.optional
