"""Distances to prototypes and anomaly detectors as Python, which reads the same tables as the C does."""

from __future__ import annotations

from dataclasses import replace

from treegen.codegen.render import render
from treegen.data.table import Column
from treegen.model.model import Model
from treegen.model.prototypes import metric, packing, relearning
from treegen.model.prototypes.distance import WEIGHT_BITS, OnPrototypes
from treegen.model.row_input import highest_computed
from treegen.model.tasks.anomaly import Anomaly

TASK = Anomaly()


def prototype_code(model: Model, derived: OnPrototypes, function: str) -> str:
    """Return a function of a row, called `function`, with its tables and helpers."""
    values = packing.template_values(derived.prototypes, derived.labels, model.input_type)
    values["tables"] = {title: b"".join(records) for title, records in values["tables"].items() if records}
    return render(
        "micropython/prototypes.py.j2",
        f=function,
        own=derived,
        blames=is_detector(model),
        input_type=model.input_type,
        highest=highest_computed(model.input_type),
        metric=metric,
        packing=packing,
        weight_bits=WEIGHT_BITS,
        **values,
    )


def is_detector(model: Model) -> bool:
    return isinstance(model.task, Anomaly)


def as_scorer(model: Model) -> Model | None:
    """Return an isolation forest as a regressor of its score. Any other detector needs no trees."""
    if not TASK.is_by_trees(model):
        return None
    return replace(
        model,
        schema=replace(model.schema, target=Column("score"), task=None),
        trees=tuple(replace(tree, scores=tree.scores[:, 1:], counts=None) for tree in model.trees),
        bias=model.bias[1:],
        derived=(),
    )


def alarm_code(model: Model) -> str:
    """Return a detector's `predict`, `score`, `blame` and `relearn`."""
    distance = TASK.distance(model)
    return render(
        "micropython/alarm.py.j2",
        level=TASK.level(model),
        by_trees=TASK.is_by_trees(model),
        limit=distance.limit,
        is_number=[int(axis.curve != "levels") for axis in distance.prototypes.metric.axes],
        middle=metric.MIDDLE,
        relearning=relearning,
    )
