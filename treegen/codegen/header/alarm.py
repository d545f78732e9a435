"""What the header of an anomaly detector offers beside the answer: a score, the blame, and relearning."""

from __future__ import annotations

from treegen.model.model import Model
from treegen.model.tasks.anomaly import Anomaly


def alarm_values(model: Model) -> dict[str, object] | None:
    """Return what header/alarm.h.j2 and header/alarm_interface.h.j2 print, if the model is a detector."""
    task = model.task
    if not isinstance(task, Anomaly):
        return None
    distance = task.distance(model)
    metric = distance.prototypes.metric
    return {
        "level": task.level(model),
        "by_trees": task.is_by_trees(model),
        "limit": distance.limit,
        "axes": len(metric.axes),
        "coordinates": metric.size,
        "head_size": 2 if distance.prototypes.handicaps else 0,
    }
