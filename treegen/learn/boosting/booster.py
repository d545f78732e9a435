"""Gradient boosting in whole numbers. Each leaf adds a small weight to one total, so it is cheap to store."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treegen.data.table import Table
from treegen.learn.boosting import kernel as inner
from treegen.learn.boosting.features import Feature
from treegen.learn.grow.bins import Binned
from treegen.learn.grow.grower import UNLIMITED, Grown, grow
from treegen.learn.grow.kernel import MAX_OUTPUTS, NEWTON, Rules
from treegen.learn.grow.targets import Standard
from treegen.learn.search.clock import Clock
from treegen.model.model import Model
from treegen.model.sums import Sum
from treegen.model.tree import LEAF

SETTLED = 1e-10  # a mean pull below this leaves nothing to learn
LEAST_UNIT = 1e-6  # in log-odds; keeps the totals within 32 bits
GRAIN = 0.1  # of the mean pull


@dataclass(frozen=True)
class Style:
    leaves: int
    rate: float  # the share of its Newton step that a leaf takes
    reach: float  # the largest step: in log-odds, or in spreads of a regression target
    weight_bits: int  # 0 gives every leaf the same weight, as in a vote
    ridge: float = 2.0  # rows of average stiffness that hold each leaf back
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
    unrest: float  # the mean pull that it met, which is the unit of its gains

    def first(self, splits: int) -> Member:
        """The tree as it was after this many splits."""
        nodes = slice(2 * splits + 1)
        grown = self.grown.keeping(self.grown.child < 2 * splits)
        return Member(grown, self.output[nodes], self.weight[nodes], self.rows[nodes], self.unrest)


class Booster:
    def __init__(self, binned: Binned, table: Table, weights: np.ndarray, style: Style, seed: int) -> None:
        self.binned, self.style, self.members = binned, style, list[Member]()
        self.random = np.random.default_rng(seed)
        self.work = 0.0  # in rough nanoseconds; counted, so that a search can be repeated
        self.leaves = np.empty(len(table), "u4")
        self.high = max(1, 2**style.weight_bits - 1)
        if table.schema.is_regression:
            target = Standard(table.y)
            self.scale = target.scale(math.sqrt(2) * style.reach / self.high)
            self.unit, self.low = self.scale / target.spread, -self.high
            self.bias = np.rint([target.centre / self.scale])
            state = (table.y[:, None] - self.bias * self.scale) / target.spread
        else:
            self.unit = self.scale = max(LEAST_UNIT, style.reach / self.high)
            self.low = int(style.weight_bits == 0)
            shares = np.bincount(table.y, weights, len(table.schema.classes)) + 0.01
            self.bias = np.rint(np.log(shares / shares.min()) / self.unit)
            odds = np.exp(self.bias * self.unit)
            # One class would read as regression.
            state = np.tile(np.pad(odds / odds.sum(), (0, len(odds) == 1)), (len(table), 1))
        labels = np.zeros(0, "i4") if table.schema.is_regression else np.array(table.y, "i4")
        self.fit = inner.Fit(state, labels, np.array(weights, "f8"))

    @property
    def splits(self) -> int:
        return sum(member.grown.splits for member in self.members)

    def add_tree(self) -> bool:
        """Grow one more tree, unless there is nothing left to learn."""
        style, (count, outputs) = self.style, self.fit.state.shape
        if (mean := inner.unrest(self.fit) / count) < SETTLED:
            return False
        room = min(count, 2 * style.sample + 100)
        rows, amounts = np.empty(room, "i8"), np.empty((room, 2 * outputs))
        luck = np.asarray(self.random.random(count))
        drawn = inner.sample(self.fit, mean, style.sample / count, luck, rows, amounts)
        rules = Rules(
            NEWTON, style.mtry, style.max_depth, style.leaves, style.min_leaf, style.ridge, style.one_level
        )
        seed = int(self.random.integers(2**31))
        drawn_rows = self.binned.take(rows[:drawn])
        for mtry in dict.fromkeys((style.mtry, UNLIMITED)):  # a few features may all be useless by chance
            grown = grow(drawn_rows, rules._replace(mtry=mtry), amounts[:drawn], seed=seed, trees=UNLIMITED)
            if len(grown) > 1:
                break
        else:
            return False

        member = Member(grown, np.zeros(len(grown), "i8"), np.zeros(len(grown)), np.zeros(len(grown)), mean)
        shape = self._route(member)
        pulls, stiffness = np.zeros((2, len(grown), outputs))
        inner.node_slopes(self.fit, shape.child, self.leaves, pulls, stiffness)
        stiffness += style.ridge * mean
        steps = np.clip(pulls / stiffness, *np.array([self.low, self.high]) * self.unit / style.rate)
        member.output[:] = (steps * (pulls - stiffness * steps / 2)).argmax(axis=1)
        member.weight[:] = self._whole(style.rate * steps[np.arange(len(grown)), member.output])
        self._add(member, shape, 1)
        self.members.append(member)

        tried, width = min(style.mtry, len(self.binned.features)), min(outputs, MAX_OUTPUTS)
        bins_held = min(int(self.binned.bins.max()) * len(grown), 4 * drawn)
        self.work += 3e5 + count * (30 + 3 * outputs)
        self.work += tried * (int(grown.size.sum()) * (1.5 + width / 2) + 5 * bins_held * width)
        return True

    def grow_to(self, splits: int, clock: Clock) -> None:
        while self.splits < splits and self.add_tree():
            clock.check()

    def keep(self, splits: int) -> None:
        """Drop all but the first splits."""
        kept = self.first(splits)
        while len(self.members) > len(kept) or (kept and self.members[-1] is not kept[-1]):
            member = self.members.pop()
            self._add(member, self._route(member), -1)
            if len(self.members) < len(kept):
                self._add(kept[-1], self._route(kept[-1]), 1)
                self.members.append(kept[-1])

    def first(self, splits: int) -> list[Member]:
        members = []
        for member in self.members:
            if splits > 0:
                members.append(member if member.grown.splits <= splits else member.first(splits))
            splits -= member.grown.splits
        return members

    def polish(self, at: int) -> None:
        """Refit one tree's tests and weights to what all the other trees leave it, keeping its shape."""
        member, count = self.members[at], len(self.leaves)
        grown, mean = member.grown, max(SETTLED, inner.unrest(self.fit) / count)
        shape = self._route(member)
        self._add(member, shape, -1)
        bins, growth = self.binned.bins * ~self.binned.nominal, self._growth(shape.step)
        entered = inner.realign(self.fit, self._by_row, bins, shape, growth, self.leaves, GRAIN * mean)
        grown.missing_left[:] = shape.sides[np.arange(len(grown)), self.binned.bins[grown.feature]] == 0
        slopes, ridge = np.zeros((2, len(grown))), self.style.ridge * mean
        inner.own_slopes(self.fit, shape, growth, self.leaves, slopes)
        steps = shape.step + np.clip((slopes[0] - ridge * shape.step) / (slopes[1] + ridge), -1, 1)
        member.weight[:] = np.where(grown.child > 0, member.weight, self._whole(steps))
        self._add(member, shape, 1)
        self.work += 1e5 + count * (30 + 3 * len(self.bias) + 40 * math.log2(len(grown)))
        self.work += len(bins) * (entered + len(grown) * int(bins.max()))

    def model(self, empty: Model, features: Sequence[Feature], splits: int = UNLIMITED) -> Model:
        """The model of the first splits. `features` says what was binned."""
        members, sums = self.first(splits), list[Sum]()
        numbers = np.full(len(features) + 1, LEAF, "i4")
        for at in sorted({at for m in members for at in m.grown.feature[m.grown.child > 0].tolist()}):
            if isinstance(feature := features[at], int):
                numbers[at] = feature
            else:
                numbers[at] = len(empty.schema.inputs) + len(sums)
                sums.append(feature)
        trees = []
        for member in members:
            scores = np.zeros((len(member.grown), len(self.bias)), "i4")
            scores[np.arange(len(scores)), member.output] = member.weight
            tree = member.grown.tree(self.binned, scores, member.rows.copy())
            trees.append(replace(tree, feature=numbers[tree.feature]))
        bias = tuple(map(int, self.bias))
        return replace(
            empty, trees=tuple(trees), sums=tuple(sums), bias=bias, scale=self.scale, link="softmax"
        )

    @cached_property
    def _by_row(self) -> np.ndarray:
        return np.ascontiguousarray(self.binned.codes.T)

    def _growth(self, steps: np.ndarray) -> np.ndarray:
        """What steps multiply odds by. Regression has no odds."""
        return np.exp(steps * (self.fit.state.shape[1] > 1))

    def _whole(self, steps: np.ndarray) -> np.ndarray:
        return np.clip(np.rint(steps / self.unit), self.low, self.high)

    def _route(self, member: Member) -> inner.Shape:
        grown = member.grown
        sides, steps = grown.sides(self.binned), member.weight * self.unit
        shape = inner.Shape(grown.feature, grown.cut, grown.child, sides, member.output, steps)
        inner.route(self.binned.codes, shape, self.leaves)
        return shape

    def _add(self, member: Member, shape: inner.Shape, sign: float) -> None:
        """Bring in, or take out, the tree that was routed last."""
        shape.step[:] = member.weight * self.unit
        inner.add(self.fit, shape, self._growth(sign * shape.step), float(sign), self.leaves)
        if sign > 0:
            inner.count_rows(shape.child, self.leaves, member.rows)
