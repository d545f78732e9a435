"""Classification: the answer is the class with the highest total, and the lowest such class on a tie."""

from __future__ import annotations

import numpy as np

from treegen.data.table import Label
from treegen.model import predictor
from treegen.model.score_trees import ScoreTrees
from treegen.model.tasks.figures import ClassQuality, Evaluation, Trial
from treegen.model.tasks.task import Fact, Task
from treegen.model.tasks.uncertainty import share_interval
from treegen.words import listing, percent, plain, unbroken

FEW_CLASSES = 8  # more than this are not all listed
RARE_RECALL = 0.25  # finding this much of every class is far from a constant answer


class Classification(Task):
    name = "classification"
    answer = "class"
    loss = "log"
    measure = "accuracy"
    measure_title = "Accuracy"

    def answers(self, totals: np.ndarray) -> np.ndarray:
        return totals.argmax(axis=1)

    def labels(self, model: ScoreTrees, answers: np.ndarray) -> np.ndarray:
        return np.array(model.schema.classes)[answers]

    def label(self, model: ScoreTrees, answer: int) -> Label:
        classes = model.schema.classes
        return classes[answer] if 0 <= answer < len(classes) else f"no class (index {answer})"

    def texts(self, model: ScoreTrees, answers: np.ndarray) -> list[str]:
        names = [plain(label) for label in model.schema.classes]
        return [names[answer] for answer in answers.tolist()]

    def short_text(self, model: ScoreTrees, answer: int) -> str:
        return plain(self.label(model, answer))

    def describe(self, model: ScoreTrees) -> str:
        classes = listing([plain(label) for label in model.schema.classes], FEW_CLASSES)
        return f"{plain(model.schema.target.name)}: {classes}"

    def estimates(self, model: ScoreTrees, answers: np.ndarray) -> np.ndarray:
        return answers

    def losses(self, estimates: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return (estimates != truth).astype("f8")

    def best_constant(self, truth: np.ndarray) -> np.ndarray:
        return np.full(len(truth), np.bincount(truth[truth >= 0], minlength=1).argmax())

    def assess(self, model: ScoreTrees, estimates: np.ndarray, truth: np.ndarray) -> ClassQuality:
        """A true class of -1 is one that the model does not know, so the answer is always wrong."""
        classes = len(model.schema.classes)
        known = (truth >= 0) & (estimates >= 0) & (estimates < classes)
        confusion = np.zeros((classes, classes), int)
        np.add.at(confusion, (truth[known], estimates[known]), 1)
        return ClassQuality(confusion, len(truth))

    def evaluate(self, model: ScoreTrees, trial: Trial, method: str) -> Evaluation:
        quality = self.assess(model, trial.estimates, trial.truth)
        low, high = share_interval(trial.estimates == trial.truth, trial.clusters)
        baseline = float(np.mean(self.best_constant(trial.truth) == trial.truth))
        confusion = tuple(map(tuple, quality.confusion.tolist()))
        return Evaluation(method, quality.rows, quality.accuracy, low, high, baseline, confusion)

    def facts(self, model: ScoreTrees, evaluation: Evaluation) -> list[Fact]:
        names = [plain(label) for label in model.schema.classes]
        quality = ClassQuality(np.array(evaluation.confusion), evaluation.rows)
        sizes = quality.confusion.sum(axis=1)
        found = self._headline("Accuracy", percent(evaluation.score), names[sizes.argmax()], evaluation)
        answered = np.flatnonzero(quality.confusion.sum(axis=0))
        if len(answered) == 1 < np.count_nonzero(sizes):
            found[2:] = [("Warning", f"it always answered {names[answered[0]]}: no better than a constant")]
        elif found[2:] and np.nanmin(quality.recall) > RARE_RECALL and evaluation.baseline > 0.9:
            found[2:] = [
                ("", "accuracy is little or no better than that, but a constant finds no rare class")
            ]
        return found + self._recalls(model, quality, names)

    def taught(self, model: ScoreTrees) -> int:
        """Count the classes, from the first, that the model had examples of."""
        return len(model.schema.classes)

    def _recalls(self, model: ScoreTrees, quality: ClassQuality, names: list[str]) -> list[Fact]:
        recall = quality.recall
        sizes = quality.confusion.sum(axis=1)
        tested = np.flatnonzero(sizes)
        lead = ""
        if len(tested) > FEW_CLASSES:
            lead = f"the lowest of {len(tested)} classes: "
            tested = tested[np.argsort(recall[tested], kind="stable")[:5]]
        shares = ", ".join(unbroken(f"{names[at]} {percent(recall[at])}") for at in tested)
        found = [("Recall", lead + shares or "unknown")]
        if missed := [names[at] for at in np.flatnonzero(recall == 0)]:
            is_rare = sizes[recall == 0].min() < sizes.max() / 2 and not model.kind.startswith("imported")
            advice = " (--class-weight balanced helps rare classes)" if is_rare else ""
            found.append(("", f"never found: {listing(missed)}{advice}"))
        if untested := [names[at] for at in np.flatnonzero(sizes[: self.taught(model)] == 0)]:
            found.append(("", f"no rows to test: {listing(untested)}"))
        return found

    def score_of(self, error: float) -> float:
        return 1 - error

    def score_columns(self, model: ScoreTrees, x: np.ndarray) -> dict[str, np.ndarray]:
        probabilities = self.probabilities(model, predictor.totals(model, x))
        return dict(zip(map(plain, model.schema.classes), probabilities.T))

    def score_text(self, score: float) -> str:
        return percent(score)

    @np.errstate(under="ignore")
    def probabilities(self, model: ScoreTrees, totals: np.ndarray) -> np.ndarray:
        """Return each class's share of the totals, or their softmax for boosted models."""
        weights = totals.astype("f8")
        if model.link == "softmax":
            weights = np.exp((weights - weights.max(axis=1, keepdims=True)) * model.scale)
        weights[weights.sum(axis=1) == 0] = 1
        return weights / weights.sum(axis=1, keepdims=True)
