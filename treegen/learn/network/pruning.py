"""Choosing the weights that are worth their bytes.

A weight's worth is about what the loss would grow by without it, as in Optimal Brain Damage. Its cost
depends on its neighbours: a unit can step only so far from one source to the next, and longer gaps take
bytes to bridge. So for a given price of a byte, dynamic programming finds each unit's best chain of
weights, and the bridges become weights that learn like any other. Bisection finds the price at which the
chains have the wanted length.
"""

from __future__ import annotations

import numpy as np

from treegen.codegen.packing.network import MAX_GAP
from treegen.jit import kernel
from treegen.learn.network.dense import Shape

# A source must earn this many times the price of a weight, for the bytes and the time that it takes itself.
INPUT_COST = 8
UNIT_COST = 4
BISECTIONS = 14


def source_order(shape: Shape, worth: np.ndarray) -> np.ndarray:
    """Order the values within each stage. Units step from the newest, so the most useful come last."""
    earned = _earned(shape, worth)
    spans = [slice(0, shape.inputs), *(stage.made for stage in shape.stages)]
    return np.concatenate([span.start + np.argsort(earned[span], kind="stable") for span in spans])


def best_weights(shape: Shape, worth: np.ndarray, order: np.ndarray, count: int) -> np.ndarray:
    """Flag at most `count` weights, with as much of the `worth` as they can hold."""
    earned = _earned(shape, worth)
    earned[: shape.inputs] /= INPUT_COST
    earned[shape.inputs :] /= UNIT_COST

    def at_price(price: float) -> np.ndarray:
        chosen = np.zeros(shape.weights, "?")
        is_used = earned > price
        for stage in shape.stages:
            for layer, units in (
                (stage.hidden, is_used[stage.made]),
                (stage.totals, np.ones(stage.totals.units)),
            ):
                sources = order[layer.sources]
                steps = sources[is_used[sources]][::-1] - layer.sources.start
                _best_chains(layer.weights(worth), np.flatnonzero(units), steps, price, layer.weights(chosen))
        return chosen

    ordered = np.sort(worth[: shape.weights])[::-1]
    guess = max(float(ordered[min(count, len(ordered)) - 1]), 1e-12 * float(ordered[0]), 1e-30)
    too_low = guess / 64
    enough = float(ordered[0]) + 1e-30 if count < 20 else guess * 64
    for _ in range(BISECTIONS):
        price = (too_low * enough) ** 0.5
        if at_price(price).sum() > count:
            too_low = price
        else:
            enough = price
    return at_price(enough)


def _earned(shape: Shape, worth: np.ndarray) -> np.ndarray:
    """Return, for each value, the worth of all the weights that read it."""
    earned = np.zeros(shape.values)
    for layer in shape.layers:
        earned[layer.sources] += layer.weights(worth).sum(axis=0)
    return earned


@kernel
def _best_chains(
    worth: np.ndarray, units: np.ndarray, steps: np.ndarray, price: float, chosen: np.ndarray
) -> None:
    """Flag each unit's best chain. `steps` are the sources in the order that a unit passes them."""
    gains = np.zeros(len(steps) + 1)  # of the best chain that ends at each step; the first is the start
    before = np.zeros(len(steps) + 1, np.int64)
    for unit in units:
        end = 0
        for at in range(1, len(gains)):
            previous = at - 1
            for other in range(max(0, at - MAX_GAP), at - 1):
                if gains[other] > gains[previous]:
                    previous = other
            before[at] = previous
            gains[at] = gains[previous] + worth[unit, steps[at - 1]] - price
            if gains[at] > gains[end]:
                end = at
        while end:
            chosen[unit, steps[end - 1]] = True
            end = before[end]
