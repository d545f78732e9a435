"""Reading scikit-learn's IsolationForest as an anomaly detector."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from treegen.data.table import Table
from treegen.interop.importers.check import trial_rows
from treegen.interop.importers.source import Source, refusal
from treegen.learn.options import Options
from treegen.learn.prototypes.isolation import path_tree, usual_path, with_blame
from treegen.model.model import Model
from treegen.model.tasks.anomaly import ANSWERS, Anomaly


def read_isolation_forest(estimator: Any) -> Source:
    """It calls a row an outlier when 2 ** -(mean path / usual path) is above -offset_."""
    if estimator.max_samples_ < 2:
        raise refusal("an IsolationForest whose trees saw one row each", "Raise max_samples.")
    width = estimator.n_features_in_
    paths = [
        path_tree(member.tree_, columns if len(columns) < width else range(width))
        for member, columns in zip(estimator.estimators_, estimator.estimators_features_)
    ]
    longest = max(float(tree.scores.max()) for tree in paths)
    limit = -float(usual_path(np.array(estimator.max_samples_))) * np.log2(-estimator.offset_)
    return Source(
        kind="isolation forest",
        trees=[replace(tree, scores=np.c_[np.zeros(len(tree)), longest - tree.scores]) for tree in paths],
        bias=np.array([len(paths) * (longest - limit), 0]),
        leaves="terms",
        classes=ANSWERS,
        width=width,
        names=getattr(estimator, "feature_names_in_", None),
        predict=lambda rows: np.where(estimator.predict(rows) < 0, ANSWERS[1], ANSWERS[0]),
        finish=_as_detector,
    )


def _as_detector(model: Model, x: np.ndarray | None) -> Model:
    """Blame needs a picture of normal rows. Without data, the forest's thresholds lie among them."""
    schema = model.schema
    target = replace(schema.target, normal=ANSWERS[0])
    model = replace(model, schema=replace(schema, target=target, task=Anomaly.name), link="share")
    x = trial_rows(model, with_gaps=False) if x is None or not len(x) else x
    if (is_normal := model.answers(x) == 0).any():
        x = x[is_normal]
    return with_blame(model, Table(model.schema, x, np.zeros(len(x), "i4")), Options.false_alarms)
