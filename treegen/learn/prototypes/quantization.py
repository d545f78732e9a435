"""Generalised relevance learning vector quantisation (GRLVQ; Hammer and Villmann), with city-block distance.

Each row pulls the nearest prototype of its class and pushes the nearest of any other, most strongly when the
two are about as near. The same gradient says how much each coordinate should weigh.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from treegen.learn.recipe import Effort

BATCH = 256
STEPS = 400
SHARPNESS = 8  # of the sigmoid on the relative margin
CENTRE_RATE = 0.03  # standard deviations a step, at first
WEIGHT_RATE = 0.02
FULL_TRUST = 300  # with fewer rows than this, weights and centres move less, since they would fit noise


class Codebook(NamedTuple):
    centres: np.ndarray  # (prototypes, coordinates), in standard scores
    classes: np.ndarray
    weights: np.ndarray  # by coordinate

    def distances(self, points: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        return cdist(points * self.weights, self.centres * self.weights, "cityblock")


def refine(
    start: Codebook, points: np.ndarray, y: np.ndarray, row_weights: np.ndarray, effort: Effort
) -> Codebook:
    """Descend the gradient with Adam, at a rate that falls to nothing."""
    if len(set(start.classes)) < 2:
        return start
    rng = np.random.default_rng(effort.seed)
    values = [start.centres.copy(), np.log(start.weights)]
    rates = np.array([CENTRE_RATE, WEIGHT_RATE]) * min(1, len(y) / FULL_TRUST)
    moments = [np.zeros_like(value) for value in values]
    squares = [np.zeros_like(value) for value in values]
    steps = max(20, round(STEPS * min(effort.passes, 2) * min(1, len(y) / 1000)))
    for step in range(1, steps + 1):
        effort.check_time()
        batch = rng.choice(len(y), min(BATCH, len(y)), replace=False)
        book = Codebook(values[0], start.classes, np.exp(values[1]))
        for at, gradient in enumerate(_gradients(book, points[batch], y[batch], row_weights[batch])):
            moments[at] += 0.1 * (gradient - moments[at])
            squares[at] += max(0.01, 1 / step) * (gradient**2 - squares[at])
            # A floor under the divisor keeps prototypes that meet only sure rows where they are.
            size = np.sqrt(squares[at]) + 0.3 * np.sqrt(squares[at].mean()) + 1e-12
            values[at] -= rates[at] * (1 - step / (steps + 1)) * moments[at] / size
    return Codebook(values[0], start.classes, np.exp(values[1] - values[1].max()))


def _gradients(
    book: Codebook, points: np.ndarray, y: np.ndarray, row_weights: np.ndarray
) -> list[np.ndarray]:
    """Return the gradients of the loss by the centres, and by the logarithms of the weights."""
    distances = book.distances(points)
    is_own = book.classes == y[:, None]
    own = np.where(is_own, distances, np.inf).argmin(axis=1)
    rival = np.where(is_own, np.inf, distances).argmin(axis=1)
    to_own = distances[np.arange(len(y)), own]
    to_rival = distances[np.arange(len(y)), rival]
    total = to_own + to_rival + 1e-9
    loss = 1 / (1 + np.exp(-SHARPNESS * (to_own - to_rival) / total))
    slope = row_weights * loss * (1 - loss) / total**2
    by_centre = np.zeros_like(book.centres)
    by_weight = np.zeros_like(book.weights)
    for which, factor in ((own, slope * to_rival), (rival, -slope * to_own)):
        offsets = book.centres[which] - points
        np.add.at(by_centre, which, factor[:, None] * book.weights * np.tanh(2 * offsets))  # a smooth sign
        by_weight += factor @ np.abs(offsets) * book.weights
    return [by_centre, by_weight]
