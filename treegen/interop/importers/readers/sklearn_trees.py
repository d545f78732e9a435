"""Reading scikit-learn's decision trees, random forests and extra trees."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.interop.importers.source import Source, labels_of, refusal
from treegen.model.tree import LEAF, Tree


def read_forest(estimator: Any, kind: str, vote: str) -> Source:
    """A lone decision tree is read as a forest of one."""
    if estimator.n_outputs_ > 1:
        raise refusal(f"a multi-output {type(estimator).__name__}", "Fit one model for each target.")
    members = getattr(estimator, "estimators_", [estimator])
    trees = [read_tree(member) for member in members]
    if not hasattr(estimator, "classes_"):
        trees = [replace(tree, scores=tree.scores / len(trees)) for tree in trees]
        return source_of(estimator, kind, trees, leaves="terms", saw_missing=saw_missing(members))
    source = source_of(estimator, kind, trees, leaves="shares", saw_missing=saw_missing(members))
    if vote == "soft":
        return source

    def majority(rows: Any) -> np.ndarray:
        answers = [
            member.predict_proba(rows if member is estimator else np.asarray(rows)) for member in members
        ]
        return estimator.classes_[np.sum(list(map(winners, answers)), axis=0).argmax(axis=1)]

    trees = [replace(tree, scores=winners(tree.scores)) for tree in trees]
    return replace(source, trees=trees, predict=majority, predict_proba=None)


def source_of(estimator: Any, kind: str, trees: list[Tree], **details: Any) -> Source:
    """Return a Source with what every scikit-learn estimator tells in the same way."""
    classes = getattr(estimator, "classes_", None)
    details.setdefault("bias", np.zeros(trees[0].scores.shape[1]))
    return Source(
        kind=kind,
        trees=trees,
        classes=None if classes is None else labels_of(classes),
        width=estimator.n_features_in_,
        names=getattr(estimator, "feature_names_in_", None),
        predict=estimator.predict,
        predict_proba=getattr(estimator, "predict_proba", None),
        **details,
    )


def read_tree(member: Any) -> Tree:
    """Read one of scikit-learn's trees. Its scores are class shares, or a regressor's value."""
    nodes = member.tree_
    is_split = nodes.children_left >= 0
    scores = nodes.value[:, 0, :]
    rows = nodes.weighted_n_node_samples
    return Tree(
        feature=np.where(is_split, nodes.feature, LEAF).astype("i4"),
        threshold=np.where(is_split, nodes.threshold, 0),
        missing_left=is_split & (nodes.missing_go_to_left != 0),
        left=nodes.children_left.astype("i4"),
        right=nodes.children_right.astype("i4"),
        scores=scores,
        rows=rows.copy(),
        counts=np.round(scores * rows[:, None], 9) if hasattr(member, "classes_") else None,
    )


def winners(shares: np.ndarray) -> np.ndarray:
    """Return one vote in each row, for its first largest share."""
    return (np.arange(shares.shape[1]) == shares.argmax(axis=1)[:, None]).astype("f8")


def saw_missing(members: Iterable[Any]) -> frozenset[int]:
    return frozenset().union(
        *(learned_gaps(replace(read_tree(member), rows=member.tree_.n_node_samples)) for member in members)
    )


def learned_gaps(tree: Tree) -> set[int]:
    """Without gaps to learn from, scikit-learn sends them to the larger child. Other splits saw some."""
    at = tree.splits
    lead = tree.rows[tree.left[at]] - tree.rows[tree.right[at]]
    to_smaller = np.where(tree.missing_left[at], lead < 0, lead > 0)
    return set(tree.feature[at[to_smaller | np.isinf(tree.threshold[at])]].tolist())
