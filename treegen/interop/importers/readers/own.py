"""Reading treegen's own estimators, to fold a Pipeline's steps into them or change their input type."""

from __future__ import annotations

from typing import Any

import numpy as np

from treegen.data.read.rows import encode_rows
from treegen.interop.importers.source import Source, as_float32, refusal
from treegen.model.model import Model


def own_model(estimator: Any) -> Model | None:
    model = getattr(estimator, "model_", None)
    return model if isinstance(model, Model) else None


def read_own(estimator: Any, model: Model) -> Source:
    if model.derived or model.network:
        raise refusal(
            "a network or a model with derived inputs, after other steps or with another input type,",
            "Fit the estimator alone on raw readings, with input_type set on it.",
        )
    columns = list(enumerate(model.schema.inputs))
    return Source(
        kind=model.kind,
        trees=model.trees,
        bias=np.array(model.bias),
        leaves=model,
        classes=model.schema.target.levels,
        width=len(columns),
        names=getattr(estimator, "feature_names_in_", None),
        predict=lambda rows: model.labels(model.answers(encode_rows(model.schema, rows))),
        sees=as_float32 if model.input_type.is_float else np.asarray,
        categories={at: column.levels for at, column in columns if column.levels is not None},
        saw_missing=frozenset(at for at, column in columns if column.optional),
    )
