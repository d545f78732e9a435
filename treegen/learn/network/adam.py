"""AdamW: gradient descent with momentum, in which each parameter's step is scaled by its usual gradient."""

from __future__ import annotations

import math

import numpy as np

from treegen.jit import kernel

# The share of the newest step in the running means of the gradients, and of their squares.
MEAN_SHARE = np.float32(0.1)
SQUARE_SHARE = np.float32(0.01)


class Adam:
    def __init__(self, parameters: np.ndarray, weight_decay: float) -> None:
        self.parameters = parameters  # changed in place
        self.weight_decay = weight_decay
        self.free = np.arange(len(parameters))  # the places of those that may still change
        self._means = np.zeros_like(parameters)
        self._squares = np.zeros_like(parameters)
        self._steps = 0

    @property
    def gradient_sizes(self) -> np.ndarray:
        """The root mean square of each parameter's recent gradients."""
        return np.sqrt(self._squares)

    def step(self, gradients: np.ndarray, rate: float) -> None:
        self._steps += 1
        unbiased = np.float32(rate * math.sqrt(1 - (1 - SQUARE_SHARE) ** self._steps))
        shrink = np.float32(1 - rate * self.weight_decay)
        _step(self.free, gradients, self._means, self._squares, unbiased, shrink, self.parameters)


@kernel
def _step(
    places: np.ndarray,
    gradients: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    rate: np.float32,
    shrink: np.float32,
    parameters: np.ndarray,
) -> None:
    for at in places:
        gradient = gradients[at] + np.float32(1e-12)  # keeps the means of a dead unit from underflowing
        means[at] += MEAN_SHARE * (gradient - means[at])
        squares[at] += SQUARE_SHARE * (gradient * gradient - squares[at])
        parameters[at] = parameters[at] * shrink - rate * means[at] / (
            np.sqrt(squares[at]) + np.float32(1e-6)
        )
