"""Anomaly detection: the answer is "normal" or "anomaly", by whether a score is above an alarm level."""

from __future__ import annotations

import numpy as np

from treegen.model.prototypes.distance import Distance
from treegen.model.score_trees import ScoreTrees
from treegen.model.tasks.alarm import Alarm
from treegen.model.tasks.classification import Classification
from treegen.model.tasks.figures import Evaluation, Trial
from treegen.model.tasks.task import Fact, Task
from treegen.model.tasks.uncertainty import share_interval
from treegen.words import counted, percent

ANSWERS = ("normal", "anomaly")


class Anomaly(Classification):
    name = "anomaly"
    measure = "false_alarms"
    measure_title = "False alarms"
    is_supervised = False

    def describe(self, model: ScoreTrees) -> str:
        return "normal, or anomaly where the score is above 1"

    def suits(self, model: ScoreTrees) -> bool:
        has_distance = [type(derived) for derived in model.derived] == [Distance]
        return (
            has_distance
            and model.schema.classes == ANSWERS
            and not self.alarm(model).distance.prototypes.metric.only_mixes
        )

    def alarm(self, model: ScoreTrees) -> Alarm:
        return Alarm(model)

    def leaf_text(self, model: ScoreTrees, scores: np.ndarray) -> str | None:
        alarm = self.alarm(model)
        return f"score {scores[1] / max(alarm.level, 1):+.3g}" if alarm.is_by_trees else None

    def score_columns(self, model: ScoreTrees, x: np.ndarray) -> dict[str, np.ndarray]:
        return {"score": self.alarm(model).relative_scores(x)}

    probabilities = Task.probabilities

    def evaluate(self, model: ScoreTrees, trial: Trial, method: str) -> Evaluation:
        """The score is the share of normal rows that raise the alarm."""
        quality = self.assess(model, trial.estimates, trial.truth)
        is_normal = trial.truth == 0
        alarms = trial.estimates[is_normal] != 0
        low, high = share_interval(alarms, trial.clusters[is_normal]) if len(alarms) else (0.0, 1.0)
        figures = {} if is_normal.all() else {"caught": float(np.mean(trial.estimates[~is_normal] == 1))}
        confusion = tuple(map(tuple, quality.confusion.tolist()))
        share = float(alarms.mean()) if len(alarms) else 0.0
        return Evaluation(method, quality.rows, share, low, high, 0.0, confusion, figures)

    def facts(self, model: ScoreTrees, evaluation: Evaluation) -> list[Fact]:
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
