import math
from itertools import product

import numpy as np
import pytest

from treegen.data.input_types import INPUT_TYPES
from treegen.data.table import Column, Schema
from treegen.model.conditions import Condition
from treegen.model.model import Model
from treegen.model.predictor import totals
from treegen.model.rule_trees import rule_trees
from treegen.model.rules import Rule

SCHEMA = Schema(
    (Column("a", (0, 1, 2)), Column("b", (0, 1)), Column("c", optional=True)), Column("y", (0, 1))
)
ROWS = np.array(list(product([0, 1, 2, np.nan], [0, 1, np.nan], [0, 1, 2, 3, np.nan])))


def random_condition(rng):
    feature, missing = int(rng.integers(3)), bool(rng.integers(2))
    if levels := SCHEMA.inputs[feature].levels:
        return Condition(feature, levels=frozenset(v for v in levels if rng.integers(2)), missing=missing)
    return Condition(
        feature, rng.choice([None, None, 0, 1, 2, math.inf]), rng.choice([0, 1, 2, math.inf]), None, missing
    )


@pytest.mark.parametrize("seed", range(40))
def test_trees_add_up_to_the_rules(seed):
    rng = np.random.default_rng(seed)
    rules = [
        Rule(
            tuple(random_condition(rng) for _ in range(rng.integers(5))),
            tuple(rng.integers(99, size=2)),
            (1, 1),
        )
        for _ in range(40)
    ]
    expected = np.zeros((len(ROWS), 2))
    for rule in rules:
        holds = np.all([np.ones(len(ROWS)), *(c.holds(ROWS[:, c.feature]) for c in rule.conditions)], axis=0)
        expected[holds] += rule.scores
    model = Model("m", "rules", SCHEMA, INPUT_TYPES["float"], rule_trees(SCHEMA, rules), (0, 0))
    assert (totals(model, ROWS) == expected).all()


def test_disjoint_rules_share_a_tree_and_their_tests():
    a, b = (
        [Condition(at, levels=frozenset([v]), missing=v == 0) for v in SCHEMA.inputs[at].levels]
        for at in (0, 1)
    )
    (tree,) = rule_trees(SCHEMA, [Rule((a[1], other), (1, 0), (5, 0)) for other in b])
    assert len(tree.splits) == 2
    assert tree.rows.tolist() == [20, 10, 10, 5, 5]
