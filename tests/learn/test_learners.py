"""What tree, forest and boost all promise, and what is particular to each."""

from dataclasses import replace

import numpy as np
import pytest

from tests.learn.tables import accuracy, boxes, messy, waves
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.data.read.tables import table_from
from treegen.errors import DoesNotFit
from treegen.learn.boosting.learner import learn_boost
from treegen.learn.options import Options
from treegen.learn.trees.forest import learn_forest
from treegen.learn.trees.id3 import learn_id3
from treegen.learn.trees.tree import learn_tree
from treegen.model.file import dumps
from treegen.model.predictor import leaves_reached
from treegen.model.quality import assess

FREE = Options(board=None)
each_learner = pytest.mark.parametrize("learn", [learn_tree, learn_forest, learn_boost])


@each_learner
def test_levels_and_gaps_are_learned(learn):
    assert accuracy(learn(messy(1500), FREE), messy(seed=1)) > 0.93


@pytest.mark.parametrize("learn", [learn_tree, learn_boost])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_model_sends_each_row_where_the_grower_did(learn, classes):
    table = messy(classes=classes)
    model = learn(table, FREE)
    for tree, leaves in zip(model.trees, leaves_reached(model, table.x).T):
        assert (np.bincount(leaves, minlength=len(tree)) == tree.rows)[tree.leaves].all()


@each_learner
def test_regression(learn):
    model = learn(waves(), FREE)
    assert assess(model, waves(seed=1)).r2 > 0.92
    assert np.log2(model.scale).is_integer()


@each_learner
@pytest.mark.parametrize("factor", [1e-20, 1e20])
def test_regression_at_any_scale(learn, factor):
    table = waves(200)
    table = replace(table, y=table.y * factor)
    assert assess(learn(table, FREE), table).r2 > 0.9


def test_a_regression_trees_rounding_is_within_its_tolerance():
    table = waves(100)
    model = learn_tree(table, replace(FREE, prune=False))
    assert 0 < np.abs(model.predict(table) - table.y).max() <= model.tolerance < 0.01


@each_learner
@pytest.mark.parametrize(("y", "task"), [(["a"] * 40, None), ([2.5] * 40, "regression"), (["a"], None)])
def test_nothing_to_learn(learn, y, task):
    table = table_from(np.arange(len(y))[:, None], y, task=task)
    assert learn(table, Options()).predict(table).tolist() == y


@pytest.mark.parametrize("learn", [learn_id3, learn_tree, learn_forest, learn_boost])
@pytest.mark.parametrize(("flash", "cycles"), [(450, None), (None, 90), (900, 400)])
def test_the_generated_code_keeps_the_limits(learn, flash, cycles):
    options = Options(flash=flash, max_cycles=cycles, prune=False)
    model = learn(boxes(noise=0.3), options)
    header = render_header(model, BOARDS["uno"])
    assert (model.flash, model.max_cycles) == (flash, cycles)
    assert header.flash <= (flash or BOARDS["uno"].free_flash)
    assert header.cycles <= (cycles or header.cycles)
    assert accuracy(model, boxes(seed=1)) > 0.7


@each_learner
@pytest.mark.parametrize("limit", [{"flash": 4}, {"max_cycles": 3}])
def test_an_impossible_limit_is_refused(learn, limit):
    with pytest.raises(DoesNotFit, match="Raise --"):
        learn(boxes(), Options(**limit))


@each_learner
def test_class_weights_rescue_a_rare_class(learn):
    def rare(seed):
        random = np.random.default_rng(seed)
        y = random.random(2000) < 0.05
        return table_from(random.normal(y[:, None] * 0.8, 1, (2000, 2)), y)

    options = replace(FREE, max_leaves=6, ntree=15)
    recalls = [
        assess(learn(rare(0), replace(options, class_weight=weight)), rare(1)).recall[1]
        for weight in (None, "balanced", {True: 19})
    ]
    assert recalls[0] < 0.2
    assert min(recalls[1:]) > 0.5


def test_pruning_removes_what_fits_noise():
    table = boxes(noise=0.15)
    pruned, whole = (learn_tree(table, Options(prune=prune)) for prune in (True, False))
    assert accuracy(whole, table) == 1
    assert len(pruned.trees[0].leaves) < 10
    assert accuracy(pruned, boxes(seed=1)) > 0.97


def test_a_truth_table_is_learned_whole():
    x = np.indices((2, 2, 2)).reshape(3, -1).T
    table = table_from(x, x.sum(axis=1) % 2)
    assert accuracy(learn_tree(table, Options()), table) == 1


def test_a_forest_depends_on_its_seed_and_not_on_the_jobs():
    files = [
        dumps(learn_forest(messy(), Options(seed=seed, jobs=jobs, ntree=8)))
        for seed, jobs in ((0, 1), (0, 3), (1, 1))
    ]
    assert files[0] == files[1] != files[2]


def test_a_forest_fills_the_board_and_no_more():
    board = BOARDS["attiny85"]
    model = learn_forest(boxes(2000, noise=0.5), Options(board=board.id))
    assert 0.95 * board.free_flash < render_header(model, board, "size").flash <= board.free_flash


def test_a_forest_of_bare_leaves_is_refused():
    with pytest.raises(DoesNotFit, match="fewer trees"):
        learn_forest(boxes(), Options(ntree=500, flash=400))


@pytest.mark.parametrize(("vote", "total"), [("hard", 1), ("soft", 255)])
def test_votes(vote, total):
    model = learn_forest(boxes(noise=0.2), Options(ntree=4, vote=vote, max_depth=3))
    assert len(model.trees) == 4
    assert all(np.allclose(tree.scores.sum(axis=1), total, rtol=0.01) for tree in model.trees)
