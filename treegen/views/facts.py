"""What can be read off a model: how much each input matters, and what its rules say."""

from __future__ import annotations

import numpy as np

from treegen.model.conditions import describe
from treegen.model.model import Model
from treegen.model.rules import Rule
from treegen.model.tree import Tree
from treegen.words import plain


def importance(model: Model) -> np.ndarray:
    """Each input's share of the work. For trees that is the drop in Gini impurity, or in the variance of
    the scores, at its tests. A rule shares its rows among its conditions, and a sum among its terms."""
    width = len(model.schema.inputs)
    credit = np.zeros(width + len(model.derived))
    for rule in model.rules:
        for condition in rule.conditions:
            credit[condition.feature] += rule.support / len(rule.conditions)
    for tree in () if model.rules else model.trees:
        np.add.at(credit, tree.feature[tree.splits], _separation(tree, model.link == "share"))
    if network := model.network:
        np.add.at(credit, [scaling.column for scaling in network.inputs], network.input_weights)
    for derived, earned in zip(model.derived, credit[width:]):
        np.add.at(credit, list(derived.sources), earned / len(derived.sources))
    return credit[:width] / (credit[:width].sum() or 1)


def _separation(tree: Tree, by_class: bool) -> np.ndarray:
    """Return the sum of squares between the two sides of each split."""
    splits = tree.splits
    left, right = tree.left[splits], tree.right[splits]
    if by_class and tree.counts is not None:
        rows = tree.counts.sum(axis=1)
        sums = tree.counts
    else:
        rows = tree.rows.copy() if tree.rows[0] else np.ones(len(tree))
        sums = tree.scores * rows[:, None]
        for node, a, b in zip(splits[::-1].tolist(), left[::-1].tolist(), right[::-1].tolist()):
            rows[node] = rows[a] + rows[b]
            sums[node] = sums[a] + sums[b]
    means = sums / np.maximum(rows, 1e-12)[:, None]
    weight = rows[left] * rows[right] / np.maximum(rows[splits], 1e-12)
    return weight * ((means[left] - means[right]) ** 2).sum(axis=1)


def ranked_inputs(model: Model) -> list[tuple[str, float]]:
    """The inputs that the model tests, the most important first."""
    shares = importance(model)
    ranked = sorted(model.used_inputs, key=lambda at: -shares[at])
    return [(plain(model.schema.inputs[at].name), float(shares[at])) for at in ranked]


def unused_inputs(model: Model) -> list[str]:
    used = set(model.used_inputs)
    return [plain(name) for at, name in enumerate(model.schema.names) if at not in used]


def ranked_rules(model: Model) -> list[tuple[int, Rule]]:
    """Each rule with its number, those that cover most rows first."""
    return sorted(enumerate(model.rules, 1), key=lambda pair: -pair[1].support)


def rule_tests(model: Model, rule: Rule) -> list[str]:
    return [plain(describe(model, condition)) for condition in rule.conditions] or ["always"]


def class_names(model: Model) -> list[str]:
    return [plain(label) for label in model.schema.classes]


def default_answer(model: Model) -> str:
    """What the model says when no tree or rule adds anything."""
    return model.task.texts(model, model.task.answers(np.array([model.bias])))[0]
