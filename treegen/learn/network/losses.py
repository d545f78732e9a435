"""What a network learns to make small. Totals and their gradients are (stages, outputs, batch)."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from treegen.learn.grow.targets import Standard
from treegen.model.model import Model


class LogLoss:
    """Cross-entropy with label smoothing, at every stage, since any of them may give the answer."""

    nudge = 1.0

    def __init__(self, y: np.ndarray, smoothing: float, early_share: float) -> None:
        self.labels = y
        self.smoothing = smoothing
        self.early_share = early_share

    def beside(self, values: np.ndarray) -> np.ndarray:
        return values

    def gradients(self, totals: np.ndarray, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Turn the totals for a batch into their gradients, in place."""
        totals -= totals.max(axis=1, keepdims=True)
        np.exp(np.maximum(totals, -30, out=totals), out=totals)  # smaller floats are slow to work with
        totals /= totals.sum(axis=1, keepdims=True)
        totals[:, self.labels[rows], np.arange(len(rows))] -= 1 - self.smoothing
        totals -= self.smoothing / totals.shape[1]
        totals[:-1] *= self.early_share
        return totals

    def in_own_units(self, model: Model) -> Model:
        return model


class SquaredLoss:
    """Squared error on the standardised target. A number has no lead, so only the last stage answers."""

    nudge = 0.4  # any nudge changes a number, so rows get only this share of the jitter and noise

    def __init__(self, y: np.ndarray) -> None:
        self.target = Standard(y)
        self.labels = np.zeros(len(y), "i4")

    def beside(self, values: np.ndarray) -> np.ndarray:
        """Add the target as a last column, so that it moves with its row."""
        return np.c_[values, self.target.values.astype("f4")]

    def gradients(self, totals: np.ndarray, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        totals[-1] -= values[-1]
        totals[:-1] = 0
        return totals

    def in_own_units(self, model: Model) -> Model:
        scale = model.scale * self.target.spread
        return replace(model, scale=scale, bias=(round(self.target.centre / scale),))
