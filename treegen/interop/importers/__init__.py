"""Models that other libraries trained, as treegen models that give the same answers."""

from __future__ import annotations

from typing import Any

from treegen.data.input_types import find_input_type
from treegen.data.table import Column, Schema
from treegen.interop.importers.scores import whole_scores
from treegen.interop.importers.sklearn_trees import read_forest
from treegen.model.model import Model


def from_sklearn(estimator: Any, name: str = "model", input_type: str = "float", vote: str = "soft") -> Model:
    source = read_forest(estimator, "forest" if hasattr(estimator, "estimators_") else "tree", vote)
    names = [f"x{at}" for at in range(source.width)] if source.names is None else source.names
    inputs = tuple(Column(str(name), optional=at in source.saw_missing) for at, name in enumerate(names))
    scores = whole_scores(source)
    return Model(
        name,
        f"imported {source.kind}",
        Schema(inputs, Column("target", source.classes)),
        find_input_type(input_type),
        tuple(scores.trees),
        scores.bias,
        scores.scale,
        tolerance=scores.tolerance,
    )
