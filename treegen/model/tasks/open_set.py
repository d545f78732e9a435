"""Open-set classification: as classification, with a last class for rows unlike any that were taught."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from treegen.model.quality import ClassQuality, Evaluation, Trial
from treegen.model.tasks.classification import Classification
from treegen.model.tasks.task import Fact
from treegen.words import percent

if TYPE_CHECKING:
    from treegen.model.model import Model

UNKNOWN = "unknown"


class OpenSet(Classification):
    name = "open-set classification"

    def labels(self, model: Model, answers: np.ndarray) -> np.ndarray:
        """Classes that are numbers stay numbers beside the word."""
        return np.array(model.schema.classes, object)[answers]

    def assess(self, model: Model, estimates: np.ndarray, truth: np.ndarray) -> ClassQuality:
        return super().assess(model, estimates, self._coded(model, truth))

    def evaluate(self, model: Model, trial: Trial, method: str) -> Evaluation:
        evaluation = super().evaluate(model, trial._replace(truth=self._coded(model, trial.truth)), method)
        known = np.array(evaluation.confusion)[:-1]
        return replace(evaluation, figures={UNKNOWN: float(known[:, -1].sum() / max(known.sum(), 1))})

    def facts(self, model: Model, evaluation: Evaluation) -> list[Fact]:
        share = percent(evaluation.figures[UNKNOWN])
        unknown = ("Unknown", f"the answer for {share} of the known classes' rows, which counts as wrong")
        return [*super().facts(model, evaluation), unknown]

    def taught(self, model: Model) -> int:
        return len(model.schema.classes) - 1

    def _coded(self, model: Model, truth: np.ndarray) -> np.ndarray:
        """For a class that the model was never taught, "unknown" is the right answer."""
        return np.where(truth < 0, self.taught(model), truth)
