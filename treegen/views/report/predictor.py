"""A model as the data that templates/report/predict.js answers from, when a reader types in a row."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import numpy as np

from treegen.model.conditions import feature_name
from treegen.model.model import Model
from treegen.model.tree import LEAF, Tree
from treegen.views import facts
from treegen.words import plain


def predictor_data(model: Model) -> dict[str, Any]:
    """Describe all that decides an answer, in JSON's types. It holds nothing that the header does not."""
    kind = model.input_type
    features = range(len(model.schema.inputs) + len(model.derived))
    scores: dict[tuple[int, ...], int] = {}  # each distinct leaf, numbered
    return _as_json(
        {
            "type": {"name": kind.name, "low": kind.low, "high": kind.high, "missing": kind.missing},
            "columns": [
                {"levels": column.levels and list(map(plain, column.levels)), "optional": column.optional}
                for column in model.schema.inputs
            ],
            "names": [plain(feature_name(model, feature)) for feature in features],
            "derived": [{"kind": derived.kind, **vars(derived)} for derived in model.derived],
            "trees": [_tree(tree, scores) for tree in model.trees],
            "scores": list(scores),
            "network": model.network,
            "rules": [
                {"conditions": rule.conditions, "text": facts.rule_tests(model, rule), "answer": rule.answer}
                for rule in model.rules
            ],
            "bias": model.bias,
            "scale": model.scale,
            "target": plain(model.schema.target.name),
            "classes": facts.class_names(model),
        }
    )


def _tree(tree: Tree, scores: dict[tuple[int, ...], int]) -> list[Any]:
    """A leaf is the number of its scores, and a split is [feature, test, missing goes left, left, right]."""
    nodes: list[Any] = []
    arrays = (tree.feature, tree.threshold, tree.missing_left, tree.left, tree.right, tree.scores)
    for node, (feature, threshold, missing_left, left, right, own) in enumerate(
        zip(*(a.tolist() for a in arrays))
    ):
        if feature == LEAF:
            nodes.append(scores.setdefault(tuple(own), len(scores)))
        else:
            nodes.append([feature, tree.levels.get(node, threshold), int(missing_left), left, right])
    return nodes


def _as_json(value: Any) -> Any:
    """Records become objects. JSON has no infinity or NaN, so those become text that `Number` reads."""
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("inf", "Infinity")
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return _as_json(value.tolist())
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return _as_json({"kind": getattr(value, "kind", None)} | fields)
    if hasattr(value, "_asdict"):
        return _as_json(value._asdict())
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    return [_as_json(item) for item in value]
