"""Which reading XGBoost takes as missing: NaN, a number such as -999, or the zeros of a sparse matrix.

That depends on the matrix that it is given. A model shows that training had gaps, but not their form.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from treegen.errors import InputError
from treegen.interop.importers.source import Usage
from treegen.model.tree import LEAF
from treegen.progress import log

HOW_TO_SAY = (
    "Give missing_value=0 (--missing-value 0) for a sparse matrix, and otherwise the number that marks a "
    "gap, which is usually nan."
)
MOSTLY = 0.7
MANY_ZEROS = 0.1  # of the cells of the user's rows


def missing_value(
    estimator: Any, learner: dict[str, Any], trees: list[dict[str, Any]], usage: Usage
) -> float:
    """Return the number that is missing, besides NaN. `learner` and `trees` are from XGBoost's JSON."""
    own = float(np.nan if getattr(estimator, "missing", None) is None else estimator.missing)
    told = 0.0 if usage.is_sparse else usage.missing_value
    if not np.isnan(own):
        if told not in (None, own):
            raise InputError(
                f"This estimator has missing={own:g}, and treegen cannot take {told:g} as missing too. "
                "Train it on a dense array, with NaN for every gap."
            )
        return own
    if told is not None:
        return told
    splits = np.array([split for tree in trees for split in _first_splits(tree)]).reshape(-1, 4)
    if len(set(splits[:, 1])) < 2 or usage.has_gaps:  # without gaps, XGBoost gives every split one default
        return np.nan
    # A DataFrame is never sparse, and a threshold of zero is a zero that training saw as a value.
    may_be_sparse = not learner.get("feature_types") and splits[:, 0].all()
    if may_be_sparse and (usage.share_of_zeros > MANY_ZEROS or _looks_sparse(*splits.T)):
        raise InputError(
            "This XGBoost model seems to have been trained on a sparse matrix, where it takes every zero as "
            f"missing, but the model does not record that. {HOW_TO_SAY}"
        )
    if may_be_sparse or not hasattr(estimator, "missing"):
        log.warning(
            f"This XGBoost model was trained with gaps, and treegen takes them to be NaN. {HOW_TO_SAY}"
        )
    return np.nan


def _first_splits(tree: dict[str, Any]) -> list[tuple[float, bool, float, float]]:
    """Return the threshold, default side, gain and default's share of each split that a gap can reach."""
    found = []
    todo: list[tuple[int, frozenset[int]]] = [(0, frozenset())]
    for node, present in todo:
        children = [tree["right_children"][node], tree["left_children"][node]]
        if children[0] == LEAF:
            continue
        feature = tree["split_indices"][node]
        goes_left = bool(tree["default_left"][node])
        default = children.pop(goes_left)
        if feature not in present and not tree["split_type"][node]:
            share = tree["sum_hessian"][default] / (tree["sum_hessian"][node] or 1)
            found.append((tree["split_conditions"][node], goes_left, tree["loss_changes"][node], share))
        todo += [(default, present), (children[0], present | {feature})]
    return found


def _looks_sparse(
    thresholds: np.ndarray, goes_left: np.ndarray, gains: np.ndarray, shares: np.ndarray
) -> bool:
    """Either a third or more of the cells were gaps, or readings are positive and gaps act as the least.

    Many gaps show as a default side that nearly always holds most of its node. Few splits do that by chance.
    """
    many_gaps = np.quantile(shares, 0.15) > 0.52 + 4 / len(shares)
    acts_as_zero = np.mean(thresholds > 0) > MOSTLY and (gains * goes_left).sum() > MOSTLY * gains.sum()
    return bool(many_gaps or acts_as_zero)
