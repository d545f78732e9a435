"""The part of a summary that says how good a model is, whatever any board does with it."""

from __future__ import annotations

from typing import Any

import numpy as np

from treegen.model.model import Model
from treegen.model.quality import evaluate_on
from treegen.model.tasks.classification import FEW_CLASSES
from treegen.model.tasks.figures import ClassQuality, Evaluation
from treegen.model.tasks.task import Fact
from treegen.views.text.trees import confusion_text


def known_evaluation(model: Model) -> Evaluation | None:
    """Return the evaluation made in training. An imported or older model may have only held-out rows."""
    if model.evaluation or not model.holdout:
        return model.evaluation
    return evaluate_on(model, model.holdout, "held-out")


def quality_facts(
    model: Model, evaluation: Evaluation | None, command: str = "treegen train ..."
) -> list[Fact]:
    """`command` is how the model was trained, for advice on training it better."""
    task = model.task
    if evaluation is None:
        return [(task.measure_title, "not measured: no rows were held out")]
    found = task.facts(model, evaluation)
    found += [("Note", note) for note in evaluation.notes]
    if evaluation.forest is not None:
        advice = f"a quick forest gets {task.score_text(evaluation.forest)} on the same held-out rows:"
        found.append(("Better", f"{advice} {command} --model forest\n"))  # the line break stops wrapping
    if evaluation.wants_window:
        advice = "these rows are samples of a signal, and a model that sees several at once may do better:"
        found.append(("Try", f"{advice}\n{command} --window auto"))
    return found


def confusion_facts(model: Model, evaluation: Evaluation | None) -> list[Fact]:
    """A matrix with a single true class says no more than the lines before it."""
    if not (
        evaluation and sum(map(any, evaluation.confusion)) > 1 and len(evaluation.confusion) <= FEW_CLASSES
    ):
        return []
    return [
        ("Confusion", confusion_text(model, ClassQuality(np.array(evaluation.confusion), evaluation.rows)))
    ]


def quality_json(model: Model) -> dict[str, Any]:
    """Return what `train --json` says of the model. A figure that was not measured is None."""
    result: dict[str, Any] = {
        "model": model.name,
        "kind": model.kind,
        "task": model.task.name,
        "classes": list(model.schema.classes),
        "accuracy": None,
        "baseline": None,
    }
    if evaluation := model.evaluation:
        result |= {
            model.task.measure: evaluation.score,
            "baseline": evaluation.baseline,
            "interval": [evaluation.low, evaluation.high],
            "beats_baseline": model.task.beats_baseline(evaluation),
            "method": evaluation.method,
            "rows": evaluation.rows,
            "confusion": evaluation.confusion,
            "notes": evaluation.notes,
            "forest": evaluation.forest,
            **evaluation.figures,
        }
    return result
