"""Training a network so that it just fills its budget.

It starts several times too large, and learns by AdamW. Meanwhile the weights that matter least are removed
a few at a time (gradual pruning, after Zhu and Gupta), until the back end says that it fits. For the last
steps the gradients are taken at the rounded weights (quantisation-aware training), so rounding costs next
to nothing.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from treegen.errors import DoesNotFit
from treegen.jit import kernel
from treegen.learn.budget import Limits
from treegen.learn.grow.targets import Standard, TrainingSet
from treegen.learn.network.batches import Batches
from treegen.learn.network.dense import Backpropagation, Shape
from treegen.learn.network.export import sparse_network, with_early_stops
from treegen.learn.network.pruning import best_weights, source_order
from treegen.learn.network.scaling import SPREAD, choose_scalings
from treegen.learn.recipe import Effort
from treegen.model.model import Model
from treegen.model.network import (
    BIAS_STEP,
    HIGHEST_WEIGHT,
    LOWEST_WEIGHT,
    MAX_UNITS,
    SHIFTS,
    scaled_inputs,
)

BATCH = 256
RATE = 1.4  # of learning, over the square root of the number of steps
USUAL_WEIGHTS = 12_000  # a larger network takes shorter steps
WARM_UP = 50  # steps
# The phases, as shares of the steps.
PRUNING_START = 0.1
PRUNING_END = 0.6
ROUNDING_START = 0.7
COOLING_START = 0.4
PRUNINGS = 20
ORDER_SETTLED = 0.5  # after this share of the prunings, the values keep their order
EARLY_LOSS = 0.25  # how much an earlier stage's loss counts, against the last one's
SMOOTHING = 0.03  # the share of each label that is spread over all the classes
STOP_ROWS = 12_000  # nudged rows on which the early stops are set
STOP_JITTER = 0.65  # makes them about as hard as new rows


@dataclass(frozen=True)
class NetworkParameters:
    widths: tuple[int, ...] = (1, 2, 3, 4)  # the stages' shares of the hidden units; (0,) is a linear model
    jitter: float = 0.4  # how far rows move among their neighbours
    noise: float = 0.02  # in standard deviations of each input
    close_ups: bool = False  # inputs with long tails are offered magnified too
    density: float = 0.33  # the share of the first weights that is kept
    dropout: float = 0.0  # the share of the hidden units that is silenced on each row
    weight_decay: float = 0.05


class Training:
    def __init__(self, data: TrainingSet, limits: Limits, parameters: NetworkParameters, seed: int) -> None:
        table, weights, empty = data
        self.empty = replace(empty, kind="network", link="softmax")
        self.limits = limits
        self.parameters = parameters
        self.scalings = choose_scalings(table, empty.input_type, parameters.close_ups)
        if not self.scalings or len(empty.bias) > MAX_UNITS:
            raise DoesNotFit("A network needs an input that varies, and at most 255 classes.")
        random = np.random.default_rng(seed)
        self.target = Standard(table.y) if empty.task.loss == "squared" else None
        self.labels = np.zeros(len(table), "i4") if self.target else table.y
        values = scaled_inputs(self.scalings, table.x, empty.input_type) / np.float32(SPREAD)
        if self.target:  # as a further column, so that it moves with its row
            values = np.c_[values, self.target.values.astype("f4")]
        self.batches = Batches(values, self.labels, weights, parameters.jitter, parameters.noise, random)

        self.shape = shape = self._first_shape()
        self.net = Backpropagation(shape, min(BATCH, max(64, len(table) // 2)), parameters.dropout, random)
        self.exact = np.zeros(shape.parameters, "f4")  # the parameters before rounding
        for layer in shape.layers:
            matrix = layer.weights(self.exact)
            matrix[:] = random.normal(0, 0.7 / math.sqrt(matrix.shape[1]), matrix.shape)
        self.kept = np.arange(shape.parameters, dtype="u4")  # the places of those not yet pruned
        self.moments = np.zeros((2, shape.parameters), "f4")  # the mean gradient and squared gradient
        self.steps = np.zeros(shape.parameters, "f4")  # what each is rounded to a multiple of, once it is
        self.room = min(shape.weights, limits.flash or shape.weights)  # about how many weights will fit
        self.order = np.arange(shape.values)
        self.shift = SHIFTS[1]
        self.scale = 1.0

    def _first_shape(self) -> Shape:
        """Return the least shape with enough weights to choose from, or the largest that RAM allows."""
        inputs = len(self.scalings)
        shares = np.array(self.parameters.widths) / max(1, sum(self.parameters.widths))
        most = min(len(shares) * MAX_UNITS, self.limits.spare_ram(self.empty) - inputs)
        wanted = (self.limits.flash or math.inf) / self.parameters.density
        for units in (*range(len(shares), most, 4), max(most, len(shares))):
            widths = np.minimum(MAX_UNITS, np.ceil(units * shares)).astype(int).tolist()
            shape = Shape(inputs, widths, len(self.empty.bias))
            if shape.weights >= wanted or not any(widths):
                break
        return shape

    def run(self, steps: int, effort: Effort) -> None:
        prunings = np.linspace(PRUNING_START * steps, PRUNING_END * steps, PRUNINGS + 1).astype(int)[1:]
        done_at = {int(step): (at + 1) / PRUNINGS for at, step in enumerate(prunings)}
        top_rate = min(0.04, RATE * steps**-0.5) * min(1, USUAL_WEIGHTS / self.shape.weights) ** 0.35
        self.net.parameters[:] = self.exact
        for step in range(steps):
            effort.check_time()
            if step in done_at:
                self._prune(done_at[step])
            if step == int(ROUNDING_START * steps):
                self._choose_steps()
            rows, values = self.batches.draw(self.net.inputs.shape[1])
            self.net.inputs[:] = values[: self.shape.inputs]
            self.net.backward(
                self._loss_gradients(self.net.forward(), values[-1] if self.target else self.labels[rows])
            )
            pace = min(1, (step + 1) / WARM_UP, (1 - step / steps) / (1 - COOLING_START))
            rate = pace * top_rate
            _adam(
                self.kept,
                self.net.gradients,
                self.moments,
                np.float32(rate * math.sqrt(1 - 0.99 ** (step + 1))),
                np.float32(1 - rate * self.parameters.weight_decay),
                self.exact,
                self.steps,
                self.net.parameters,
            )

    def _loss_gradients(self, totals: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Turn the totals, in place, into the gradients of squared error or of log loss."""
        if self.target:
            totals -= truth
            totals[:-1] = 0  # a number has no lead, so only the last stage answers
            return totals
        totals -= totals.max(axis=1, keepdims=True)
        np.exp(np.maximum(totals, -30, out=totals), out=totals)  # smaller floats are slow to work with
        totals /= totals.sum(axis=1, keepdims=True)
        totals[:, truth, np.arange(len(truth))] -= 1 - SMOOTHING
        totals -= SMOOTHING / totals.shape[1]
        totals[:-1] *= EARLY_LOSS
        return totals

    def _worth(self) -> np.ndarray:
        return (self.exact**2 * self.moments[1] ** 0.5).astype("f8")

    def _prune(self, done: float) -> None:
        """Remove weights. `done` is the share of the prunings that this one completes."""
        worth = self._worth()
        if done <= ORDER_SETTLED:
            self.order = source_order(self.shape, worth)
        if done in (0.1, 0.5, 0.9, 1):  # pricing takes too long to repeat each time
            self.room = self._most_that_fit(worth, np.ones(len(worth)), 0.004 if done == 1 else 0.04)
        surplus = (self.shape.weights - self.room) * (1 - done) ** 3
        count = round(self.room + surplus + (0.05 * self.room if done < 1 else 0))  # `room` is still a guess
        is_kept = np.ones(len(worth), "?")
        is_kept[: self.shape.weights] = best_weights(self.shape, worth, self.order, count)
        self.kept = np.flatnonzero(is_kept).astype("u4")
        self.exact *= is_kept
        self.net.parameters *= is_kept

    def _most_that_fit(self, worth: np.ndarray, whole: np.ndarray, slack: float) -> int:
        return self.limits.fitting_size(
            lambda count: self._model(whole, best_weights(self.shape, worth, self.order, count)),
            self.shape.weights,
            self.room,
            slack,
        )

    def _choose_steps(self) -> None:
        """Hidden sums are shifted, so their weights' step is a power of two. The totals' step can be any."""

        def best_step(layers: list, choices: np.ndarray) -> float:
            weights = np.concatenate([layer.weights(self.exact).ravel() for layer in layers])
            weights = weights[weights != 0, None]
            rounded = np.clip(np.rint(weights / choices), LOWEST_WEIGHT, HIGHEST_WEIGHT) * choices
            return float(choices[np.sum((rounded - weights) ** 2, axis=0).argmin()])

        layers = self.shape.layers
        hidden_step = best_step(layers[::2], 0.5 ** np.array(SHIFTS[:0:-1]))
        total_step = best_step(layers[1::2], 2 ** np.arange(-8, 0, 0.25))
        self.shift = round(-math.log2(hidden_step))
        self.scale = total_step / hidden_step / SPREAD
        for stage in self.shape.stages:
            stage.hidden.weights(self.steps)[:] = hidden_step
            stage.hidden.biases(self.steps)[:] = BIAS_STEP / SPREAD
            stage.totals.weights(self.steps)[:] = total_step
            stage.totals.biases(self.steps)[:] = BIAS_STEP * self.scale

    def _model(self, whole: np.ndarray, chosen: np.ndarray) -> Model:
        """Return the model with the biases of `whole`, and those of its weights that are `chosen`."""
        parameters = whole.astype("i1")
        parameters[: self.shape.weights] *= chosen
        network = sparse_network(self.shape, parameters, self.order, self.scalings, self.shift)
        if not self.target:
            return replace(self.empty, network=network, scale=self.scale)
        scale = self.scale * self.target.spread
        return replace(self.empty, network=network, scale=scale, bias=(round(self.target.centre / scale),))

    def finished(self) -> Model:
        whole = np.rint(self.net.parameters / self.steps)
        model = self._model(whole, np.ones(self.shape.weights, "?"))
        if not self.limits.allow(model):  # the choice of shift changes the code a little
            worth = self._worth()
            count = self._most_that_fit(worth, whole, 0.002)
            model = self._model(whole, best_weights(self.shape, worth, self.order, count))
        assert model.network
        if model.network.may_overflow or abs(model.bias[0]) > 2**30:
            raise DoesNotFit("The network's totals could overflow.")
        if self.target:
            return model
        self.batches.jitter = STOP_JITTER
        rows, values = self.batches.draw(STOP_ROWS)
        used = [self.scalings.index(scaling) for scaling in model.network.inputs]
        scaled = np.clip(np.rint(values[used].T * SPREAD), -128, 127)
        network = with_early_stops(model.network, model.network.totals_by_stage(scaled), self.labels[rows])
        return replace(model, network=network)


@kernel
def _adam(
    places: np.ndarray,
    gradients: np.ndarray,
    moments: np.ndarray,
    rate: np.float32,
    shrink: np.float32,
    exact: np.ndarray,
    steps: np.ndarray,
    rounded: np.ndarray,
) -> None:
    """Take one step of AdamW at these places, and round the result wherever there is a step to round to."""
    for at in places:
        gradient = gradients[at] + np.float32(1e-12)  # keeps the moments of a dead unit from underflowing
        moments[0, at] += np.float32(0.1) * (gradient - moments[0, at])
        moments[1, at] += np.float32(0.01) * (gradient * gradient - moments[1, at])
        value = exact[at] * shrink - rate * moments[0, at] / (np.sqrt(moments[1, at]) + np.float32(1e-6))
        if steps[at]:
            value = min(max(value, (LOWEST_WEIGHT - 0.4) * steps[at]), (HIGHEST_WEIGHT + 0.4) * steps[at])
        exact[at] = value
        rounded[at] = np.rint(value / steps[at]) * steps[at] if steps[at] else value
