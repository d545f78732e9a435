"""A recipe: one way to spend a budget on a boosted model."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treegen.codegen.fit import Cost
from treegen.data.input_types import InputType
from treegen.data.table import Table
from treegen.learn.boosting.booster import Booster, Style
from treegen.learn.boosting.features import Feature, Inputs
from treegen.learn.budget import Limits
from treegen.learn.grow.grower import UNLIMITED
from treegen.learn.search.clock import Clock
from treegen.learn.search.jitter import find_neighbours, jittered
from treegen.model.model import Model

MAX_FEATURES = 256
JITTERED_ROWS, MAX_COPIES = 6000, 8
SAMPLE, SAMPLE_SHARE = 3000, 0.4  # the most rows that choose a tree's splits


class Recipe(NamedTuple):
    terms: int = 2  # the longest sum
    features: float = 0.35  # the share of the bytes that may go to describing features
    bits: int = 5  # of a threshold
    leaves: float = 0.25  # a tree's size, against the usual for this budget
    rate: float = 0.5
    weight_bits: int = 3
    ridge: float = 2.0
    mtry: int = 12
    jitter: float = 0.0
    subsets: bool = False  # nominal splits may list several levels
    polish: int = 1  # passes

    def scaled(self, factor: float) -> Recipe:
        """For a budget `factor` times the one that this suits. Fewer trees must take longer steps."""
        features = min(0.35, self.features * factor ** (-0.7 if factor < 1 else -0.2))
        return self._replace(features=features, rate=min(1.3, self.rate * factor**-0.35))

    @property
    def reach(self) -> float:
        """A Newton step is at most about 2, and polishing gains from room to go further."""
        return self.rate * (1 if self.weight_bits == 0 else 3 if self.polish else 2)


class Plan(NamedTuple):
    features: int
    splits: int
    leaves: int


def plan(recipe: Recipe, limits: Limits, inputs: Inputs, classes: int) -> Plan:
    """About what fits, going by the packed layout."""
    is_float, terms = inputs.input_type.is_float, max(1, min(recipe.terms, len(inputs.summable)))
    flash = limits.flash or 0
    room = max(24, flash - 330 - 90 * (terms > 1) - 110 * is_float)
    each = 3 + (terms + 0.5 * (terms > 1)) * 0.8 * (1 + (terms > 1 or is_float))
    features = min(
        MAX_FEATURES if terms > 1 else len(inputs.columns), max(3, round(room * recipe.features / each))
    )
    leaves = max(2, round(recipe.leaves * math.sqrt(room / 9 * max(2, classes))))
    bits = math.log2(features) + 0.5 + (terms > 2) + min(recipe.bits, 9) + 3.5
    bits += (max(2, classes) - 1).bit_length() + recipe.weight_bits
    splits = int(max(room - features * each, room / 3) * 8 / (bits + 20 / (leaves - 1)))
    if limits.cycles:  # then most splits are branch code
        leaves = max(2, round(leaves * recipe.leaves))
        trees = max(1, limits.cycles // (30 * leaves.bit_length() + 30))
        return Plan(features, max(1, min(splits // 3, trees * (leaves - 1))), leaves)
    trees = max(1, round(splits / (leaves - 1)))
    return Plan(features, max(1, splits), max(2, splits // trees + 1))


@dataclass(frozen=True, eq=False)
class Lesson:
    """Rows to learn from, with all that recipes share."""

    table: Table
    weights: np.ndarray
    inputs: Inputs
    neighbours: np.ndarray | None

    @classmethod
    def of(cls, table: Table, weights: np.ndarray, input_type: InputType, seed: int) -> Lesson:
        inputs = Inputs(table, input_type)
        can_jitter = (
            len(inputs.summable) and not table.schema.is_regression and len(table) <= 4 * JITTERED_ROWS
        )
        return cls(table, weights, inputs, find_neighbours(table, inputs, seed) if can_jitter else None)


class Attempt:
    """A booster that follows a recipe, and grows as far as it is asked to."""

    def __init__(
        self,
        recipe: Recipe,
        lesson: Lesson,
        ranked: Sequence[Feature],
        empty: Model,
        limits: Limits,
        seed: int,
        clock: Clock,
    ) -> None:
        self.recipe, self.empty, self.limits, self.clock = recipe, empty, limits, clock
        table, inputs, copies = lesson.table, lesson.inputs, 0
        self.plan = plan(recipe, limits, inputs, len(table.schema.classes))
        self.features = ranked[: self.plan.features]
        if recipe.jitter and lesson.neighbours is not None:
            copies = min(MAX_COPIES, JITTERED_ROWS // len(table) + 2)
            table = jittered(table, inputs, lesson.neighbours, copies, recipe.jitter, seed)
        style = Style(
            self.plan.leaves,
            recipe.rate,
            recipe.reach,
            recipe.weight_bits,
            recipe.ridge,
            sample=int(min(max(SAMPLE, 20 * self.plan.leaves), max(100, SAMPLE_SHARE * len(table)))),
            mtry=recipe.mtry,
            max_depth=self.plan.leaves.bit_length() + 1 if limits.cycles else UNLIMITED,
            one_level=not recipe.subsets,
        )
        binned = inputs.bin(self.features, recipe.bits, table.x if copies else None)
        self.booster = Booster(binned, table, np.tile(lesson.weights, copies + 1), style, seed)
        self.booster.work += 60 * binned.codes.size + 100 * table.x.size * bool(copies)
        self._costs: dict[int, Cost | None] = {}

    def model(self, splits: int = UNLIMITED) -> Model:
        return self.booster.model(self.empty, self.features, splits)

    def cost(self, splits: int) -> Cost | None:
        self.booster.grow_to(splits, self.clock)
        if (splits := min(splits, self.booster.splits)) not in self._costs:
            self._costs[splits] = self.limits.cost(self.model(splits))
            self.booster.work += (2e7 + 6e4 * splits) * (4 if self.limits.cycles else 1)
        return self._costs[splits]

    def most_splits(self, slack: float) -> int:
        """As many as the limits allow, to within a share `slack`."""
        guess = math.ceil(self.plan.splits * (1 - slack / 2))
        return min(self.limits.largest(self.cost, 2 * self.plan.splits, guess, slack), self.booster.splits)

    def finish(self, splits: int, effort: int = 1) -> None:
        self.booster.grow_to(splits, self.clock)
        self.booster.keep(splits)
        for _ in range(self.recipe.polish * effort):
            for at in range(len(self.booster.members)):
                self.booster.polish(at)
                self.clock.check()
        self._costs.clear()

    def within_limits(self) -> Model | None:
        """Polishing changes the size a little, so the last splits may have to go."""
        splits = self.limits.largest(self.cost, self.booster.splits)
        return self.model(splits) if splits else None
