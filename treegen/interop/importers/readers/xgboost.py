"""Reading XGBoost models, from the JSON form that it saves."""

from __future__ import annotations

import copy
import json
from collections import defaultdict
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from treegen.data.table import Label
from treegen.interop.importers.readers.xgboost_gaps import missing_value
from treegen.interop.importers.source import (
    Source,
    Usage,
    as_float32,
    code_levels,
    margin_outputs,
    one_output,
    refusal,
)
from treegen.model.tree import LEAF, Tree

CLASSIFIERS = ("binary:logistic", "binary:hinge", "multi:softprob", "multi:softmax")
REGRESSORS = (
    "reg:squarederror",
    "reg:absoluteerror",
    "reg:pseudohubererror",
    "reg:quantileerror",
    "reg:squaredlogerror",
)


def read_xgboost(estimator: Any, usage: Usage) -> Source:
    """Read a Booster, which predicts with every tree, or an estimator, which stops at its best iteration."""
    booster = estimator.get_booster() if hasattr(estimator, "get_booster") else estimator
    rounds = booster.num_boosted_rounds()
    if booster is not estimator and booster.attr("best_iteration") is not None:
        rounds = min(rounds, int(booster.attr("best_iteration")) + 1)
    learner = json.loads(booster.save_raw("json"))["learner"]
    objective = learner["objective"]["name"]
    settings = learner["learner_model_param"]
    ensemble = learner["gradient_booster"]
    _check_supported(estimator, objective, ensemble["name"], int(settings["num_target"]))
    model = ensemble.get("gbtree", ensemble)["model"]
    margins = max(1, int(settings["num_class"]))
    classes = tuple(range(max(2, margins))) if objective in CLASSIFIERS else None
    targets, outputs = margin_outputs(margins, classes)
    saved = model["trees"][: model["iteration_indptr"][rounds]]
    weights = as_float32(np.array(ensemble.get("weight_drop", [1] * len(saved))))  # DART's
    trees = [
        _tree(nodes, weight, targets[margin], outputs)
        for nodes, weight, margin in zip(saved, weights, model["tree_info"])
    ]
    start = as_float32(np.ravel(json.loads(settings["base_score"])))
    bias = np.zeros(outputs)
    with np.errstate(divide="ignore"):  # one class alone; the infinite margin is refused later
        bias[targets] = np.log(start / (1 - start)) if objective == "binary:logistic" else start
    missing = missing_value(estimator, learner, saved, usage)
    coded = _coded_categories(trees)
    labelled = _category_labels(model)
    ask = partial(_ask, estimator, missing, learner.get("feature_types") or None)

    def probabilities(rows: Any) -> np.ndarray:
        answers = ask("predict_proba", rows)
        return answers if answers.ndim > 1 else np.column_stack([1 - answers, answers])

    def predict(rows: Any) -> np.ndarray:
        return (
            probabilities(rows).argmax(axis=1)
            if gives_shares and booster is estimator
            else ask("predict", rows)
        )

    gives_shares = objective in ("binary:logistic", "multi:softprob")
    return Source(
        kind="XGBoost",
        trees=trees,
        bias=bias,
        leaves="terms",
        classes=classes,
        width=int(settings["num_feature"]),
        names=learner.get("feature_names") or None,
        predict=predict,
        predict_proba=probabilities if gives_shares else None,
        precision="f4",
        categories=coded | labelled,
        open_ended=frozenset(coded.keys() - labelled.keys()),
        pandas_categories=frozenset(labelled),
        saw_missing=_saw_missing(trees) if np.isnan(missing) else frozenset(),
        gap=None if np.isnan(missing) else (missing, missing),
    )


def _ask(estimator: Any, missing: float, types: list[str] | None, method: str, rows: Any) -> np.ndarray:
    """Call the library as its user does: an estimator's own method, or a Booster's on a DMatrix."""
    import xgboost

    if not hasattr(estimator, "get_booster"):
        names = estimator.feature_names
        matrix = xgboost.DMatrix(
            rows, missing=missing, feature_names=names, feature_types=types, enable_categorical=True
        )
        return estimator.predict(matrix)
    told = copy.copy(estimator)  # where the user, and not the estimator, says what is missing
    told.missing = missing
    return getattr(told, method)(rows)


def _check_supported(estimator: Any, objective: str, booster: str, targets: int) -> None:
    if objective not in CLASSIFIERS + REGRESSORS:
        raise refusal(
            f"XGBoost's objective {objective!r}", f"Use one of {', '.join(CLASSIFIERS + REGRESSORS)}."
        )
    if hasattr(estimator, "get_booster") and hasattr(estimator, "predict_proba") != (
        objective in CLASSIFIERS
    ):
        raise refusal(f"{type(estimator).__name__} with the objective {objective!r}", "Use its default.")
    if booster == "gblinear":
        raise refusal("XGBoost's gblinear, which has no trees,", "Train with booster='gbtree'.")
    if targets > 1:
        raise refusal("a multi-output XGBoost model", "Fit one model for each target.")


def _tree(saved: dict[str, Any], weight: float, target: int, outputs: int) -> Tree:
    if int(saved["tree_param"]["size_leaf_vector"]) > 1:
        raise refusal("XGBoost's multi-output trees", "Train with multi_strategy='one_output_per_tree'.")
    left = np.array(saved["left_children"])
    right = np.array(saved["right_children"])
    missing_left = np.array(saved["default_left"], bool)
    # XGBoost lists the categories that go right; here they go left.
    nominal = saved["categories_nodes"]
    left[nominal], right[nominal] = right[nominal], left[nominal]
    missing_left[nominal] = ~missing_left[nominal]
    order = [0]  # from the root down, which leaves out pruned nodes
    for node in order:
        if left[node] != LEAF:
            order += [left[node], right[node]]
    place = np.full(len(left) + 1, LEAF, "i4")  # the spare last cell keeps LEAF as it is
    place[order] = range(len(order))
    is_split = left[order] != LEAF
    numbers = as_float32(np.array(saved["split_conditions"], "f8"))[order]
    return Tree(
        feature=np.where(is_split, np.array(saved["split_indices"])[order], LEAF).astype("i4"),
        threshold=np.nextafter(numbers, -np.inf),  # its test is `<`
        missing_left=is_split & missing_left[order],
        left=place[left[order]],
        right=place[right[order]],
        scores=one_output(numbers * weight, target, outputs),
        rows=np.array(saved["sum_hessian"], "f8")[order],  # it keeps no counts; these rise with them
        levels={
            int(place[node]): frozenset(saved["categories"][start : start + size])
            for node, start, size in zip(nominal, saved["categories_segments"], saved["categories_sizes"])
            if place[node] != LEAF and is_split[place[node]]
        },
    )


def _category_labels(model: dict[str, Any]) -> dict[int, tuple[Label, ...]]:
    """XGBoost 3.1 and later keep the labels of pandas category columns."""
    labels: dict[int, tuple[Label, ...]] = {}
    for feature, column in enumerate(model.get("cats", {}).get("enc", ())):
        values = column["values"]
        if values and "offsets" in column:
            if not all(0 <= byte < 128 for byte in values):
                raise refusal(
                    "category labels outside ASCII, which XGBoost cuts short when it stores them,",
                    "Rename those categories and train again.",
                )
            values = [bytes(values[start:end]).decode() for start, end in pairwise(column["offsets"])]
        if values:
            labels[feature] = tuple(values)
    return labels


def _coded_categories(trees: list[Tree]) -> dict[int, tuple[Label, ...]]:
    """XGBoost does not say how many codes there are: only those that its splits name."""
    largest: dict[int, int] = defaultdict(int)
    for tree in trees:
        for node, codes in tree.levels.items():
            feature = int(tree.feature[node])
            largest[feature] = max([largest[feature], *codes])
    return {at: code_levels(top) for at, top in largest.items()}


def _saw_missing(trees: list[Tree]) -> frozenset[int]:
    """Without gaps to learn from, XGBoost sends them the same way at every numeric split."""
    sides = {
        (int(tree.feature[node]), bool(tree.missing_left[node]))
        for tree in trees
        for node in tree.splits.tolist()
        if node not in tree.levels
    }
    return frozenset(feature for feature, left in sides if left and (feature, False) in sides)
