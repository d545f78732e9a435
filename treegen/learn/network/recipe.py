"""The settings of a network, as a recipe that the search can try."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from treegen.errors import DoesNotFit
from treegen.learn.budget import Limits
from treegen.learn.grow.targets import TrainingSet
from treegen.learn.network.training import NetworkParameters, Training
from treegen.learn.recipe import Effort, Recipe
from treegen.model.model import Model

STEPS = 2000  # in one pass
FULL_ROWS = 1500  # a smaller table takes fewer steps
LEAST_STEPS = 250


@dataclass(frozen=True)
class NetworkRecipe(NetworkParameters, Recipe):
    @property
    def outlook(self) -> float:
        return 0.95 if any(self.widths) else 1.0

    def learn(self, data: TrainingSet, limits: Limits, effort: Effort) -> Model:
        if not limits.board.has_multiplier:
            raise DoesNotFit("A network needs a multiplier.")
        steps = STEPS * effort.passes * min(1, len(data.table) / FULL_ROWS) ** 0.5
        if not any(self.widths):  # a linear model has little to find
            steps /= 2
        with threadpool_limits(1), np.errstate(under="ignore"):  # more threads would change the rounding
            training = Training(data, limits, self, effort.seed)
            training.run(max(LEAST_STEPS, round(steps)), effort)
            return training.finished()
