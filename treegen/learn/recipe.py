"""A recipe: one way to spend a budget, which the search can try."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from typing import NamedTuple

from treegen.learn.budget import Limits
from treegen.learn.grow.targets import TrainingSet
from treegen.model.model import Model


class OutOfTime(Exception):
    pass


class Effort(NamedTuple):
    """How hard to try. Work is counted in passes and never timed, so that a search can be repeated."""

    seed: int
    passes: float  # how long to learn, against a trial on a single fold
    is_final: bool = False  # the model is to ship, so it should fill its budget closely
    deadline: float = math.inf  # by the wall clock, which machines share

    def check_time(self) -> None:
        if time.time() > self.deadline:
            raise OutOfTime


class Recipe(ABC):
    """To add one, write a frozen dataclass with `learn`, and list it in `search/menu.py`."""

    @property
    def outlook(self) -> float:
        """What is left of a trial's loss after the more passes that the model to ship gets."""
        return 1.0

    @abstractmethod
    def learn(self, data: TrainingSet, limits: Limits, effort: Effort) -> Model:
        """Return a model that keeps the limits, or raise DoesNotFit."""
