"""Finding the reader for an estimator or a saved file."""

from __future__ import annotations

import importlib
import os
import re
from pathlib import Path
from typing import Any

from treegen.errors import InputError
from treegen.interop.importers.lightgbm import read_lightgbm
from treegen.interop.importers.own import own_model, read_own
from treegen.interop.importers.sklearn_boosting import (
    read_adaboost,
    read_gradient_boosting,
    read_histogram_boosting,
)
from treegen.interop.importers.sklearn_trees import read_forest
from treegen.interop.importers.source import Source
from treegen.interop.importers.xgboost import read_xgboost

SUPPORTED = (
    "decision trees, random forests, extra trees, gradient boosting, histogram gradient boosting and "
    "AdaBoost from scikit-learn, LightGBM and XGBoost models, and treegen's own estimators"
)
PICKLE_START = b"\x80"


def unwrap(estimator: Any) -> tuple[list[Any], Any]:
    """The steps that come first, and the model itself, from inside pipelines and searches."""
    from sklearn.pipeline import Pipeline

    steps: list[Any] = []
    while True:
        if isinstance(estimator, Pipeline):
            *first, estimator = (step for _, step in estimator.steps)
            steps += first
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:
            return steps, estimator


def check_fitted(estimator: Any) -> None:
    from sklearn.base import BaseEstimator
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    if isinstance(estimator, BaseEstimator) and hasattr(estimator, "fit"):
        try:
            check_is_fitted(estimator)
        except NotFittedError:
            raise InputError(f"This {type(estimator).__name__} is not fitted. Call its fit first.") from None


def read_estimator(estimator: Any, vote: str) -> Source:
    from sklearn import ensemble, tree

    if model := own_model(estimator):
        return read_own(estimator, model)
    libraries = {kind.__module__.partition(".")[0] for kind in type(estimator).__mro__}
    if "lightgbm" in libraries and (hasattr(estimator, "booster_") or hasattr(estimator, "model_to_string")):
        return read_lightgbm(estimator)
    if "xgboost" in libraries and (hasattr(estimator, "get_booster") or hasattr(estimator, "save_raw")):
        return read_xgboost(estimator)
    match estimator:
        case tree.DecisionTreeClassifier() | tree.DecisionTreeRegressor():
            return read_forest(estimator, "tree", vote)
        case ensemble.RandomForestClassifier() | ensemble.RandomForestRegressor():
            return read_forest(estimator, "random forest", vote)
        case ensemble.ExtraTreesClassifier() | ensemble.ExtraTreesRegressor():
            return read_forest(estimator, "extra trees", vote)
        case ensemble.GradientBoostingClassifier() | ensemble.GradientBoostingRegressor():
            return read_gradient_boosting(estimator)
        case ensemble.HistGradientBoostingClassifier() | ensemble.HistGradientBoostingRegressor():
            return read_histogram_boosting(estimator)
        case ensemble.AdaBoostClassifier() | ensemble.AdaBoostRegressor():
            return read_adaboost(estimator)
    raise InputError(f"treegen cannot import a {type(estimator).__name__}. It imports {SUPPORTED}.")


def read_file(path: str | os.PathLike[str]) -> Source:
    content = Path(path).read_bytes()
    if content.startswith(b"tree"):
        library, load = "lightgbm", _load_lightgbm
    elif content.lstrip().startswith(b"{") and b"learner" in content:
        library, load = "xgboost", _load_xgboost
    else:
        what = (
            "a pickle, which can run any code when loaded"
            if content[:1] == PICKLE_START
            else "something else"
        )
        raise InputError(
            f"treegen imports what LightGBM's or XGBoost's save_model writes, and {path} is "
            f"{what}. Save it that way, or call treegen.from_sklearn(estimator) in Python."
        )
    try:
        module = importlib.import_module(library)
    except ImportError:
        raise InputError(f"Importing {path} needs {library}. Run: pip install 'treegen[{library}]'") from None
    try:
        booster = load(module, content)
    except Exception as error:  # each library has its own kinds
        reason = str(error).partition("\n")[0]
        raise InputError(f"{library} cannot read {path}. Save the model again. ({reason})") from None
    return read_estimator(booster, "soft")


def _load_lightgbm(library: Any, content: bytes) -> Any:
    text = content.decode().replace("\r\n", "\n")
    if "\nend of parameters" not in text:
        raise ValueError("the file is cut short")
    # With the trees' sizes it reads them in threads, where a damaged tree aborts the process.
    return library.Booster(model_str=re.sub(r"\ntree_sizes=.*", "", text, count=1))


def _load_xgboost(library: Any, content: bytes) -> Any:
    return library.Booster(model_file=bytearray(content))
