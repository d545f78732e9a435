from dataclasses import replace

import numpy as np
import pytest

from tests.random_models import random_model, random_rows
from treegen.codegen.probes.borders import border_rows
from treegen.codegen.probes.deciding import deciding_rows
from treegen.codegen.probes.rows import probe_rows
from treegen.data.input_types import to_board
from treegen.data.read.tables import table_from
from treegen.learn import train
from treegen.model.predictor import feature_values, leaves_reached


def reached(model, x):
    return {(tree, leaf) for row in leaves_reached(model, x).tolist() for tree, leaf in enumerate(row)}


def on_the_board(model):
    """The probes after a trip through the input type, which must not change them."""
    probes = probe_rows(model)
    rows = to_board(model.schema, probes, model.input_type).astype("f8")
    assert np.array_equal(feature_values(model, rows), feature_values(model, probes), equal_nan=True)
    return rows


@pytest.mark.parametrize("seed", range(40))
def test_probes_reach_every_leaf_that_random_rows_do(seed):
    model = random_model(seed, trees=3, leaves=20, width=4, sums=False)
    assert reached(model, on_the_board(model)) >= reached(model, random_rows(model, seed, 600))


@pytest.mark.parametrize("seed", range(10))
def test_probes_solve_for_sums_of_whole_numbers(seed):
    model = random_model(
        seed, input_type=("uint8", "int16")[seed % 2], trees=2, leaves=15, width=6, sums=True
    )
    assert reached(model, on_the_board(model)) >= reached(model, random_rows(model, seed, 600))


@pytest.mark.parametrize("input_type", ["int16", "float"])
def test_probes_land_on_both_sides_of_a_threshold(input_type):
    model = random_model(1, input_type=input_type, trees=8, leaves=3, width=3, sums=False)
    rows = probe_rows(model)
    roots = [
        tree for tree in model.trees if len(tree) > 1 and not tree.levels and abs(tree.threshold[0]) < 30000
    ]
    assert roots
    for tree in roots:
        limit = tree.threshold[0]
        above = np.nextafter(np.float32(limit), np.float32(np.inf)) if input_type == "float" else limit + 1
        assert {limit, float(above)} <= set(rows[:, tree.feature[0]])


def test_the_trees_of_a_forest_share_their_probes():
    x = np.random.default_rng(0).integers(1024, size=(1500, 30))
    forest = train(table_from(x, x[:, 0] % 2), "forest", ntree=8, board=None)
    assert len(probe_rows(forest)) < sum(len(tree.leaves) for tree in forest.trees) / 2


def test_an_edited_leaf_or_threshold_of_a_forest_changes_an_answer():
    rng = np.random.default_rng(0)
    x = rng.integers(200, size=(600, 8))
    y = (x[:, :4].sum(axis=1) + rng.integers(200, size=600)) // 250
    forest = train(table_from(x, y.astype(str)), "forest", ntree=9, board=None)
    rows = deciding_rows(forest)
    answers, caught = forest.answers(rows), []
    for at, tree in enumerate(forest.trees):
        edits = []
        for leaf, split in zip(rng.choice(tree.leaves, 8), rng.choice(tree.splits, 8)):
            scores, thresholds = tree.scores.copy(), tree.threshold.copy()
            scores[leaf] = np.roll(scores[leaf], 1)
            thresholds[split] += rng.choice([-1, 1])
            edits += [replace(tree, scores=scores), replace(tree, threshold=thresholds)]
        for edit in edits:
            edited = replace(forest, trees=(*forest.trees[:at], edit, *forest.trees[at + 1 :]))
            caught.append((edited.answers(rows) != answers).any())
    assert np.mean(caught) >= 0.95


@pytest.mark.parametrize("seed", range(12))
def test_deciding_rows_can_be_sent_to_the_board(seed):
    model = random_model(seed, trees=3, leaves=6, width=4)
    rows = deciding_rows(model)
    sent = to_board(model.schema, rows, model.input_type).astype("f8")
    assert np.array_equal(feature_values(model, sent), feature_values(model, rows), equal_nan=True)


def test_border_rows_lie_beside_rows_with_another_answer():
    rng = np.random.default_rng(0)
    x = rng.integers(200, size=(300, 3))
    model = train(table_from(x, np.where(x[:, 0] > x[:, 1], "a", "b")), "tree")
    rows = border_rows(model, x.astype("f8"))
    steps = np.r_[np.eye(3), -np.eye(3)]
    beside = np.array([model.answers(rows + step) != model.answers(rows) for step in steps]).any(axis=0)
    assert len(rows) > 100 and beside.all()


def test_a_level_that_changes_sides_changes_an_answer():
    levels = np.random.default_rng(0).choice(list("abcdefgh"), (400, 1))
    model = train(table_from(levels, np.where(np.isin(levels[:, 0], list("aceg")), "x", "y")), "tree")
    tree, rows = model.trees[0], deciding_rows(model)
    for level in range(8):
        edited = replace(model, trees=(replace(tree, levels={0: tree.levels[0] ^ {level}}),))
        assert (edited.answers(rows) != model.answers(rows)).any()
