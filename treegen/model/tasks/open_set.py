"""Open-set classification: as classification, with a last class for rows unlike any that were taught."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from treegen.model.score_trees import ScoreTrees
from treegen.model.tasks.classification import Classification
from treegen.model.tasks.figures import ClassQuality, Evaluation, Trial
from treegen.model.tasks.task import Fact
from treegen.words import percent

UNKNOWN = "unknown"


class OpenSet(Classification):
    name = "open-set classification"

    def labels(self, model: ScoreTrees, answers: np.ndarray) -> np.ndarray:
        """Classes that are numbers stay numbers beside the word."""
        return np.array(model.schema.classes, object)[answers]

    def assess(self, model: ScoreTrees, estimates: np.ndarray, truth: np.ndarray) -> ClassQuality:
        return super().assess(model, estimates, self._coded(model, truth))

    def evaluate(self, model: ScoreTrees, trial: Trial, method: str) -> Evaluation:
        evaluation = super().evaluate(model, trial._replace(truth=self._coded(model, trial.truth)), method)
        known = np.array(evaluation.confusion)[:-1]
        return replace(evaluation, figures={UNKNOWN: float(known[:, -1].sum() / max(known.sum(), 1))})

    def facts(self, model: ScoreTrees, evaluation: Evaluation) -> list[Fact]:
        share = percent(evaluation.figures[UNKNOWN])
        unknown = ("Unknown", f"the answer for {share} of the known classes' rows, which counts as wrong")
        return [*super().facts(model, evaluation), unknown]

    def taught(self, model: ScoreTrees) -> int:
        return len(model.schema.classes) - 1

    def unknown_answer(self, model: ScoreTrees) -> int:
        return self.taught(model)

    def _coded(self, model: ScoreTrees, truth: np.ndarray) -> np.ndarray:
        """For a class that the model was never taught, "unknown" is the right answer."""
        return np.where(truth < 0, self.taught(model), truth)
