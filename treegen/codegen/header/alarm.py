"""What the header of an anomaly detector offers beside the answer: a score, the blame, and relearning."""

from __future__ import annotations

from treegen.model.model import Model


def alarm_values(model: Model) -> dict[str, object] | None:
    """Return what the alarm's templates in header/derived/ print, if the model is a detector."""
    if not (alarm := model.alarm):
        return None
    distance = alarm.distance
    metric = distance.prototypes.metric
    return {
        "level": alarm.level,
        "by_trees": alarm.is_by_trees,
        "limit": distance.limit,
        "axes": len(metric.axes),
        "coordinates": metric.size,
        "head_size": 2 if distance.prototypes.handicaps else 0,
    }
