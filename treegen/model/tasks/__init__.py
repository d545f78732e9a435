"""The tasks that a model can have. Adding one is a file beside this, and an entry in `TASKS`."""

from __future__ import annotations

from treegen.data.table import Schema
from treegen.model.tasks.anomaly import Anomaly
from treegen.model.tasks.classification import Classification
from treegen.model.tasks.open_set import OpenSet
from treegen.model.tasks.regression import Regression
from treegen.model.tasks.task import Task

TASKS: dict[str, Task] = {task.name: task for task in (Classification(), Regression(), Anomaly(), OpenSet())}


def task_of(schema: Schema) -> Task:
    """Return the task that the schema names, or else the usual one for its kind of target."""
    return TASKS[schema.task or ("classification" if schema.target.is_nominal else "regression")]
