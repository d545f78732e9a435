"""Reading LightGBM models, from the text form that it saves."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.data.table import Label
from treegen.interop.importers.source import (
    Source,
    bits_set,
    code_levels,
    labels_of,
    margin_outputs,
    one_output,
    refusal,
)
from treegen.model.tree import LEAF, Tree

CLASSIFIERS = ("binary", "multiclass", "multiclassova")
REGRESSORS = ("regression", "regression_l1", "huber", "fair", "quantile", "mape")
ZERO = float(np.float32(1e-35))  # LightGBM reads anything this small as 0
# The fields of a split's decision_type.
CATEGORICAL = 1
DEFAULT_LEFT = 2
MISSING_BITS = 12
MISSING_ZERO = 4
MISSING_NAN = 8


def read_lightgbm(estimator: Any) -> Source:
    """Read a Booster or one of LightGBM's scikit-learn estimators."""
    booster = getattr(estimator, "booster_", estimator)
    text = booster.model_to_string()  # up to the best iteration, as in predict
    head, *blocks = map(_fields, re.split(r"\nTree=\d+\n", text.partition("\nend of trees")[0]))
    objective, *settings = head.get("objective", "custom").split()
    if objective not in CLASSIFIERS + REGRESSORS or "sqrt" in settings:
        raise refusal(
            f"LightGBM's objective {head.get('objective', 'custom')!r}",
            f"Use one of {', '.join(CLASSIFIERS + REGRESSORS)}.",
        )
    if booster is not estimator and hasattr(estimator, "predict_proba") != (objective in CLASSIFIERS):
        raise refusal(
            f"{type(estimator).__name__} with the objective {objective!r}",
            "Use LGBMClassifier for classes, and LGBMRegressor with a regression objective for numbers.",
        )
    if any(block.get("is_linear") == "1" for block in blocks):
        raise refusal("LightGBM's linear trees", "Train with linear_tree=False.")
    margins = int(head["num_tree_per_iteration"])
    classes = tuple(range(max(2, margins))) if objective in CLASSIFIERS else None
    targets, outputs = margin_outputs(margins, classes)
    if not blocks:
        raise refusal("a model with no trees", "Train it for at least one round.")
    trees = [_tree(block, targets[at % margins], outputs) for at, block in enumerate(blocks)]
    kinds = np.concatenate([_numbers(block, "decision_type", "i4") for block in blocks]) & MISSING_BITS
    features = np.concatenate([tree.feature[tree.splits] for tree in trees])
    names = booster.feature_name()
    categories, from_pandas = _categories(head["feature_infos"].split(), text, booster.pandas_categorical)

    def probabilities(rows: Any) -> np.ndarray:
        if booster is not estimator:
            return estimator.predict_proba(rows)
        answers = booster.predict(rows)
        return answers if margins > 1 else np.column_stack([1 - answers, answers])

    source = Source(
        kind="LightGBM",
        trees=trees,
        bias=np.zeros(outputs),
        leaves="terms",
        classes=classes,
        width=len(names),
        names=None if names[0] == "Column_0" else names,
        predict=estimator.predict if classes is None else lambda rows: probabilities(rows).argmax(axis=1),
        predict_proba=probabilities if objective in ("binary", "multiclass") else None,
        sees=lambda values: np.where(np.abs(values) <= ZERO, 0, values),
        categories=categories,
        pandas_categories=from_pandas,
        saw_missing=frozenset(features[kinds == MISSING_NAN].tolist()),
        gap=(-ZERO, ZERO) if (kinds == MISSING_ZERO).any() else None,
        spans=_spans(head["feature_infos"].split()),
    )
    if hasattr(estimator, "classes_") and classes is not None:
        source = replace(source, classes=_labels(estimator, outputs), predict=estimator.predict)
    slope = float(dict(setting.split(":") for setting in settings).get("sigmoid", 1))
    return source.times(slope * margins / len(trees) if "average_output" in head else slope)


def _labels(estimator: Any, outputs: int) -> tuple[Label, ...]:
    if len(estimator.classes_) != outputs:
        raise refusal(
            f"a LightGBM model with {outputs} outputs for {len(estimator.classes_)} class(es)",
            "Fit it on two classes or more, with the default objective.",
        )
    return labels_of(estimator.classes_)


def _spans(infos: list[str]) -> dict[int, float]:
    """A numeric feature's entry is `[lowest:highest]`."""
    ends = {at: info[1:-1].split(":") for at, info in enumerate(infos) if info.startswith("[")}
    return {at: float(high) - float(low) for at, (low, high) in ends.items()}


def _fields(block: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in block.split("\n"))


def _numbers(block: dict[str, str], key: str, dtype: str = "f8") -> np.ndarray:
    return np.array(block.get(key, "").split(), dtype)


def _tree(block: dict[str, str], target: int, outputs: int) -> Tree:
    """LightGBM numbers splits from 0 and leaves from -1 downward. Here the leaves follow the splits."""
    values = _numbers(block, "leaf_value")
    kinds = _numbers(block, "decision_type", "i4")
    threshold = _numbers(block, "threshold")
    splits = len(kinds)

    def with_leaves(at_splits: np.ndarray, at_leaf: float) -> np.ndarray:
        return np.pad(at_splits, (0, len(values)), constant_values=at_leaf)

    def children(key: str) -> np.ndarray:
        child = _numbers(block, key, "i4")
        return with_leaves(np.where(child < 0, splits + ~child, child), LEAF)

    # A split that learned no side for NaN reads it as 0.
    missing_left = np.where(kinds & MISSING_BITS, kinds & DEFAULT_LEFT != 0, threshold >= 0)
    sets = np.split(_numbers(block, "cat_threshold", "u4"), _numbers(block, "cat_boundaries", "i4")[1:])
    rows = np.concatenate([_numbers(block, "internal_count"), _numbers(block, "leaf_count")])
    return Tree(
        feature=with_leaves(_numbers(block, "split_feature", "i4"), LEAF),
        threshold=with_leaves(threshold, 0),
        missing_left=with_leaves(missing_left & (kinds & CATEGORICAL == 0), False),
        left=children("left_child"),
        right=children("right_child"),
        scores=one_output(np.pad(values, (splits, 0)), target, outputs),
        rows=np.resize(rows, splits + len(values)),
        levels={
            at: bits_set(sets[int(threshold[at])]) for at in np.flatnonzero(kinds & CATEGORICAL).tolist()
        },
    )


def _categories(
    infos: list[str], text: str, labels: list[list[Label]] | None
) -> tuple[dict[int, tuple[Label, ...]], frozenset[int]]:
    """Return each categorical feature's levels, and the features that came from pandas category columns."""
    coded = {at: info for at, info in enumerate(infos) if info != "none" and not info.startswith("[")}
    if not labels:
        return {at: code_levels(max(map(int, info.split(":")))) for at, info in coded.items()}, frozenset()
    # It keeps the labels of category columns in order, but not which columns they were.
    listed = re.search(r"^\[categorical_feature: ([\d,]+)\]", text, re.MULTILINE)
    features = sorted({*coded, *map(int, listed[1].split(",") if listed else ())})
    if len(features) != len(labels):
        raise refusal(
            "a LightGBM model whose categorical features are not just its pandas category columns",
            "Make them all unordered category columns, or use number codes alone.",
        )
    return dict(zip(features, map(labels_of, labels))), frozenset(features)
