"""Newton boosting (as in XGBoost), in whole numbers.

Each tree is grown on the gradients and hessians of the loss so far. A leaf adds one small weight to one
total, so it is cheap to store however many classes there are, and later trees correct the rounding of
earlier ones.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treegen.learn.boosting import kernel as inner
from treegen.learn.boosting.features import Feature
from treegen.learn.grow.bins import Binned
from treegen.learn.grow.grower import UNLIMITED, Grown, grow
from treegen.learn.grow.kernel import NEWTON, Rules
from treegen.learn.grow.targets import Standard, TrainingSet
from treegen.model.model import Model
from treegen.model.sums import Sum, WeightedSum
from treegen.model.tree import LEAF

SETTLED = 1e-6  # a mean gradient below this leaves nothing to learn
LEAST_UNIT = 1e-6  # in log-odds; keeps the totals within 32 bits
GRAIN = 0.1  # of the mean gradient; polishing pools smaller stakes


@dataclass(frozen=True)
class BoostingParameters:
    leaves: int
    learning_rate: float  # the share of its Newton step that a leaf takes
    max_step: float  # in log-odds, or in standard deviations of a regression target
    weight_bits: int  # 0 gives every leaf the same weight, as in a vote
    ridge: float = 2.0  # this many mean gradients are added to each leaf's hessian
    sample: int = 3000  # rows that choose a tree's splits; every row sets its leaves
    mtry: int = UNLIMITED
    min_leaf: int = 2
    max_depth: int = UNLIMITED
    one_level: bool = False


@dataclass(frozen=True, eq=False)
class Member:
    """One tree. Splits have an output and a weight too, for when they are cut back to leaves."""

    grown: Grown
    output: np.ndarray
    weight: np.ndarray
    rows: np.ndarray
    mean_gradient: float  # when it was grown, which is the unit of its gains

    def first(self, splits: int) -> Member:
        """Return the tree as it was after this many splits."""
        nodes = slice(2 * splits + 1)
        grown = self.grown.keeping(self.grown.child < 2 * splits)
        return Member(grown, self.output[nodes], self.weight[nodes], self.rows[nodes], self.mean_gradient)


class Booster:
    def __init__(self, binned: Binned, data: TrainingSet, parameters: BoostingParameters, seed: int) -> None:
        self.binned = binned
        self.empty = data.empty
        self.parameters = parameters
        self.members: list[Member] = []
        self.random = np.random.default_rng(seed)
        y = data.table.y
        self.leaves = np.empty(len(y), "u4")  # by row, in the tree that was routed last
        self.highest = max(1, 2**parameters.weight_bits - 1)  # of a leaf's weights
        if data.empty.task.loss == "squared":
            target = Standard(y)
            self.scale = target.scale(math.sqrt(2) * parameters.max_step / self.highest)
            self.unit = self.scale / target.spread
            self.lowest = -self.highest
            self.bias = np.rint([target.centre / self.scale])
            state = (y[:, None] - self.bias * self.scale) / target.spread
            labels = np.zeros(0, "i4")
        else:
            self.scale = max(LEAST_UNIT, parameters.max_step / self.highest)
            self.unit = self.scale
            self.lowest = 1 if parameters.weight_bits == 0 else 0
            shares = np.bincount(y, data.weights, len(data.empty.bias)) + 0.01
            self.bias = np.rint(np.log(shares / shares.min()) / self.unit)
            odds = np.exp(self.bias * self.unit)
            if len(odds) == 1:  # one output would read as regression
                odds = np.append(odds, 0)
            state = np.tile(odds / odds.sum(), (len(y), 1))
            labels = np.array(y, "i4")
        self.fit = inner.Fit(state, labels, np.array(data.weights, "f8"))

    @property
    def splits(self) -> int:
        return sum(member.grown.splits for member in self.members)

    def add_tree(self) -> bool:
        """Grow one more tree, unless there is nothing left to learn."""
        mean = inner.mean_gradient(self.fit)
        if mean < SETTLED or not (grown := self._grow(mean)):
            return False
        member = Member(grown, np.zeros(len(grown), "i8"), np.zeros(len(grown)), np.zeros(len(grown)), mean)
        shape = self._route(member)
        gradients, hessians = np.zeros((2, len(grown), self.fit.state.shape[1]))
        inner.node_derivatives(self.fit, shape.child, self.leaves, gradients, hessians)
        hessians += self.parameters.ridge * mean
        rate = self.parameters.learning_rate
        steps = np.clip(gradients / hessians, self.lowest * self.unit / rate, self.highest * self.unit / rate)
        gains = steps * (gradients - hessians * steps / 2)
        member.output[:] = gains.argmax(axis=1)
        member.weight[:] = self._whole(rate * steps[np.arange(len(grown)), member.output])
        self._add(member, shape, 1)
        self.members.append(member)
        return True

    def _grow(self, mean: float) -> Grown | None:
        chosen = self.parameters
        count, outputs = self.fit.state.shape
        rows = np.empty(min(count, 2 * chosen.sample + 100), "i8")
        amounts = np.empty((len(rows), 2 * outputs))
        luck = np.asarray(self.random.random(count))
        drawn = inner.sample(self.fit, mean, chosen.sample / count, luck, rows, amounts)
        seed = int(self.random.integers(2**31))
        binned = self.binned.take(rows[:drawn])
        for mtry in dict.fromkeys((chosen.mtry, UNLIMITED)):  # a few features may all be useless by chance
            rules = Rules(
                NEWTON, mtry, chosen.max_depth, chosen.leaves, chosen.min_leaf, chosen.ridge, chosen.one_level
            )
            if drawn and (grown := grow(binned, rules, amounts[:drawn], seed=seed)).splits:
                return grown
        return None

    def keep(self, splits: int) -> None:
        """Drop all but the first splits."""
        last = None
        while self.splits > splits:
            last = self.members.pop()
            self._add(last, self._route(last), -1)
        if last and self.splits < splits:
            part = last.first(splits - self.splits)
            self._add(part, self._route(part), 1)
            self.members.append(part)

    def first(self, splits: int) -> list[Member]:
        members = []
        for member in self.members:
            if splits > 0:
                members.append(member if member.grown.splits <= splits else member.first(splits))
            splits -= member.grown.splits
        return members

    def polish(self, member: Member) -> None:
        """Refit one tree's tests and weights to what all the other trees leave it, keeping its shape."""
        grown = member.grown
        mean = max(SETTLED, inner.mean_gradient(self.fit))
        shape = self._route(member)
        self._add(member, shape, -1)
        numeric_bins = np.where(self.binned.nominal, 0, self.binned.bins)
        growth = self._growth(shape.step)
        inner.realign(self.fit, self._by_row, numeric_bins, shape, growth, self.leaves, GRAIN * mean)
        grown.missing_left[:] = shape.sides[np.arange(len(grown)), self.binned.bins[grown.feature]] == 0
        gradients, hessians = np.zeros((2, len(grown)))
        inner.leaf_derivatives(self.fit, shape, growth, self.leaves, gradients, hessians)
        ridge = self.parameters.ridge * mean
        steps = shape.step + np.clip((gradients - ridge * shape.step) / (hessians + ridge), -1, 1)
        member.weight[:] = np.where(grown.child > 0, member.weight, self._whole(steps))
        self._add(member, shape, 1)

    def gains_by_feature(self) -> np.ndarray:
        """Return how much each feature's splits have helped. Later trees count for somewhat less."""
        gains = np.zeros(len(self.binned.features))
        for member in self.members:
            splits = member.grown.child > 0
            np.add.at(
                gains, member.grown.feature[splits], member.grown.gain[splits] * member.mean_gradient**0.5
            )
        return gains

    def model(self, features: Sequence[Feature], splits: int = UNLIMITED) -> Model:
        """Return the model of the first splits. `features` says what was binned."""
        members = self.first(splits)
        sums: list[Sum] = []
        numbers = np.full(len(features) + 1, LEAF, "i4")
        for at in sorted({at for m in members for at in m.grown.feature[m.grown.child > 0].tolist()}):
            if isinstance(feature := features[at], int):
                numbers[at] = feature
            else:
                numbers[at] = len(self.empty.schema.inputs) + len(sums)
                sums.append(feature)
        trees = []
        for member in members:
            scores = np.zeros((len(member.grown), len(self.bias)), "i4")
            scores[np.arange(len(scores)), member.output] = member.weight
            tree = member.grown.tree(self.binned, scores, member.rows.copy())
            trees.append(replace(tree, feature=numbers[tree.feature]))
        bias = tuple(map(int, self.bias))
        model = replace(self.empty, kind="boost", bias=bias, scale=self.scale, link="softmax")
        return replace(model, trees=tuple(trees), derived=tuple(map(WeightedSum, sums)))

    @cached_property
    def _by_row(self) -> np.ndarray:
        return np.ascontiguousarray(self.binned.codes.T)

    def _growth(self, steps: np.ndarray) -> np.ndarray:
        """Return what steps multiply the odds by. Regression has no odds."""
        return np.exp(steps) if self.fit.state.shape[1] > 1 else np.ones(len(steps))

    def _whole(self, steps: np.ndarray) -> np.ndarray:
        return np.clip(np.rint(steps / self.unit), self.lowest, self.highest)

    def _route(self, member: Member) -> inner.Shape:
        grown = member.grown
        steps = member.weight * self.unit
        shape = inner.Shape(
            grown.feature, grown.cut, grown.child, grown.sides(self.binned), member.output, steps
        )
        inner.route(self.binned.codes, shape, self.leaves)
        return shape

    def _add(self, member: Member, shape: inner.Shape, sign: float) -> None:
        """Bring in, or take out, the tree that was routed last."""
        shape.step[:] = member.weight * self.unit
        inner.add(self.fit, shape, self._growth(sign * shape.step), float(sign), self.leaves)
        if sign > 0:
            inner.count_rows(shape.child, self.leaves, member.rows)
