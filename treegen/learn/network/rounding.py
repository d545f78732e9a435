"""The steps to which a network's weights and biases are rounded."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.learn.network.dense import Layer, Shape
from treegen.learn.network.scaling import SPREAD
from treegen.model.network import BIAS_STEP, HIGHEST_WEIGHT, LOWEST_WEIGHT

HIDDEN_STEPS = 0.5 ** np.arange(5, 2, -1)  # hidden sums are shifted, so these are powers of two
TOTAL_STEPS = 2 ** np.arange(-8, 0, 0.25)


class Grid(NamedTuple):
    steps: np.ndarray  # by parameter
    shift: int
    scale: float  # what one unit of a total is worth

    def whole(self, parameters: np.ndarray) -> np.ndarray:
        return np.rint(self.clipped(parameters) / self.steps)

    def clipped(self, parameters: np.ndarray) -> np.ndarray:
        return np.clip(parameters, LOWEST_WEIGHT * self.steps, HIGHEST_WEIGHT * self.steps)


def best_grid(shape: Shape, parameters: np.ndarray) -> Grid:
    """Return the grid on which rounding changes the weights least."""
    hidden_step = _best_step(shape.layers[::2], parameters, HIDDEN_STEPS)
    total_step = _best_step(shape.layers[1::2], parameters, TOTAL_STEPS)
    scale = total_step / hidden_step / SPREAD
    steps = np.empty_like(parameters)
    for stage in shape.stages:
        stage.hidden.weights(steps)[:] = hidden_step
        stage.hidden.biases(steps)[:] = BIAS_STEP / SPREAD
        stage.totals.weights(steps)[:] = total_step
        stage.totals.biases(steps)[:] = BIAS_STEP * scale
    return Grid(steps, round(-math.log2(hidden_step)), scale)


def _best_step(layers: Sequence[Layer], parameters: np.ndarray, choices: np.ndarray) -> float:
    weights = np.concatenate([layer.weights(parameters).ravel() for layer in layers])
    weights = weights[weights != 0, None]
    rounded = np.clip(np.rint(weights / choices), LOWEST_WEIGHT, HIGHEST_WEIGHT) * choices
    return float(choices[np.sum((rounded - weights) ** 2, axis=0).argmin()])
