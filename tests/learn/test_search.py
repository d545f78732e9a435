import itertools
from dataclasses import replace

import numpy as np
import pytest

from tests.codegen.campaign import case_for, check_on_avr
from tests.learn.tables import accuracy, boxes, messy, slanted, waves
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.data.read.tables import table_from
from treegen.errors import DoesNotFit, InputError
from treegen.learn.network import recipe
from treegen.learn.options import Options
from treegen.learn.search import runner, trials
from treegen.learn.search.learner import learn_auto, learn_auto_trees
from treegen.learn.search.menu import FAMILIES
from treegen.learn.trees.tree import learn_tree
from treegen.model.file import dumps
from treegen.model.quality import assess

UNO = BOARDS["uno"]
SMALL = Options(flash=1500)
STEPS = recipe.STEPS


@pytest.fixture(scope="module", autouse=True)
def short_searches():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "ENOUGH_TESTS", 1)
        patch.setattr(runner, "SMALL_TABLE", 10**6)
        patch.setattr(recipe, "STEPS", 600)
        yield


@pytest.fixture(scope="module")
def found(short_searches):
    return learn_auto(slanted(), SMALL)


def test_a_difference_of_inputs_is_found(found):
    test = slanted(seed=1)
    assert accuracy(learn_tree(slanted(), SMALL), test) < 0.85
    assert accuracy(found, test) > 0.96


def test_the_board_agrees_within_the_budget(found):
    assert render_header(found, UNO).flash <= found.flash == 1500
    check_on_avr([case_for(found, UNO, None)], UNO.mcu)


def test_the_chosen_point_is_the_model_that_ships(found):
    (chosen,) = (point for point in found.search if point.chosen)
    assert chosen.flash == render_header(found, UNO, "size").flash
    assert all(point.flash <= 1500 for point in found.search)


def test_worker_processes_change_nothing(monkeypatch):
    monkeypatch.setattr(runner, "SMALL_TABLE", 0)
    monkeypatch.setattr(recipe, "STEPS", STEPS)  # the workers have the usual number
    results = [dumps(learn_auto(slanted(80), replace(SMALL, jobs=jobs))) for jobs in (1, 2)]
    assert results[0] == results[1]


def test_another_point_can_be_picked(found):
    picked = learn_auto(slanted(), replace(SMALL, pick=1))
    assert [point.error for point in picked.search] == [point.error for point in found.search]
    assert picked.search[0].chosen and not found.search[0].chosen
    with pytest.raises(InputError, match="from 1 to"):
        learn_auto(boxes(100), Options(flash=300, pick=99))


def test_a_simple_rule_gets_a_small_model():
    model = learn_auto(boxes(noise=0.1), Options(flash=1200))
    assert render_header(model, UNO, "size").flash < 300
    assert model.used_inputs == [0, 1]


def test_levels_gaps_and_a_cycle_limit():
    model = learn_auto(messy(), Options(flash=1500, max_cycles=1000))
    header = render_header(model, UNO)
    assert header.flash <= 1500 and header.cycles <= 1000
    assert accuracy(model, messy(seed=1)) > 0.9


def test_regression():
    model, test = learn_auto(waves(), SMALL), waves(seed=1)
    assert render_header(model, UNO).flash <= 1500
    assert assess(model, test).rmse < 0.7 * assess(learn_tree(waves(), SMALL), test).rmse


def test_the_regressor_that_ships_is_as_good_as_its_trial():
    x = np.random.default_rng(0).normal(size=(900, 5))
    y = 1000 + x.sum(axis=1) + np.abs(x[:, 0] - x[:, 1])
    model = learn_auto(table_from(x[:600], y[:600]), SMALL)
    (chosen,) = (point for point in model.search if point.chosen)
    assert model.network and np.mean((model.predict(x[600:]) - y[600:]) ** 2) ** 0.5 < 1.2 * chosen.error


def test_an_impossible_budget_is_refused():
    with pytest.raises(DoesNotFit, match="Raise --flash"):
        learn_auto(boxes(), Options(flash=4))


def test_too_little_time_gives_a_plain_tree_and_says_so(caplog):
    model = learn_auto(slanted(), replace(SMALL, time=1e-4))
    assert model.kind == "tree" and render_header(model, UNO).flash <= 1500
    assert "before anything but a plain tree was tried" in caplog.text


@pytest.mark.parametrize(("trials_done", "least"), [(0, 0.4), (len(FAMILIES), 0.9), (99, 0.9)])
def test_ctrl_c_keeps_the_best_so_far(trials_done, least, monkeypatch):
    try_recipe = trials.try_recipe
    calls = itertools.count()

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(
        trials, "try_recipe", lambda *a: (try_recipe if next(calls) < trials_done else interrupt)(*a)
    )
    monkeypatch.setattr(runner.TrialRunner, "relearn", interrupt)
    model = learn_auto(slanted(), SMALL)
    assert render_header(model, UNO).flash <= 1500
    assert accuracy(model, slanted(seed=1)) > least


def test_the_search_can_keep_to_trees():
    x = np.random.default_rng(0).normal(size=(300, 8))
    table = table_from(x, x.sum(axis=1) > 0)
    assert learn_auto(table, SMALL).network and learn_auto_trees(table, SMALL).trees


def test_a_board_without_a_multiplier_gets_trees():
    model = learn_auto(slanted(), replace(SMALL, board="attiny85"))
    assert model.trees and render_header(model, BOARDS["attiny85"]).flash <= 1500


def test_probabilities_are_about_right(found):
    model, test = found, slanted(seed=1)
    assert np.mean(model.predict_proba(test).max(axis=1)) == pytest.approx(accuracy(model, test), abs=0.04)
