"""Distances to prototypes and anomaly detectors as Python, which reads the same tables as the C does."""

from __future__ import annotations

from dataclasses import replace

from treegen.codegen.render import render
from treegen.data.table import Column
from treegen.model.model import Model
from treegen.model.prototypes import metric, packing, relearning
from treegen.model.prototypes.centres import WEIGHT_BITS
from treegen.model.prototypes.distance import OnPrototypes
from treegen.model.row_input import highest_computed
from treegen.model.tasks.alarm import Alarm


def prototype_code(model: Model, derived: OnPrototypes, function: str) -> str:
    """Return a function of a row, called `function`, with its tables and helpers."""
    values = packing.template_values(derived.prototypes, derived.labels, model.input_type)
    values["tables"] = {title: b"".join(records) for title, records in values["tables"].items() if records}
    return render(
        "micropython/prototypes.py.j2",
        f=function,
        own=derived,
        blames=bool(model.alarm),
        input_type=model.input_type,
        highest=highest_computed(model.input_type),
        metric=metric,
        packing=packing,
        weight_bits=WEIGHT_BITS,
        **values,
    )


def as_scorer(model: Model, alarm: Alarm) -> Model | None:
    """Return an isolation forest as a regressor of its score. Any other detector needs no trees."""
    if not alarm.is_by_trees:
        return None
    return replace(
        model,
        schema=replace(model.schema, target=Column("score"), task=None),
        trees=tuple(replace(tree, scores=tree.scores[:, 1:], counts=None) for tree in model.trees),
        bias=model.bias[1:],
        derived=(),
    )


def alarm_code(alarm: Alarm) -> str:
    """Return a detector's `predict`, `score`, `blame` and `relearn`."""
    distance = alarm.distance
    return render(
        "micropython/alarm.py.j2",
        level=alarm.level,
        by_trees=alarm.is_by_trees,
        limit=distance.limit,
        is_number=[int(axis.curve != "levels") for axis in distance.prototypes.metric.axes],
        middle=metric.MIDDLE,
        relearning=relearning,
    )
