"""Anomaly detection: the answer is "normal" or "anomaly", by whether a score is above an alarm level.

The model's first derived input is a distance to prototypes of normal rows, which gives the blame. Where no
tree tests it, as in an isolation forest, the score is the total of "anomaly" and the level that of "normal".
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from treegen.model.predictor import totals
from treegen.model.prototypes.distance import Distance
from treegen.model.quality import Evaluation, Trial
from treegen.model.tasks.classification import Classification
from treegen.model.tasks.task import Fact, Task
from treegen.model.uncertainty import share_interval
from treegen.words import counted, percent

if TYPE_CHECKING:
    from treegen.model.model import Model

ANSWERS = ("normal", "anomaly")


class Anomaly(Classification):
    name = "anomaly"
    measure = "false_alarms"
    measure_title = "False alarms"

    def describe(self, model: Model) -> str:
        return "normal, or anomaly where the score is above 1"

    def suits(self, model: Model) -> bool:
        has_distance = [type(derived) for derived in model.derived] == [Distance]
        return (
            has_distance
            and model.schema.classes == ANSWERS
            and not self.distance(model).prototypes.metric.only_mixes
        )

    def distance(self, model: Model) -> Distance:
        assert isinstance(model.derived[0], Distance)
        return model.derived[0]

    def is_by_trees(self, model: Model) -> bool:
        return not any(len(model.schema.inputs) in tree.feature for tree in model.trees)

    def level(self, model: Model) -> int:
        """Return `NAME_ALARM_SCORE`."""
        return model.bias[0] if self.is_by_trees(model) else self.distance(model).limit

    def scores(self, model: Model, x: np.ndarray) -> np.ndarray:
        """Return what `NAME_score` does."""
        if self.is_by_trees(model):
            return totals(model, x)[:, 1]
        return self.distance(model).values(x, model.input_type)

    def leaf_text(self, model: Model, scores: np.ndarray) -> str | None:
        return f"score {scores[1] / max(self.level(model), 1):+.3g}" if self.is_by_trees(model) else None

    def score_columns(self, model: Model, x: np.ndarray) -> dict[str, np.ndarray]:
        return {"score": self.scores(model, x) / max(self.level(model), 1)}

    probabilities = Task.probabilities

    def evaluate(self, model: Model, trial: Trial, method: str) -> Evaluation:
        """The score is the share of normal rows that raise the alarm."""
        quality = self.assess(model, trial.estimates, trial.truth)
        is_normal = trial.truth == 0
        alarms = trial.estimates[is_normal] != 0
        low, high = share_interval(alarms, trial.clusters[is_normal]) if len(alarms) else (0.0, 1.0)
        figures = {} if is_normal.all() else {"caught": float(np.mean(trial.estimates[~is_normal] == 1))}
        confusion = tuple(map(tuple, quality.confusion.tolist()))
        share = float(alarms.mean()) if len(alarms) else 0.0
        return Evaluation(method, quality.rows, share, low, high, 0.0, confusion, figures)

    def facts(self, model: Model, evaluation: Evaluation) -> list[Fact]:
        normal, faults = map(sum, evaluation.confusion)
        noun = "window" if model.window else "row"
        found: list[Fact] = []
        if normal:
            found.append(("Alarms", f"{percent(evaluation.score)} false alarms {evaluation.method}"))
            found.append(("", f"likely {self._interval_text(evaluation)} (95% interval)"))
        if not faults:
            return [*found, ("Faults", "none were given, so how many it would catch is not known")]
        caught = f"{percent(evaluation.figures['caught'])} caught, of {counted(faults, f'faulty {noun}')}"
        if "auc" in evaluation.figures:
            caught += f"; AUC {evaluation.figures['auc']:.3f}, where 0.5 is chance"
        found.append(("Faults", caught))
        if not self.beats_baseline(evaluation):
            found.append(("Warning", "the alarm may be no likelier for a fault than for normal data"))
        return found

    def beats_baseline(self, evaluation: Evaluation) -> bool:
        """Without both normal rows and faults to test on, nothing speaks against the detector."""
        has_both = all(map(sum, evaluation.confusion))
        return not has_both or evaluation.figures["caught"] > evaluation.high

    def score_of(self, error: float) -> float:
        return error
