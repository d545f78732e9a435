"""The picture of a model's prototypes: a line for each input, with a mark where each prototype lies."""

from __future__ import annotations

from collections import Counter

import numpy as np

from treegen.views import facts
from treegen.views.palette import ACCENT, INK, LINE, MUTED, class_colours
from treegen.views.pictures.canvas import Canvas, Picture, Words
from treegen.views.prototypes import Shown
from treegen.words import counted

USUAL_INPUTS = 24
MOST_MARKS = 120
MOST_LANES = 8
LENGTH = 340  # of a line
LANE = 4  # each class has its own along the line


def draw_prototypes(shown: Shown, top: int | None = None, x: np.ndarray | None = None) -> Picture:
    """With the coded row `x`, that is marked too, and the inputs in which it is furthest out come first."""
    model = shown.model
    inputs = (list(shown.axes_by_input) if x is None else shown.furthest_inputs(x))[: top or USUAL_INPUTS]
    centres = shown.centres
    labels = shown.derived.labels or (0,) * len(centres)
    colours = (
        class_colours(len(model.schema.classes), Counter(labels)) if shown.derived.labels else {0: ACCENT}
    )
    names = [Words(shown.name(column), wrap=32) for column in inputs]
    left = max(name.width for name in names) + 10
    lanes = min(max(labels) + 1, MOST_LANES)

    canvas = Canvas()
    subtitle = f"{counted(len(centres), 'prototype')} over {counted(len(shown.axes_by_input), 'input')}. "
    subtitle += (
        "The nearest gives the class." if shown.derived.labels else "A row that is far from all is odd."
    )
    if x is not None:
        subtitle += " The tall mark is the row."
    y = canvas.heading(f"{model.name}: its prototypes", subtitle, left + LENGTH)
    if shown.derived.labels:
        y = canvas.legend(facts.class_names(model), colours, len(set(labels)) - len(colours), left + LENGTH)
    for column, name in zip(inputs, names):
        axis = shown.axes_by_input[column][0]
        places = centres[:, axis].clip(0, 255)
        height = max(lanes * LANE, 8)
        canvas.write_level(name, left - 10, y + height / 2, "right")
        canvas.block(left, y + height / 2, LENGTH, 0.6, LINE)
        for at in range(0, len(centres), len(centres) // MOST_MARKS + 1):
            mark = height / lanes
            where = left + places[at] / 255 * LENGTH
            canvas.block(where - 1, y + labels[at] % lanes * mark, 2, mark, colours.get(labels[at], MUTED))
        for at, side in ((int(places.argmin()), "right"), (int(places.argmax()), "left")):
            value = Words(shown.centre_text(column, centres[at]), 7, MUTED)
            canvas.write(value, left + places[at] / 255 * LENGTH, y + height + 1, side)
        if x is not None:
            canvas.block(left + shown.row_on_axes(x)[axis] / 255 * LENGTH - 1, y - 4, 2, height + 8, INK)
        y += max(height + 18, name.height + 4)
    return canvas.finish()
