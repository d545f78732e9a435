"""Boosting's inner loops.

`state` is (rows, outputs): each class's probability under the trees so far or, with one output,
what is left of a regression target. A leaf adds its `step` to one `output`.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from treegen.jit import helper, kernel


class Fit(NamedTuple):
    state: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


class Shape(NamedTuple):
    """A tree as `Grown` has it, with each split's `sides`, and what each node would add as a leaf."""

    feature: np.ndarray
    cut: np.ndarray
    child: np.ndarray
    sides: np.ndarray
    output: np.ndarray
    step: np.ndarray


@helper
def _slopes(fit: Fit, row: int, k: int) -> tuple[float, float]:
    """A row's pull on one output, and its stiffness: floored, as Newton overshoots on gross errors."""
    p = fit.state[row, k]
    if fit.state.shape[1] == 1:
        return p, 1.0
    pull = (k == fit.labels[row]) - p
    return pull, max(p * (1 - p), abs(pull) / 2)


@helper
def _unrest(fit: Fit, row: int) -> float:
    if fit.state.shape[1] == 1:
        return abs(fit.state[row, 0]) * fit.weights[row]
    return 2 * (1 - fit.state[row, fit.labels[row]]) * fit.weights[row]


@helper
def _loss(fit: Fit, row: int, k: int, step: float, growth: float) -> float:
    """How a leaf changes a row's loss. `growth` is exp(step) - 1."""
    if fit.state.shape[1] == 1:
        return step * (step / 2 - fit.state[row, 0])
    return math.log(1 + fit.state[row, k] * growth) - step * (k == fit.labels[row])


@helper
def _part(rows: np.ndarray, start: int, end: int, second: np.ndarray, spare: np.ndarray) -> int:
    """Move the rows that are flagged `second` to the end of their stretch, and return where they start."""
    middle = start
    for at in range(start, end):
        rows[middle] = spare[at - middle] = row = rows[at]
        middle += 1 - second[row]
    for at in range(end - middle):
        rows[middle + at] = spare[at]
    return middle


@kernel
def route(codes: np.ndarray, tree: Shape, leaves: np.ndarray) -> None:
    """Find each row's leaf."""
    leaves[:] = 0
    rows, waiting = np.empty(len(leaves), np.uint32), len(leaves) if tree.child[0] else 0
    for row in range(waiting):
        rows[row] = row
    while waiting:  # a level at a time, so that no step waits for the one before
        left = 0
        for row in rows[:waiting]:
            node = leaves[row]
            leaves[row] = tree.child[node] + tree.sides[node, codes[np.uint32(tree.feature[node]), row]]
            rows[left] = row
            left += tree.child[leaves[row]] > 0
        waiting = left


@kernel
def add(fit: Fit, tree: Shape, growth: np.ndarray, sign: float, leaves: np.ndarray) -> None:
    """Bring a tree into the state, or take it out. `growth` is exp(sign * step)."""
    state = fit.state
    for row in range(len(leaves)):
        if state.shape[1] == 1:
            state[row, 0] -= sign * tree.step[leaves[row]]
            continue
        k = tree.output[leaves[row]]
        state[row, k] = max(state[row, k] * growth[leaves[row]], 1e-100)
        total = 0.0
        for other in range(state.shape[1]):
            total += state[row, other]
        for other in range(state.shape[1]):
            state[row, other] *= 1 / total


@kernel
def unrest(fit: Fit) -> float:
    """The sum of every pull's size."""
    total = 0.0
    for row in range(len(fit.state)):
        total += _unrest(fit, row)
    return total


@kernel
def sample(
    fit: Fit, mean: float, share: float, luck: np.ndarray, rows: np.ndarray, amounts: np.ndarray
) -> int:
    """Draw about `share` of the rows, the restless ones first, with amounts that make up for the rest."""
    drawn = 0
    for row in range(len(fit.state)):
        chance = min(1.0, (_unrest(fit, row) / mean + 0.05) * share)
        if luck[row] < chance and drawn < len(rows):
            rows[drawn], boost = row, fit.weights[row] / (chance * mean)
            for k in range(fit.state.shape[1]):
                pull, stiffness = _slopes(fit, row, k)
                amounts[drawn, 2 * k], amounts[drawn, 2 * k + 1] = pull * boost, stiffness * boost
            drawn += 1
    return drawn


@kernel
def node_slopes(
    fit: Fit, child: np.ndarray, leaves: np.ndarray, pulls: np.ndarray, stiff: np.ndarray
) -> None:
    """Add up pull and stiffness by node and output."""
    for row in range(len(leaves)):
        node, weight = leaves[row], fit.weights[row]
        for k in range(fit.state.shape[1]):
            pull, stiffness = _slopes(fit, row, k)
            pulls[node, k] += pull * weight
            stiff[node, k] += stiffness * weight
    for node in range(len(child) - 1, -1, -1):
        for k in range(pulls.shape[1] if child[node] else 0):
            pulls[node, k] = pulls[child[node], k] + pulls[child[node] + 1, k]
            stiff[node, k] = stiff[child[node], k] + stiff[child[node] + 1, k]


@kernel
def own_slopes(fit: Fit, tree: Shape, growth: np.ndarray, leaves: np.ndarray, slopes: np.ndarray) -> None:
    """Add up each leaf's pull and stiffness on its own output, as they would be with the tree in."""
    for row in range(len(leaves)):
        node = leaves[row]
        p = fit.state[row, tree.output[node]]
        if fit.state.shape[1] == 1:
            pull, stiffness = p - tree.step[node], 1.0
        else:
            p = p * growth[node] / (1 - p + p * growth[node])
            pull, stiffness = (tree.output[node] == fit.labels[row]) - p, p * (1 - p)
        slopes[0, node] += pull * fit.weights[row]
        slopes[1, node] += stiffness * fit.weights[row]


@kernel
def realign(
    fit: Fit,
    by_row: np.ndarray,
    bins: np.ndarray,
    tree: Shape,
    growth: np.ndarray,
    leaves: np.ndarray,
    grain: float,
) -> int:
    """From the root down, give each split the test that is best for the subtrees that it now has.

    `by_row` is (rows, features), and `bins` is 0 for nominal ones. Stakes below `grain` are pooled,
    which spares most rows the histograms. Returns how many rows were entered in them.
    """
    count, features = by_row.shape
    rows, spare, second = np.empty(count, np.uint32), np.empty(count, np.uint32), np.empty(count, np.uint8)
    others, losses, other_losses = np.empty(count, np.uint32), np.empty(count), np.empty(count)
    starts, ends = np.zeros(len(tree.child), np.int64), np.zeros(len(tree.child), np.int64)
    histogram, entered, ends[0] = np.zeros((features, tree.sides.shape[1])), 0, count
    for row in range(count):
        leaf, rows[row] = leaves[row], row
        losses[row] = _loss(fit, row, tree.output[leaf], tree.step[leaf], growth[leaf] - 1)
    for node in range(len(tree.child)):
        child, best, pooled, moved = tree.child[node], 0.0, 0.0, False
        if child == 0:
            continue
        for row in rows[starts[node] : ends[node]]:
            second[row] = tree.sides[node, by_row[row, tree.feature[node]]]
            leaf = child + 1 - second[row]
            while tree.child[leaf]:
                leaf = tree.child[leaf] + tree.sides[leaf, by_row[row, tree.feature[leaf]]]
            others[row] = leaf
            other_losses[row] = _loss(fit, row, tree.output[leaf], tree.step[leaf], growth[leaf] - 1)
            # What the row costs in the first child, over the second.
            stake = (losses[row] - other_losses[row]) * fit.weights[row] * (1 - 2 * np.int64(second[row]))
            if abs(stake) < grain:
                pooled += abs(stake)
                if pooled < grain:
                    continue
                pooled, stake = pooled - grain, math.copysign(grain, stake)
            best, entered = best + (0.0 if second[row] else stake), entered + 1
            for feature in range(features):
                histogram[feature, by_row[row, feature]] += stake
        for feature in range(features):
            cost = 0.0
            for code in range(bins[feature] - 1):
                cost += histogram[feature, code]
                if cost < best - grain:
                    best, moved, tree.feature[node], tree.cut[node] = cost, True, feature, code
        histogram[:] = 0.0
        if moved:
            for code in range(tree.sides.shape[1]):
                tree.sides[node, code] = code > tree.cut[node]
            for row in rows[starts[node] : ends[node]]:
                if second[row] != tree.sides[node, by_row[row, tree.feature[node]]]:
                    second[row], leaves[row], losses[row] = 1 - second[row], others[row], other_losses[row]
        middle = _part(rows, starts[node], ends[node], second, spare)
        starts[child], ends[child] = starts[node], middle
        starts[child + 1], ends[child + 1] = middle, ends[node]
    return entered


@kernel
def count_rows(child: np.ndarray, leaves: np.ndarray, rows: np.ndarray) -> None:
    rows[:] = 0
    for leaf in leaves:
        rows[leaf] += 1
    for node in range(len(child) - 1, -1, -1):
        if child[node]:
            rows[node] = rows[child[node]] + rows[child[node] + 1]
