"""Finding the reader for an estimator or a saved file."""

from __future__ import annotations

import importlib
import os
import re
from pathlib import Path
from typing import Any

from treegen.errors import InputError
from treegen.interop.importers.given import Given
from treegen.interop.importers.readers.lightgbm import read_lightgbm
from treegen.interop.importers.readers.own import own_model, read_own
from treegen.interop.importers.readers.sklearn_boosting import (
    read_adaboost,
    read_gradient_boosting,
    read_histogram_boosting,
)
from treegen.interop.importers.readers.sklearn_isolation import read_isolation_forest
from treegen.interop.importers.readers.sklearn_trees import read_forest
from treegen.interop.importers.readers.xgboost import read_xgboost
from treegen.interop.importers.source import Source, Usage

SUPPORTED = (
    "decision trees, random forests, extra trees, gradient boosting, histogram gradient boosting, AdaBoost "
    "and isolation forests from scikit-learn, LightGBM and XGBoost models, and treegen's own estimators"
)
OLD_XGBOOST = re.compile(rb"^binf|\x00{7}(gbtree|gblinear|dart)")  # a name follows its 64-bit length


def unwrap(estimator: Any) -> tuple[list[Any], Any]:
    """Return the steps that come first, and the model itself, from inside pipelines and searches."""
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


def read_estimator(estimator: Any, usage: Usage, given: Given | None) -> Source:
    from sklearn import ensemble, tree

    if isinstance(estimator, ensemble.IsolationForest):
        return read_isolation_forest(estimator)

    libraries = {kind.__module__.partition(".")[0] for kind in type(estimator).__mro__}
    if "xgboost" in libraries and (hasattr(estimator, "get_booster") or hasattr(estimator, "save_raw")):
        return read_xgboost(estimator, given.usage(usage) if given else usage)
    if usage.missing_value is not None:
        raise InputError("Only XGBoost models need to be told their missing value. Leave it out.")
    if model := own_model(estimator):
        return read_own(estimator, model)
    if "lightgbm" in libraries and (hasattr(estimator, "booster_") or hasattr(estimator, "model_to_string")):
        return read_lightgbm(estimator)
    match estimator:
        case tree.DecisionTreeClassifier() | tree.DecisionTreeRegressor():
            return read_forest(estimator, "tree", usage.vote)
        case ensemble.RandomForestClassifier() | ensemble.RandomForestRegressor():
            return read_forest(estimator, "random forest", usage.vote)
        case ensemble.ExtraTreesClassifier() | ensemble.ExtraTreesRegressor():
            return read_forest(estimator, "extra trees", usage.vote)
        case ensemble.GradientBoostingClassifier() | ensemble.GradientBoostingRegressor():
            return read_gradient_boosting(estimator)
        case ensemble.HistGradientBoostingClassifier() | ensemble.HistGradientBoostingRegressor():
            return read_histogram_boosting(estimator)
        case ensemble.AdaBoostClassifier() | ensemble.AdaBoostRegressor():
            return read_adaboost(estimator)
    raise InputError(f"treegen cannot import a {type(estimator).__name__}. It imports {SUPPORTED}.")


def load_file(path: str | os.PathLike[str]) -> Any:
    """Return the LightGBM or XGBoost object that saved the file."""
    content = Path(path).read_bytes()
    if content.startswith(b"tree"):
        library = "lightgbm"
        load = _load_lightgbm
    elif content.lstrip().startswith(b"{") and b"learner" in content:
        library = "xgboost"
        load = _load_xgboost
    else:
        raise _unreadable(path, content)
    try:
        module = importlib.import_module(library)
    except ImportError:
        raise InputError(f"Importing {path} needs {library}. Run: pip install 'treegen[{library}]'") from None
    try:
        return load(module, content)
    except Exception as error:  # each library has its own kinds
        reason = str(error).partition("\n")[0]
        raise InputError(f"{library} cannot read {path}. Save the model again. ({reason})") from None


def _unreadable(path: str | os.PathLike[str], content: bytes) -> InputError:
    is_pickle = re.match(rb"\x80[\x02-\x05]", content)
    if not is_pickle and OLD_XGBOOST.search(content[:1000]):
        return InputError(
            f"{path} is in the old binary format of XGBoost's save_model, which XGBoost 3.1 and later cannot "
            "read. With the XGBoost that wrote it, or any up to 3.0, convert it: "
            "xgboost.Booster(model_file=OLD).save_model('model.json')."
        )
    what = "a pickle, which can run any code when loaded" if is_pickle else "something else"
    return InputError(
        f"treegen imports what LightGBM's or XGBoost's save_model writes, and {path} is "
        f"{what}. Save it that way, or call treegen.from_sklearn(estimator) in Python."
    )


def _load_lightgbm(library: Any, content: bytes) -> Any:
    text = content.decode().replace("\r\n", "\n")
    if "\nend of parameters" not in text:
        raise ValueError("the file is cut short")
    # With the trees' sizes it reads them in threads, where a damaged tree aborts the process.
    return library.Booster(model_str=re.sub(r"\ntree_sizes=.*", "", text, count=1))


def _load_xgboost(library: Any, content: bytes) -> Any:
    """After early stopping an estimator drops its later trees and a Booster does not, so the kind matters."""
    booster = library.Booster(model_file=bytearray(content))
    if (saved_by := booster.attr("scikit_learn")) is None or booster.attr("best_iteration") is None:
        return booster
    estimator = library.XGBClassifier() if "classifier" in saved_by.lower() else library.XGBRegressor()
    estimator.load_model(bytearray(content))
    return estimator
