import time
from dataclasses import replace

import numpy as np
import pytest

from tests.codegen.campaign import case_for, check_on_avr
from tests.learn.tables import accuracy, boxes, messy, slanted, waves
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.errors import DoesNotFit, InputError
from treegen.learn.options import Options
from treegen.learn.search import runner as lab
from treegen.learn.search import trials
from treegen.learn.search.learner import learn_auto
from treegen.learn.trees.tree import learn_tree
from treegen.model.file import dumps
from treegen.model.quality import assess

UNO, SMALL = BOARDS["uno"], Options(flash=1500)


@pytest.fixture(scope="module", autouse=True)
def short_searches():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lab, "MOST_WORK", lab.MOST_WORK / 100)
        yield


@pytest.fixture(scope="module")
def found(short_searches):
    return learn_auto(slanted(), SMALL)


def test_a_difference_of_inputs_is_found(found):
    test = slanted(seed=1)
    assert accuracy(learn_tree(slanted(), SMALL), test) < 0.85
    assert accuracy(found, test) > 0.96
    assert found.sums


def test_the_board_agrees_within_the_budget(found):
    assert render_header(found, UNO).flash <= found.flash == 1500
    check_on_avr([case_for(found, UNO, None)], UNO.mcu)


def test_the_chosen_point_is_the_model_that_ships(found):
    (chosen,) = (point for point in found.search if point.chosen)
    assert chosen.flash == render_header(found, UNO, "size").flash
    assert all(point.flash <= 1500 for point in found.search)


def test_worker_processes_change_nothing(found, monkeypatch):
    monkeypatch.setattr(lab, "BRIEF_WORK", 0)
    assert dumps(learn_auto(slanted(), replace(SMALL, jobs=2))) == dumps(found)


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


def test_an_impossible_budget_is_refused():
    with pytest.raises(DoesNotFit, match="Raise --flash"):
        learn_auto(boxes(), Options(flash=4))


def test_time_cuts_it_short(found, monkeypatch):
    monkeypatch.setattr(lab, "MOST_WORK", 1e13)
    started = time.monotonic()
    model = learn_auto(slanted(), replace(SMALL, time=1))
    assert time.monotonic() - started < 10
    assert render_header(model, UNO).flash <= 1500


@pytest.mark.parametrize("task", ["try_tree", "try_recipe", "make"])
def test_ctrl_c_keeps_the_best_so_far(task, monkeypatch):
    real, calls = getattr(trials, task), []

    def interrupted(*arguments):
        calls.append(task)
        if task != "try_recipe" or len(calls) > 3:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(trials, task, interrupted)
    model = learn_auto(slanted(), replace(SMALL, jobs=1))
    assert render_header(model, UNO).flash <= 1500
    assert accuracy(model, slanted(seed=1)) > (0.4 if task == "try_tree" else 0.95)


def test_probabilities_are_about_right(found):
    model, test = found, slanted(seed=1)
    assert np.mean(model.predict_proba(test).max(axis=1)) == pytest.approx(accuracy(model, test), abs=0.04)
