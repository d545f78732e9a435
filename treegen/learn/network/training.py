"""Training a network so that it just fills its budget.

It starts several times too large, and learns by AdamW. The weights that matter least are removed a few at a
time (gradual pruning, after Zhu and Gupta), until the back end says that it fits. Then the rest are rounded a
few at a time, the most sensitive first, while the others make up for it (incremental network quantisation).
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from treegen.errors import DoesNotFit
from treegen.learn.budget import CLOSE_FIT, Limits
from treegen.learn.grow.targets import TrainingSet
from treegen.learn.network.adam import Adam
from treegen.learn.network.batches import Batches
from treegen.learn.network.dense import Backpropagation, Shape
from treegen.learn.network.export import sparse_network, with_early_stops
from treegen.learn.network.losses import LogLoss, SquaredLoss
from treegen.learn.network.pruning import best_weights, source_order
from treegen.learn.network.rounding import Grid, best_grid
from treegen.learn.network.scaling import SPREAD, choose_scalings
from treegen.learn.recipe import Effort
from treegen.model.model import Model
from treegen.model.network import HIGHEST_VALUE, LOWEST_VALUE, MAX_UNITS, SHIFTS, Network, scaled_inputs

BATCH = 256
WARM_UP = 50  # steps
RATE = 1.2  # of learning, over the square root of the number of steps
MOST_RATE = 0.04
USUAL_WEIGHTS = 12_000  # a larger network learns at a lower rate
COOLING = 0.6  # the rate falls to nothing over this last share of the steps
PRUNINGS = np.linspace(0.12, 0.6, 20)  # when they come, as shares of the steps
ROUNDINGS = np.linspace(0.68, 0.97, 16)
ROUNDED_SHARE = 0.22  # of the parameters that are still free, each time
STOP_ROWS = 12_000  # nudged rows on which the early stops are set
STOP_JITTER = 0.65  # makes them about as hard as new rows


@dataclass(frozen=True)
class NetworkParameters:
    widths: tuple[int, ...] = (1, 2, 3, 4)  # the stages' shares of the hidden units; (0,) is a linear model
    jitter: float = 0.4  # how far rows move among their neighbours
    noise: float = 0.02  # in standard deviations of each input
    close_ups: bool = False  # inputs that crowd round their median are offered magnified too
    density: float = 0.33  # the share of the first weights that is kept
    dropout: float = 0.0  # the share of the hidden units that is silenced on each row
    weight_decay: float = 0.05
    smoothing: float = 0.04  # the share of each label that is spread over all the classes
    early_share: float = 0.25  # how much an earlier stage's loss counts, against the last one's


class Training:
    def __init__(self, data: TrainingSet, limits: Limits, parameters: NetworkParameters, seed: int) -> None:
        self.data = data
        self.limits = limits
        self.scalings = choose_scalings(data.table, data.empty.input_type, parameters.close_ups)
        if not self.scalings or len(data.empty.bias) > MAX_UNITS:
            raise DoesNotFit(f"A network needs an input that varies, and at most {MAX_UNITS} classes.")
        random = np.random.default_rng(seed)
        values = scaled_inputs(self.scalings, data.table.x, data.empty.input_type) / np.float32(SPREAD)
        self.loss: LogLoss | SquaredLoss
        if data.empty.task.loss == "squared":
            self.loss = SquaredLoss(data.table.y)
        else:
            self.loss = LogLoss(data.table.y, parameters.smoothing, parameters.early_share)
        jitter = self.loss.nudge * parameters.jitter
        noise = self.loss.nudge * parameters.noise
        self.batches = Batches(
            self.loss.beside(values), self.loss.labels, data.weights, jitter, noise, random
        )

        self.shape = self._first_shape(parameters)
        batch = min(BATCH, max(64, len(values) // 2))
        self.net = Backpropagation(self.shape, batch, parameters.dropout, random)
        for layer in self.shape.layers:
            weights = layer.weights(self.net.parameters)
            weights[:] = random.normal(0, 0.7 / math.sqrt(weights.shape[1]), weights.shape)
        self.adam = Adam(self.net.parameters, parameters.weight_decay)
        self.room = min(self.shape.weights, limits.flash or self.shape.weights)  # the weights that may fit
        self.order = np.arange(self.shape.values)
        self.grid: Grid = best_grid(self.shape, self.net.parameters)

    def _first_shape(self, parameters: NetworkParameters) -> Shape:
        """Return the least shape with enough weights to choose from, or the largest that RAM allows."""
        inputs = len(self.scalings)
        shares = np.array(parameters.widths) / max(1, sum(parameters.widths))
        linear = Shape(inputs, [0], len(self.data.empty.bias))
        network = sparse_network(
            linear, np.ones(linear.parameters), np.arange(inputs), self.scalings, SHIFTS[-1]
        )
        # A back end may set aside twice the room of the values, to keep them in one page of memory.
        spare = self.limits.spare_ram(replace(self.data.empty, network=network)) - inputs
        most = min(len(shares) * MAX_UNITS, spare // 2 - len(shares))
        if most < len(shares) and any(shares):
            raise DoesNotFit("There is no RAM for hidden units.")
        wanted = (self.limits.flash or math.inf) / parameters.density
        for units in (*range(len(shares), most, 4), most):
            widths = np.minimum(MAX_UNITS, np.ceil(units * shares)).astype(int).tolist()
            shape = Shape(inputs, widths, len(self.data.empty.bias))
            if shape.weights >= wanted or not any(widths):
                break
        return shape

    def run(self, steps: int, effort: Effort) -> None:
        prunings = (PRUNINGS * steps).astype(int).tolist()
        roundings = (ROUNDINGS * steps).astype(int).tolist()
        rate = min(MOST_RATE, RATE * steps**-0.5) * min(1, USUAL_WEIGHTS / self.shape.weights) ** 0.35
        for step in range(steps):
            effort.check_time()
            if step in prunings:
                self._prune((prunings.index(step) + 1) / len(prunings))
            if step == roundings[0]:
                self.grid = best_grid(self.shape, self.net.parameters)
            if step in roundings:
                self._round_some()
            rows, values = self.batches.draw(self.net.inputs.shape[1])
            self.net.inputs[:] = values[: self.shape.inputs]
            self.net.backward(self.loss.gradients(self.net.forward(), rows, values))
            self.adam.step(
                self.net.gradients, rate * min(1, (step + 1) / WARM_UP, (1 - step / steps) / COOLING)
            )

    def _prune(self, done: float) -> None:
        """Remove weights. `done` is the share of the prunings that this one completes."""
        worth = self._worth()
        if done <= 0.5:  # a later change of order would break the chains of weights
            self.order = source_order(self.shape, worth)
        if done in (0.1, 0.5, 0.9, 1):  # pricing takes too long to repeat each time
            self.room = self._most_that_fit(worth, np.ones(len(worth)), CLOSE_FIT if done == 1 else 0.04)
        surplus = (self.shape.weights - self.room) * (1 - done) ** 3
        count = round(surplus + (self.room if done == 1 else 1.05 * self.room))
        is_kept = np.ones(len(worth), "?")
        is_kept[: self.shape.weights] = best_weights(self.shape, worth, self.order, count)
        self.net.parameters *= is_kept
        self.adam.free = np.flatnonzero(is_kept)

    def _worth(self) -> np.ndarray:
        return (self.net.parameters**2 * self.adam.gradient_sizes).astype("f8")

    def _most_that_fit(self, worth: np.ndarray, whole: np.ndarray, slack: float) -> int:
        def make(count: int) -> Model:
            return self._model(whole, best_weights(self.shape, worth, self.order, count))

        return self.limits.fitting_size(make, self.shape.weights, self.room, slack)

    def _round_some(self) -> None:
        free = self.adam.free
        sensitivity = self.adam.gradient_sizes[free] * self.grid.steps[free]
        chosen = free[np.argsort(-sensitivity, kind="stable")[: math.ceil(ROUNDED_SHARE * len(free))]]
        self.net.parameters[chosen] = (self.grid.whole(self.net.parameters) * self.grid.steps)[chosen]
        self.net.parameters[:] = self.grid.clipped(self.net.parameters)
        self.adam.free = np.setdiff1d(free, chosen)

    def _model(self, whole: np.ndarray, is_chosen: np.ndarray) -> Model:
        """Return the model with the biases of `whole`, and the chosen ones of its weights."""
        parameters = whole.astype("i1")
        parameters[: self.shape.weights] *= is_chosen
        network = sparse_network(self.shape, parameters, self.order, self.scalings, self.grid.shift)
        model = replace(self.data.empty, kind="network", network=network, link="softmax")
        return self.loss.in_own_units(replace(model, scale=self.grid.scale))

    def finished(self) -> Model:
        whole = self.grid.whole(self.net.parameters)
        model = self._model(whole, np.ones(self.shape.weights, "?"))
        if not self.limits.allow(model):  # the choice of shift changes the code a little
            worth = self._worth()
            count = self._most_that_fit(worth, whole, CLOSE_FIT)
            model = self._model(whole, best_weights(self.shape, worth, self.order, count))
        self.limits.check_ram(model)
        assert model.network
        if model.network.may_overflow or abs(model.bias[0]) > 2**29:
            raise DoesNotFit("The network's totals could overflow.")
        if isinstance(self.loss, SquaredLoss):  # every shift rounds down, which adds up to an offset
            table = self.data.table
            offset = np.mean(table.y / model.scale - model.answers(table.x))
            return replace(model, bias=(model.bias[0] + round(offset),))
        return replace(model, network=self._with_stops(model.network))

    def _with_stops(self, network: Network) -> Network:
        self.batches.jitter = STOP_JITTER
        rows, values = self.batches.draw(STOP_ROWS)
        used = [self.scalings.index(scaling) for scaling in network.inputs]
        scaled = np.clip(np.rint(values[used].T * SPREAD), LOWEST_VALUE, HIGHEST_VALUE)
        return with_early_stops(network, network.totals_by_stage(scaled), self.loss.labels[rows])
