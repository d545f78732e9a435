"""Fisher's discriminant with a few terms, each weighted by a power of two."""

from __future__ import annotations

import math

import numpy as np

from treegen.jit import helper, kernel

MIN_GAIN = 0.003  # the share of the separation that a term must bring
SCALES = 24  # tried for rounding, over two octaves


@kernel
def scatter(centred: np.ndarray, weights: np.ndarray, result: np.ndarray) -> None:
    """Add the rows' weighted outer products. Unlike BLAS, it starts no threads of its own."""
    for row in range(len(centred)):
        for i in range(centred.shape[1]):
            factor = centred[row, i] * weights[row]
            for j in range(centred.shape[1]):
                result[i, j] += factor * centred[row, j]


@helper
def _sweep(matrix: np.ndarray, j: int, spare: np.ndarray) -> None:
    """The sweep operator: bring column j into a regression, or take it out again."""
    pivot = matrix[j, j]
    for k in range(len(matrix)):
        spare[k] = matrix[j, k]
    for k in range(len(matrix)):
        factor = spare[k] / pivot
        for other in range(len(matrix)):
            matrix[k, other] -= factor * spare[other]
    for k in range(len(matrix)):
        matrix[k, j] = matrix[j, k] = spare[k] / abs(pivot)
    matrix[j, j] = -1 / pivot


@kernel
def select(matrix: np.ndarray, terms: int, chosen: np.ndarray) -> None:
    """Choose columns stepwise: too many at first, since some only help in pairs, then drop the weakest.

    `matrix` is the covariance, bordered by the gap between the means, and is left swept on the chosen.
    """
    last, spare, count = len(chosen), np.empty(len(matrix)), min(len(chosen), 2 * terms + 2)
    for step in range(2 * count - 1):
        adding, best, pick = step < count, -math.inf, 0
        for j in range(last):
            change = matrix[j, last] ** 2 / matrix[j, j]  # negative for one that is in
            if chosen[j] != adding and change > best:
                best, pick = change, j
        if not adding and 2 * count - step <= terms and best < matrix[last, last] * MIN_GAIN:
            return
        _sweep(matrix, pick, spare)
        chosen[pick] = adding


@kernel
def round_weights(
    exact: np.ndarray,
    inverse: np.ndarray,
    covariance: np.ndarray,
    gap: np.ndarray,
    lowest: np.ndarray,
    highest: np.ndarray,
    result: np.ndarray,
) -> None:
    """Round each weight in turn to a power of two or zero, and let the later ones make up for it."""
    count, best = len(exact), -1.0
    weights, left = np.empty(count), np.empty((count, count))
    for scale in range(SCALES):
        for i in range(count):
            weights[i] = exact[i] * 2.0 ** (0.4 - 2 * scale / SCALES)
            for j in range(count):
                left[i, j] = inverse[i, j]
        for i in range(count):
            exponent = math.floor(math.log2(abs(weights[i]) * 4 / 3 + 1e-300))
            size = 2.0 ** min(highest[i], max(lowest[i], exponent)) * (exponent >= lowest[i] - 1)
            error = math.copysign(size, weights[i]) - weights[i]
            weights[i] = math.copysign(size, weights[i])
            for j in range(i + 1, count):
                weights[j] += error * left[i, j] / left[i, i]
                for k in range(i + 1, count):
                    left[j, k] -= left[i, j] * left[i, k] / left[i, i]
        separation, spread = 0.0, 1e-300
        for i in range(count):
            separation += weights[i] * gap[i]
            for j in range(count):
                spread += weights[i] * weights[j] * covariance[i, j]
        if separation**2 / spread > best:
            best = separation**2 / spread
            for i in range(count):
                result[i] = weights[i]
