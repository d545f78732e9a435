"""Models that other libraries trained, as treegen models that give the same answers."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from treegen.data.input_types import find_input_type
from treegen.data.table import Label
from treegen.errors import InputError
from treegen.interop.importers.convert import to_model
from treegen.interop.importers.given import Given
from treegen.interop.importers.readers import check_fitted, load_file, read_estimator, unwrap
from treegen.interop.importers.readers.own import own_model
from treegen.interop.importers.source import Usage
from treegen.model.model import Model, name_from


@np.errstate(all="ignore")  # importing emlearn, for one, makes numpy raise on every underflow
def from_sklearn(
    estimator: Any,
    name: str = "model",
    input_type: str | None = None,
    vote: str = "soft",
    *,
    data: Any = None,
    labels: Any = None,
    missing_value: float | None = None,
) -> Model:
    """Import a fitted scikit-learn, LightGBM or XGBoost tree model, with any scalers and imputers.

    `input_type` is the board's type for a reading, `float` by default. In a forest, `vote="soft"` averages
    the trees' probabilities as scikit-learn does, and `"hard"` counts each tree's class. The result is
    checked against `estimator` on generated rows and on `data`, which with `labels` are kept for validation.
    `missing_value` is what XGBoost takes as missing, where the model does not say: 0 for sparse rows.
    """
    if vote not in ("soft", "hard"):
        raise InputError(f"There is no vote {vote!r}. Choose 'soft' or 'hard'.")
    steps, estimator = unwrap(estimator)
    for part in *steps, estimator:
        check_fitted(part)
    given = Given.of(data, labels)
    own = own_model(estimator)
    if own and not steps and input_type in (None, own.input_type.name):
        holdout = None if given is None else given.read(own.schema, labels is not None, own.input_type)[2]
        return replace(own, name=name, holdout=holdout and replace(holdout, schema=own.schema))
    source = read_estimator(estimator, Usage(vote, missing_value), given)
    return to_model(source, steps, name, find_input_type(input_type or "float"), given)


@np.errstate(all="ignore")
def from_file(
    path: str | os.PathLike[str],
    name: str | None = None,
    input_type: str | None = None,
    *,
    data: Any = None,
    labels: Any = None,
    classes: Sequence[Label] | None = None,
    missing_value: float | None = None,
    **read_options: Any,
) -> Model:
    """Import a model that LightGBM or XGBoost saved. `classes` names the classes that it numbers.

    `read_options` says how a `data` file is written, as for `read_table`.
    """
    kind = find_input_type(input_type or "float")
    name = name_from(Path(path).stem) if name is None else name
    given = Given.of(data, labels, **read_options)
    source = read_estimator(load_file(path), Usage(missing_value=missing_value), given)
    return to_model(source, (), name, kind, given, classes)
