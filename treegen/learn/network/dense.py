"""The network while it learns: dense float32 matrices, and backpropagation through them.

Values are (units, batch), so that each layer reads and writes whole rows. One unit here is `SPREAD` steps of
the finished network's bytes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from treegen.learn.network.scaling import SPREAD
from treegen.model.network import HIGHEST_VALUE

CEILING = np.float32(HIGHEST_VALUE / SPREAD)  # of a hidden unit
DROPOUT_STARTS = 500


@dataclass(frozen=True, eq=False)
class Layer:
    """Where a layer's sources are among the values, and its parameters in the flat vector."""

    sources: slice
    units: int
    weight_start: int
    bias_start: int

    def weights(self, parameters: np.ndarray) -> np.ndarray:
        """Return a view of (units, sources)."""
        width = self.sources.stop - self.sources.start
        return parameters[self.weight_start : self.weight_start + self.units * width].reshape(
            self.units, width
        )

    def biases(self, parameters: np.ndarray) -> np.ndarray:
        return parameters[self.bias_start : self.bias_start + self.units]


class DenseStage(NamedTuple):
    hidden: Layer
    made: slice  # where its hidden units go among the values
    totals: Layer


class Shape:
    """Which units may read which values. All parameters are in one vector: the weights, then the biases.

    Hidden units read every earlier value. Totals read their own stage's hidden units and, in the first stage,
    the inputs too, so a stage with no hidden units is a linear model.
    """

    def __init__(self, inputs: int, widths: Sequence[int], outputs: int) -> None:
        self.inputs = inputs
        self.values = inputs + sum(widths)
        ends = np.cumsum([inputs, *widths]).tolist()
        spans = []
        for start, end in pairwise(ends):
            spans.append((slice(0, start), end - start))
            spans.append((slice(start if len(spans) > 1 else 0, end), outputs))
        sizes = [units * (sources.stop - sources.start) for sources, units in spans]
        self.weights = sum(sizes)
        weight_starts = np.cumsum([0, *sizes]).tolist()
        bias_starts = np.cumsum([self.weights, *(units for _, units in spans)]).tolist()
        self.parameters = bias_starts[-1]
        self.layers = [Layer(*span, *starts) for span, *starts in zip(spans, weight_starts, bias_starts)]
        made = map(slice, ends, ends[1:])
        self.stages = list(map(DenseStage, self.layers[::2], made, self.layers[1::2]))


class Backpropagation:
    """The caller fills `inputs` and `parameters`, runs both passes, and reads `gradients`."""

    def __init__(self, shape: Shape, batch: int, dropout: float, random: np.random.Generator) -> None:
        self.shape = shape
        self.parameters = np.zeros(shape.parameters, "f4")
        self.gradients = np.zeros(shape.parameters, "f4")
        self._values = np.zeros((shape.values, batch), "f4")
        self._value_gradients = np.zeros_like(self._values)
        self.inputs = self._values[: shape.inputs]
        self._random = random
        # Drawing these afresh would take a good share of each step, so a stretch of one table is used.
        is_kept = random.random((shape.values + DROPOUT_STARTS, batch)) >= dropout
        self._dropout = (is_kept / (1 - dropout)).astype("f4") if dropout else None
        self._ones = np.ones(batch, "f4")
        # So would making these views anew.
        self._views = {
            layer: (
                layer.weights(self.parameters),
                layer.biases(self.parameters)[:, None],
                layer.weights(self.gradients),
                layer.biases(self.gradients),
            )
            for layer in shape.layers
        }

    def forward(self) -> np.ndarray:
        """Return (stages, outputs, batch): the totals after each stage."""
        stages = self.shape.stages
        totals = np.empty((len(stages), stages[0].totals.units, len(self._ones)), "f4")
        for at, stage in enumerate(stages):
            hidden = self._sums(stage.hidden, self._values[stage.made])
            if self._dropout is not None:
                hidden *= self._dropout[self._random.integers(DROPOUT_STARTS) :][: len(hidden)]
            hidden.clip(0, CEILING, out=hidden)
            self._sums(stage.totals, totals[at])
            if at:
                totals[at] += totals[at - 1]
        return totals

    def backward(self, total_gradients: np.ndarray) -> None:
        """Work out `gradients` from the loss's gradients for what `forward` last returned."""
        self._value_gradients[self.shape.inputs :] = 0
        later = np.zeros_like(total_gradients[0])
        for stage, own in zip(reversed(self.shape.stages), total_gradients[::-1]):
            later += own  # what a stage adds stays in all the later totals
            self._spread(stage.totals, later)
            hidden = self._values[stage.made]
            self._spread(
                stage.hidden, self._value_gradients[stage.made] * ((hidden > 0) & (hidden < CEILING))
            )

    def _sums(self, layer: Layer, into: np.ndarray) -> np.ndarray:
        weights, biases, _, _ = self._views[layer]
        np.matmul(weights, self._values[layer.sources], out=into)
        into += biases
        return into

    def _spread(self, layer: Layer, sum_gradients: np.ndarray) -> None:
        """Pass the gradients of a layer's sums back to its parameters and its hidden sources."""
        weights, _, weight_gradients, bias_gradients = self._views[layer]
        np.matmul(sum_gradients, self._values[layer.sources].T, out=weight_gradients)
        np.matmul(sum_gradients, self._ones, out=bias_gradients)
        first = max(layer.sources.start, self.shape.inputs)
        if first < layer.sources.stop:
            from_hidden = weights[:, first - layer.sources.start :]
            self._value_gradients[first : layer.sources.stop] += from_hidden.T @ sum_gradients
