"""Prototypes as text, and why a model that is built on them gave a row its answer."""

from __future__ import annotations

import numpy as np

from treegen.model.model import Model
from treegen.model.prototypes.distance import Distance, NearestClass
from treegen.views import facts
from treegen.views.prototypes import Shown
from treegen.words import columns, counted

USUAL_PROTOTYPES = 20
INPUTS_LISTED = 6
USUAL_REASONS = 5


def prototypes_text(shown: Shown, top: int | None = None) -> str:
    """List the prototypes, taking each class in turn, by their values of the first few inputs."""
    labels = np.array(shown.derived.labels or [0] * len(shown.centres))
    turns = [np.sum(labels[:at] == label) for at, label in enumerate(labels)]
    listed = np.sort(np.argsort(turns, kind="stable")[: top or USUAL_PROTOTYPES])
    inputs = list(shown.axes_by_input)[:INPUTS_LISTED]
    names = facts.class_names(shown.model)
    centres = shown.centres
    rows = [["#", "class" if shown.derived.labels else "", *map(shown.name, inputs)]]
    for at in listed:
        label = names[labels[at]] if shown.derived.labels else ""
        rows.append([str(at + 1), label, *(shown.centre_text(column, centres[at]) for column in inputs)])
    lines = columns(rows, "><" + ">" * len(inputs), "")
    if len(listed) < len(centres) or len(inputs) < len(shown.axes_by_input):
        lines.append(
            f"… of {counted(len(centres), 'prototype')} over {counted(len(shown.axes_by_input), 'input')}"
        )
    return "\n".join(lines)


def by_prototypes(model: Model, x: np.ndarray, answer: int, top: int | None) -> list[str]:
    """Explain the answer for the coded row `x` if prototypes decided it, and else return nothing."""
    task = model.task
    last = model.derived[-1] if model.derived else None
    first = model.derived[0] if model.derived else None
    if alarm := model.alarm:
        shown = Shown(model, alarm.distance)
        score = alarm.relative_scores(x[None])[0]
        lead = f"Its score is {score:.2f}, and the alarm is raised above 1."
        if answer:
            lead += f" Most to blame is {shown.name(shown.furthest_inputs(x)[0])}."
    elif isinstance(last, Distance) and answer == task.unknown_answer(model):
        shown = Shown(model, last)
        ratio = last.values(x[None], model.input_type)[0] / last.limit
        lead = f"It is unlike every class: its distance is {ratio:.2f} times the most that is ordinary."
    elif isinstance(first, NearestClass):
        shown = Shown(model, first)
        lead = f"It is nearest to a prototype of {task.short_text(model, answer)}."
    else:
        return []
    nearest = shown.nearest(x)
    centre = shown.centres[nearest]
    rows = [
        [f"{shown.name(at)} is {shown.value_text(at, x[at])}", f"(against {shown.centre_text(at, centre)})"]
        for at in shown.furthest_inputs(x)[: top or USUAL_REASONS]
    ]
    heading = f"The nearest prototype is number {nearest + 1}, and the row differs from it most in"
    return [lead, "", heading, *columns(rows, "<<")]
