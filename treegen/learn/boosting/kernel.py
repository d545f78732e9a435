"""Boosting's inner loops.

A leaf adds its `step` to one `output`. Gradients here point downhill: they are the negative derivatives of
log loss or of squared error, and hessians are the second derivatives.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from treegen.jit import helper, kernel


class Fit(NamedTuple):
    """How the trees so far fit the rows."""

    state: np.ndarray  # (rows, outputs): each class's probability or, with one output, the residual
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
def _derivatives(fit: Fit, row: int, output: int) -> tuple[float, float]:
    """Return a row's gradient and hessian. The hessian has a floor, as Newton overshoots on gross errors."""
    state = fit.state[row, output]
    if fit.state.shape[1] == 1:
        return state, 1.0
    gradient = (output == fit.labels[row]) - state
    return gradient, max(state * (1 - state), abs(gradient) / 2)


@helper
def _gradient_size(fit: Fit, row: int) -> float:
    if fit.state.shape[1] == 1:
        return abs(fit.state[row, 0]) * fit.weights[row]
    return 2 * (1 - fit.state[row, fit.labels[row]]) * fit.weights[row]


@helper
def _loss_change(fit: Fit, row: int, tree: Shape, growth: np.ndarray, leaf: int) -> float:
    """Return how a leaf would change a row's loss. `growth` is exp(step)."""
    step = tree.step[leaf]
    if fit.state.shape[1] == 1:
        return step * (step / 2 - fit.state[row, 0])
    output = tree.output[leaf]
    return math.log(1 + fit.state[row, output] * (growth[leaf] - 1)) - step * (output == fit.labels[row])


@helper
def _partition(rows: np.ndarray, start: int, end: int, is_second: np.ndarray, spare: np.ndarray) -> int:
    """Move the flagged rows to the end of their stretch, and return where they start."""
    middle = start
    for at in range(start, end):
        row = rows[at]
        rows[middle] = row  # writing it to both places spares a branch
        spare[at - middle] = row
        middle += 1 - is_second[row]
    for at in range(end - middle):
        rows[middle + at] = spare[at]
    return middle


@kernel
def route(codes: np.ndarray, tree: Shape, leaves: np.ndarray) -> None:
    """Find each row's leaf."""
    leaves[:] = 0
    rows = np.empty(len(leaves), np.uint32)
    waiting = len(leaves) if tree.child[0] else 0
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
        output = tree.output[leaves[row]]
        state[row, output] = max(state[row, output] * growth[leaves[row]], 1e-100)
        total = 0.0
        for other in range(state.shape[1]):
            total += state[row, other]
        for other in range(state.shape[1]):
            state[row, other] *= 1 / total


@kernel
def mean_gradient(fit: Fit) -> float:
    """Return the mean size of a row's gradients."""
    total = 0.0
    for row in range(len(fit.state)):
        total += _gradient_size(fit, row)
    return total / len(fit.state)


@kernel
def sample(
    fit: Fit, mean: float, share: float, luck: np.ndarray, rows: np.ndarray, amounts: np.ndarray
) -> int:
    """Draw about `share` of the rows by the size of their gradients (minimal variance sampling).

    Each drawn row's gradients and hessians go into `amounts`, scaled to make up for the rows left out.
    """
    drawn = 0
    for row in range(len(fit.state)):
        chance = min(1.0, (_gradient_size(fit, row) / mean + 0.05) * share)
        if luck[row] < chance and drawn < len(rows):
            rows[drawn] = row
            factor = fit.weights[row] / (chance * mean)
            for output in range(fit.state.shape[1]):
                gradient, hessian = _derivatives(fit, row, output)
                amounts[drawn, 2 * output] = gradient * factor
                amounts[drawn, 2 * output + 1] = hessian * factor
            drawn += 1
    return drawn


@kernel
def node_derivatives(
    fit: Fit, child: np.ndarray, leaves: np.ndarray, gradients: np.ndarray, hessians: np.ndarray
) -> None:
    """Add up the gradients and hessians by node and output."""
    for row in range(len(leaves)):
        for output in range(fit.state.shape[1]):
            gradient, hessian = _derivatives(fit, row, output)
            gradients[leaves[row], output] += gradient * fit.weights[row]
            hessians[leaves[row], output] += hessian * fit.weights[row]
    for node in range(len(child) - 1, -1, -1):
        first = child[node]
        for output in range(gradients.shape[1] if first else 0):
            gradients[node, output] = gradients[first, output] + gradients[first + 1, output]
            hessians[node, output] = hessians[first, output] + hessians[first + 1, output]


@kernel
def leaf_derivatives(
    fit: Fit, tree: Shape, growth: np.ndarray, leaves: np.ndarray, gradients: np.ndarray, hessians: np.ndarray
) -> None:
    """Add up each leaf's gradient and hessian on its own output, as they would be with the tree in."""
    for row in range(len(leaves)):
        leaf = leaves[row]
        state = fit.state[row, tree.output[leaf]]
        if fit.state.shape[1] == 1:
            gradient = state - tree.step[leaf]
            hessian = 1.0
        else:
            chance = state * growth[leaf] / (1 - state + state * growth[leaf])
            gradient = (tree.output[leaf] == fit.labels[row]) - chance
            hessian = chance * (1 - chance)
        gradients[leaf] += gradient * fit.weights[row]
        hessians[leaf] += hessian * fit.weights[row]


@helper
def _leaf_below(tree: Shape, node: int, codes: np.ndarray) -> int:
    while tree.child[node]:
        node = tree.child[node] + tree.sides[node, codes[tree.feature[node]]]
    return node


@helper
def _improve_test(
    tree: Shape, node: int, stakes: np.ndarray, bins: np.ndarray, cost: float, grain: float
) -> bool:
    """Give a split the test that sends the lowest sum of `stakes` first, if that beats its own `cost`."""
    is_changed = False
    for feature in range(len(bins)):
        running = 0.0
        for code in range(bins[feature] - 1):
            running += stakes[feature, code]
            if running < cost - grain:
                cost = running
                tree.feature[node] = feature
                tree.cut[node] = code
                is_changed = True
    for code in range(tree.sides.shape[1] if is_changed else 0):
        tree.sides[node, code] = code > tree.cut[node]
    return is_changed


@kernel
def realign(
    fit: Fit,
    by_row: np.ndarray,
    bins: np.ndarray,
    tree: Shape,
    growth: np.ndarray,
    leaves: np.ndarray,
    grain: float,
) -> None:
    """From the root down, give each split the test that is best for the subtrees that it now has.

    This is one pass of Tree Alternating Optimization (TAO). A row's stake at a split is how much more it
    loses in the first child than in the second. Stakes below `grain` are pooled, which spares most rows the
    histograms. `by_row` is (rows, features), and `bins` is 0 for nominal features.
    """
    count = len(by_row)
    rows = np.empty(count, np.uint32)  # those at a node lie between its start and its end
    starts = np.zeros(len(tree.child), np.int64)
    ends = np.full(len(tree.child), count)
    spare = np.empty(count, np.uint32)
    is_second = np.empty(count, np.uint8)
    losses = np.empty(count)
    other_leaves = np.empty(count, np.uint32)  # where each row would end if the split sent it the other way
    other_losses = np.empty(count)
    stakes = np.zeros((len(bins), tree.sides.shape[1]))
    for row in range(count):
        rows[row] = row
        losses[row] = _loss_change(fit, row, tree, growth, leaves[row])
    for node in range(len(tree.child)):
        child = tree.child[node]
        if child == 0:
            continue
        cost = 0.0
        pooled = 0.0
        stakes[:] = 0.0
        for row in rows[starts[node] : ends[node]]:
            is_second[row] = tree.sides[node, by_row[row, tree.feature[node]]]
            other_leaves[row] = _leaf_below(tree, child + 1 - is_second[row], by_row[row])
            other_losses[row] = _loss_change(fit, row, tree, growth, other_leaves[row])
            stake = (losses[row] - other_losses[row]) * fit.weights[row]
            stake = -stake if is_second[row] else stake
            if abs(stake) < grain:
                pooled += abs(stake)
                if pooled < grain:
                    continue
                pooled -= grain
                stake = math.copysign(grain, stake)
            cost += 0.0 if is_second[row] else stake
            for feature in range(len(bins)):
                stakes[feature, by_row[row, feature]] += stake
        if _improve_test(tree, node, stakes, bins, cost, grain):
            for row in rows[starts[node] : ends[node]]:
                if is_second[row] != tree.sides[node, by_row[row, tree.feature[node]]]:
                    is_second[row] = 1 - is_second[row]
                    leaves[row] = other_leaves[row]
                    losses[row] = other_losses[row]
        starts[child] = starts[node]
        ends[child] = _partition(rows, starts[node], ends[node], is_second, spare)
        starts[child + 1] = ends[child]
        ends[child + 1] = ends[node]


@kernel
def count_rows(child: np.ndarray, leaves: np.ndarray, rows: np.ndarray) -> None:
    rows[:] = 0
    for leaf in leaves:
        rows[leaf] += 1
    for node in range(len(child) - 1, -1, -1):
        if child[node]:
            rows[node] = rows[child[node]] + rows[child[node] + 1]
