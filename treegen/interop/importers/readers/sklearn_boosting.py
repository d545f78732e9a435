"""Reading scikit-learn's gradient boosting, histogram gradient boosting and AdaBoost."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from treegen.interop.importers.readers.sklearn_trees import learned_gaps, read_tree, source_of, winners
from treegen.interop.importers.source import Source, bits_set, labels_of, margin_outputs, one_output, refusal
from treegen.model.tree import LEAF, Tree

IDENTITY_LOSSES = ("squared_error", "absolute_error", "quantile")


def read_gradient_boosting(estimator: Any) -> Source:
    from sklearn.dummy import DummyClassifier, DummyRegressor

    start = estimator.init_
    if not (start == "zero" or isinstance(start, DummyClassifier | DummyRegressor)):
        raise refusal(f"gradient boosting with init={type(start).__name__}", "Fit it with the default init.")
    targets, outputs = margin_outputs(estimator.estimators_.shape[1], getattr(estimator, "classes_", None))
    trees = []
    for stage in estimator.estimators_:
        for target, tree in zip(targets, map(read_tree, stage)):
            scores = one_output(tree.scores[:, 0] * estimator.learning_rate, target, outputs)
            trees.append(replace(tree, scores=scores))
    bias = np.zeros(outputs)
    bias[targets] = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_), "f4"))[0]
    source = source_of(
        estimator, "gradient boosting", trees, leaves="terms", bias=bias, ties_go_up=outputs == 2
    )
    # The exponential loss's probabilities come from twice the margin.
    return source.times(2) if estimator.loss == "exponential" else source


def read_adaboost(estimator: Any) -> Source:
    """Read AdaBoost as a weighted vote, in units whose softmax gives its own probabilities."""
    if not hasattr(estimator, "classes_"):
        raise refusal(
            "AdaBoostRegressor, whose answer is a weighted median and not a sum,",
            "Use GradientBoostingRegressor or RandomForestRegressor.",
        )
    if not hasattr(estimator.estimators_[0], "tree_"):
        raise refusal(f"AdaBoost of {type(estimator.estimators_[0]).__name__}", "Boost decision trees.")
    classes = len(estimator.classes_)
    weights = estimator.estimator_weights_
    if classes < 2:
        raise refusal("AdaBoost with one class", "Fit it on two classes or more.")
    weights = weights / weights.sum() * classes / (classes - 1) ** 2
    trees = [
        replace(
            tree, scores=winners(tree.scores) * weight, rows=member.tree_.n_node_samples * 1.0, counts=None
        )
        for member, weight in zip(estimator.estimators_, weights)
        for tree in [read_tree(member)]
    ]
    return source_of(estimator, "AdaBoost", trees, leaves="terms")


def read_histogram_boosting(estimator: Any) -> Source:
    """scikit-learn has no public view of these trees. The check that ends each import guards this reading."""
    classes = getattr(estimator, "classes_", None)
    if classes is None and estimator.loss not in IDENTITY_LOSSES:
        raise refusal(
            f"the loss {estimator.loss!r}, whose answer is not the sum of the leaves,",
            f"Use one of {', '.join(IDENTITY_LOSSES)}.",
        )
    if classes is not None and len(classes) < 2:
        raise refusal("histogram gradient boosting with one class", "Fit it on two classes or more.")
    order = np.arange(estimator.n_features_in_)
    categories = {}
    if estimator.is_categorical_ is not None:
        order = np.argsort(~estimator.is_categorical_, kind="stable")  # its trees see the categories first
        known = estimator._preprocessor.named_transformers_["encoder"].categories_
        for feature, values in zip(order.tolist(), known):
            categories[feature] = labels_of(value for value in values if value is not None and value == value)
    targets, outputs = margin_outputs(estimator.n_trees_per_iteration_, classes)
    trees = [
        _histogram_tree(predictor, order, target, outputs)
        for stage in estimator._predictors
        for target, predictor in zip(targets, stage)
    ]
    bias = np.zeros(outputs)
    bias[targets] = np.ravel(estimator._baseline_prediction)
    return source_of(
        estimator,
        "histogram gradient boosting",
        trees,
        leaves="terms",
        bias=bias,
        sees=np.asarray,
        spans={
            int(at): np.ptp(cuts)
            for at, cuts in zip(order, estimator._bin_mapper.bin_thresholds_)
            if len(cuts)
        },
        categories=categories,
        saw_missing=frozenset().union(*map(learned_gaps, trees)),
    )


def _histogram_tree(predictor: Any, order: np.ndarray, target: int, outputs: int) -> Tree:
    nodes = predictor.nodes
    is_split = nodes["is_leaf"] == 0
    return Tree(
        feature=np.where(is_split, order[nodes["feature_idx"]], LEAF).astype("i4"),
        threshold=nodes["num_threshold"].copy(),
        missing_left=is_split & (nodes["missing_go_to_left"] != 0),
        left=np.where(is_split, nodes["left"].astype("i4"), LEAF),
        right=np.where(is_split, nodes["right"].astype("i4"), LEAF),
        scores=one_output(nodes["value"], target, outputs),
        rows=nodes["count"].astype("f8"),
        levels={
            node: bits_set(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
            for node in np.flatnonzero(is_split & (nodes["is_categorical"] != 0)).tolist()
        },
    )
