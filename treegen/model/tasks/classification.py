"""Classification: the answer is the class with the highest total, and the lowest such class on a tie."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from treegen.model.quality import ClassQuality
from treegen.model.tasks.task import Task
from treegen.words import listing, percent, plain

if TYPE_CHECKING:
    from treegen.data.table import Label
    from treegen.model.model import Model

FEW_CLASSES = 8  # more than this are not all listed


class Classification(Task):
    name = "classification"
    answer = "class"
    loss = "log"
    measure = "accuracy"
    measure_title = "Accuracy"

    def answers(self, totals: np.ndarray) -> np.ndarray:
        return totals.argmax(axis=1)

    def labels(self, model: Model, answers: np.ndarray) -> np.ndarray:
        return np.array(model.schema.classes)[answers]

    def label(self, model: Model, answer: int) -> Label:
        classes = model.schema.classes
        return classes[answer] if 0 <= answer < len(classes) else f"no class (index {answer})"

    def texts(self, model: Model, answers: np.ndarray) -> list[str]:
        names = [plain(label) for label in model.schema.classes]
        return [names[answer] for answer in answers.tolist()]

    def short_text(self, model: Model, answer: int) -> str:
        return plain(self.label(model, answer))

    def describe(self, model: Model) -> str:
        return listing([plain(label) for label in model.schema.classes], FEW_CLASSES)

    def assess(self, model: Model, answers: np.ndarray, truth: np.ndarray) -> ClassQuality:
        """A true class of -1 is one that the model does not know, so the answer is always wrong."""
        classes = len(model.schema.classes)
        known = (truth >= 0) & (answers >= 0) & (answers < classes)
        confusion = np.zeros((classes, classes), int)
        np.add.at(confusion, (truth[known], answers[known]), 1)
        return ClassQuality(confusion, len(truth))

    def score_of(self, error: float) -> float:
        return 1 - error

    def score_text(self, score: float) -> str:
        return percent(score)

    @np.errstate(under="ignore")
    def probabilities(self, model: Model, totals: np.ndarray) -> np.ndarray:
        """Return each class's share of the totals, or their softmax for boosted models."""
        weights = totals.astype("f8")
        if model.link == "softmax":
            weights = np.exp((weights - weights.max(axis=1, keepdims=True)) * model.scale)
        weights[weights.sum(axis=1) == 0] = 1
        return weights / weights.sum(axis=1, keepdims=True)
