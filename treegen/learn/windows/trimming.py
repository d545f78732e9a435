"""Dropping the features that a learner was offered and did not use."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from treegen.data.table import Table
from treegen.learn.budget import Limits
from treegen.model.model import Model
from treegen.model.tree import LEAF


def without_unused(model: Model, rows: Table, limits: Limits) -> tuple[Model, Table]:
    """Return the model and its rows with only the inputs in use. Its answers stay the same."""
    window = model.window
    used = model.used_inputs or [0]
    width = len(model.schema.inputs)
    if not window or window.blend or len(used) == width:
        return model, rows
    places = {old: new for new, old in enumerate(used)}
    tested = {int(at) for tree in model.trees for at in tree.feature[tree.splits]}
    # An anomaly detector keeps its distance for the blame, even where no tree tests it.
    derived = [at for at in range(width, width + len(model.derived)) if at in tested or model.alarm]
    numbers = np.full(width + len(model.derived) + 1, LEAF, "i4")
    numbers[[*used, *derived]] = np.arange(len(used) + len(derived))

    window = replace(window, inputs=tuple(window.inputs[at] for at in used))
    schema = replace(model.schema, inputs=tuple(model.schema.inputs[at] for at in used), window=window)
    rules = tuple(
        replace(rule, conditions=tuple(replace(c, feature=places[c.feature]) for c in rule.conditions))
        for rule in model.rules
        if all(condition.feature in places for condition in rule.conditions)
    )
    trimmed = replace(
        model,
        schema=schema,
        trees=tuple(replace(tree, feature=numbers[tree.feature]) for tree in model.trees),
        derived=tuple(model.derived[at - width].renumbered(places) for at in derived),
        rules=rules,
        network=model.network and model.network.renumbered(places),
    )
    # Other addresses can, rarely, take a few bytes more.
    if len(rules) < len(model.rules) or (not limits.allow(trimmed) and limits.allow(model)):
        return model, rows
    return trimmed, replace(rows, schema=schema, x=np.ascontiguousarray(rows.x[:, used]))
