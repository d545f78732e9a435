"""Boosting that is shaped to fill a budget: few features, coarse thresholds and small weights."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from treegen.errors import DoesNotFit
from treegen.learn.boosting.booster import Booster, BoostingParameters
from treegen.learn.boosting.features import Feature, bin_on_grids, cheap_features, differences
from treegen.learn.budget import CLOSE_FIT, Limits
from treegen.learn.grow.grower import UNLIMITED
from treegen.learn.grow.targets import TrainingSet
from treegen.learn.recipe import Effort, Recipe
from treegen.model.model import Model

USUAL_FLASH = 5000  # the learning rates are for this budget; fewer trees must take longer steps
TRIAL_SLACK = 0.1  # the share of its budget that a trial may leave unused
SAMPLE = 3000  # the most rows that choose a tree's splits
SPLITS_PER_FEATURE = 10  # a feature's grid takes bytes too, so it must be used this often on average
PILOT_SPLITS = 300


@dataclass(frozen=True)
class BoostingRecipe(Recipe):
    threshold_bits: int = 5
    tree_size: float = 0.25  # against the usual for this budget
    learning_rate: float = 0.5
    weight_bits: int = 3  # a regression leaf gets four more
    ridge: float = 2.0
    mtry: int = 12
    subsets: bool = False  # nominal splits may list several levels
    fixed_point: bool = True  # floats are converted at each test, which saves bytes and takes time
    differences: bool = False  # splits may test the difference of two inputs that move together
    polish: int = 1  # passes over the finished trees

    def learn(self, data: TrainingSet, limits: Limits, effort: Effort) -> Model:
        splits = max(1, limits.likely_splits(data.empty))
        parameters = self._parameters(data, limits, splits)
        if limits.cycles:
            splits = min(splits, limits.likely_trees(data.empty, parameters.leaves) * (parameters.leaves - 1))
        features = self._features(data, parameters, max(6, splits // SPLITS_PER_FEATURE), effort)
        binned = bin_on_grids(data.table, data.empty.input_type, features, self.threshold_bits)
        booster = Booster(binned, data, parameters, effort.seed)

        def first(splits: int) -> Model:
            _grow_to(booster, splits, effort)
            return booster.model(features, splits)

        booster.keep(
            limits.fitting_size(first, 2 * splits, splits, CLOSE_FIT if effort.is_final else TRIAL_SLACK)
        )
        for _ in range(self.polish):
            for member in booster.members:
                effort.check_time()
                booster.polish(member)
        # Polishing changes the size a little, so the last splits may have to go.
        return first(limits.fitting_size(first, max(1, booster.splits), booster.splits))

    def _parameters(self, data: TrainingSet, limits: Limits, splits: int) -> BoostingParameters:
        leaves = max(2, round(self.tree_size * math.sqrt(splits / 3 * max(2, len(data.empty.bias)))))
        if limits.cycles:  # then most splits are branch code, and time goes by the depth
            leaves = max(2, round(leaves * self.tree_size))
        rate = min(1.3, self.learning_rate * (USUAL_FLASH / (limits.flash or USUAL_FLASH)) ** 0.35)
        weight_bits = self.weight_bits
        if data.empty.task.loss == "squared":
            rate *= 0.6
            weight_bits += 4
        # A Newton step is at most about 2, and polishing gains from room to go further.
        longest_step = 1 if weight_bits == 0 else 3 if self.polish else 2
        return BoostingParameters(
            leaves,
            rate,
            rate * longest_step,
            weight_bits,
            self.ridge,
            sample=int(min(max(SAMPLE, 20 * leaves), max(100, 0.4 * len(data.table)))),
            mtry=self.mtry,
            max_depth=leaves.bit_length() + 1 if limits.cycles else UNLIMITED,
            one_level=not self.subsets,
        )

    def _features(
        self, data: TrainingSet, parameters: BoostingParameters, most: int, effort: Effort
    ) -> list[Feature]:
        """Return the features that a short run makes most use of."""
        features: list[Feature] = list(range(len(data.table.schema.inputs)))
        if self.fixed_point:
            features = cheap_features(data.table, data.empty.input_type)
        if self.differences:
            if not (pairs := differences(data.table, data.empty.input_type)):
                raise DoesNotFit("No two inputs move together.")
            features += pairs
        if len(features) <= most:
            return features
        binned = bin_on_grids(data.table, data.empty.input_type, features, 6)
        pilot = Booster(
            binned, data, replace(parameters, leaves=max(8, parameters.leaves), mtry=48), effort.seed
        )
        _grow_to(pilot, PILOT_SPLITS, effort)
        return [features[at] for at in np.argsort(-pilot.gains_by_feature(), kind="stable")[:most]]


def _grow_to(booster: Booster, splits: int, effort: Effort) -> None:
    while booster.splits < splits and booster.add_tree():
        effort.check_time()
