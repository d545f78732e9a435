"""The report's account of how good a model is, which is apart from whether a board agrees with it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from treegen.model.model import Model
from treegen.model.quality import assess
from treegen.model.tasks.figures import ClassQuality, Quality
from treegen.views import facts
from treegen.views.palette import LINE
from treegen.views.text.streams import stream_facts
from treegen.words import counted

if TYPE_CHECKING:
    from treegen.device.validate.result import Validation

FINDINGS = ("Warning", "Faults", "Unknown")  # the lines of a summary that no tile shows
TRAINING_NOTE = "No rows were held out, so expect worse on new ones."


def quality_values(model: Model, validation: Validation | None, colours: dict[int, str]) -> dict[str, Any]:
    """Prefer the evaluation made in training, which knows its own method, uncertainty and baseline."""
    evaluation = model.evaluation
    quality: Quality | None = assess(model, model.holdout) if model.holdout else None
    noun = "held-out row"
    notes: tuple[str, ...] = ()
    if validation and validation.quality:
        quality = validation.quality
        noun = "training row" if validation.on_training_rows else "row"
        notes = (TRAINING_NOTE,) if validation.on_training_rows else ()
    score = quality.score if quality else None
    method = f"on {counted(quality.rows, noun)}" if quality else ""
    figures = quality.figures if quality else {}
    if evaluation:
        score = evaluation.score
        method = evaluation.method
        notes = evaluation.notes
        figures = evaluation.figures
        quality = (
            ClassQuality(np.array(evaluation.confusion), evaluation.rows) if evaluation.confusion else None
        )
    said = model.task.facts(model, evaluation) if evaluation else []
    by_class = quality if isinstance(quality, ClassQuality) else None
    return {
        "evaluation": evaluation,
        "score": score,
        "method": method,
        "notes": notes,
        "figures": figures,
        "findings": [fact for fact in said if fact[0] in FINDINGS] + stream_facts(model),
        "by_class": by_class,
        "classes": _classes(model, by_class, colours) if by_class else [],
    }


def _classes(model: Model, quality: ClassQuality, colours: dict[int, str]) -> list[dict[str, Any]]:
    names = facts.class_names(model)
    found = []
    for at, (name, *shares) in enumerate(zip(names, quality.recall, quality.precision, quality.f1)):
        wrong = np.where(np.arange(len(names)) == at, 0, quality.confusion[at])
        found.append(
            {
                "name": name,
                "colour": colours.get(at, LINE),
                "rows": int(quality.confusion[at].sum()),
                "shares": [None if np.isnan(share) else float(share) for share in shares],
                "taken_for": f"{names[wrong.argmax()]} ({wrong.max():,})" if wrong.any() else "",
            }
        )
    return found
