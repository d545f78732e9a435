"""What must hold between the fields of a loaded model. Their types have been checked already."""

from __future__ import annotations

import math
import re

import numpy as np

from treegen.data.size_limits import MAX_CLASSES, MAX_COLUMNS, MAX_LEVELS
from treegen.data.table import Column
from treegen.model.conditions import branches
from treegen.model.file.arrays import INT32_MAX, INT32_MIN, integers, require
from treegen.model.model import Model
from treegen.model.tasks import TASKS
from treegen.model.tree import LEAF
from treegen.signals.checks import check_window
from treegen.signals.smoothing import MAX_SMOOTH
from treegen.signals.windows import Window


def check_fields(model: Model) -> None:
    """Check all but the trees and rules."""
    # The kind goes into comments, and the board into platformio.ini.
    require(re.fullmatch(r"[\w ,.()+-]+", model.kind), "kind", "be plain words")
    is_board = model.board is None or re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.+-]*", model.board)
    require(is_board, "board", "be a board's ID")
    require(0 < model.scale < math.inf, "scale", "be above zero")
    require(0 <= model.tolerance < math.inf, "tolerance", "be zero or more")
    require(model.schema.rate is None or 0 < model.schema.rate < math.inf, "rate", "be above zero")
    costs = [model.flash or 0, model.max_cycles or 0]
    costs += [cost for point in model.search for cost in (point.flash, point.cycles)]
    integers("flash and cycles", costs, 0, 2**63 - 1)
    require(model.schema.task in (None, *TASKS), "task", f"be one of {', '.join(TASKS)}")
    require(model.task.suits(model), "task", "suit the model")
    if model.evaluation:
        confusion = model.evaluation.confusion
        classes = len(model.schema.classes)
        is_square = [len(row) for row in confusion] == [classes] * classes
        require(is_square, "confusion", "have a row and a column for each class")
    _check_columns(model)
    _check_stages(model)
    integers("bias", list(model.bias), INT32_MIN, INT32_MAX, len(model.schema.classes) or 1)
    if model.window:
        _check_window(model, model.window)
    for derived in model.derived:
        derived.check(model.schema.inputs, model.input_type)
    if model.network:
        model.network.check(len(model.schema.inputs), len(model.bias), model.input_type)


def _check_stages(model: Model) -> None:
    smooth = model.schema.smooth
    require(smooth is None or 2 <= smooth <= MAX_SMOOTH, "smooth", f"be from 2 to {MAX_SMOOTH}")
    if model.trigger:
        window = model.window
        require(
            window and window.stride == window.size and not smooth,
            "trigger",
            "have whole windows, unsmoothed",
        )
        assert window
        model.trigger.check(len(window.channels), window.size, window.sample_type)


def check_working(model: Model) -> None:
    """Each worked split must be the root or a child of an earlier one, with figures of the right shape."""
    reached = {0}
    for node, counts, gains in model.working:
        is_split = len(model.trees) == 1 and node in reached and model.trees[0].feature[node] != LEAF
        require(is_split, "working", "follow the splits of a lone tree")
        ways = branches(model, model.trees[0], node)
        reached |= {child for _, child in ways}
        require(
            len(counts) == len(ways) and any(map(any, counts)), "working", "count the rows of each branch"
        )
        for branch in counts:
            integers("working", list(branch), 0, INT32_MAX, len(model.schema.classes))
        is_sound = len(gains) == len(model.schema.inputs) and all(0 <= gain < 64 for gain in gains)
        require(is_sound, "working", "give each input a gain")


def check_totals(model: Model) -> None:
    if model.network:
        most_bias = 0 if model.schema.classes else INT32_MAX // 2
        is_alone = not (model.trees or model.rules) and max(map(abs, model.bias)) <= most_bias
        require(is_alone, "network", "come without trees, rules or a large bias")
    least, most = np.array([model.bias, model.bias], "i8")
    for tree in model.trees:
        scores = tree.scores[tree.leaves]
        least += scores.min(axis=0)
        most += scores.max(axis=0)
    require(
        least.min() >= INT32_MIN and most.max() <= INT32_MAX, "scores", "add up to totals that fit 32 bits"
    )


def _check_columns(model: Model) -> None:
    inputs = model.schema.inputs
    require(0 < len(inputs) <= MAX_COLUMNS, "inputs", f"have 1 to {MAX_COLUMNS:,} items")
    require(len({column.name for column in inputs}) == len(inputs), "inputs", "have distinct names")
    for column in inputs:
        _check_column(column, int(min(MAX_LEVELS, model.input_type.high + 1)))
        require(model.input_type.is_float or _has_finite_range(column), "inputs", "have finite ranges")
    _check_column(model.schema.target, MAX_CLASSES)
    require(model.schema.target.levels != (), "target", "have a class")


def _check_column(column: Column, most_levels: int) -> None:
    levels = column.levels or ()
    require(len(levels) <= most_levels, "levels", f"have at most {most_levels:,} items")
    require(all(isinstance(level, str) or abs(level) < 1e308 for level in levels), "levels", "be finite")
    require(len(set(levels)) == len(levels), "levels", "be distinct")
    low = -math.inf if column.low is None else column.low
    high = math.inf if column.high is None else column.high
    require(low <= high, "low", "be at most high")


def _has_finite_range(column: Column) -> bool:
    return all(end is None or math.isfinite(end) for end in (column.low, column.high))


def _check_window(model: Model, window: Window) -> None:
    samples = window.sample_type
    require(window.feature_type == model.input_type, "feature_type", "be input_type")
    for channel in window.channels:
        _check_column(channel, 0)
        is_plain = not (channel.is_nominal or channel.optional)
        require(is_plain and (samples.is_float or _has_finite_range(channel)), "channels", "be plain numbers")
    are_plain = all(
        column.whole and not (column.is_nominal or column.optional) for column in model.schema.inputs
    )
    require(are_plain, "inputs", "be the features of the window")
    check_window(window, len(model.schema.inputs), len(model.schema.classes))
