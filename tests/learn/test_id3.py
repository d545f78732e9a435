import numpy as np
import pandas as pd
import pytest

from tests.learn.tables import accuracy, boxes, messy
from tests.made_tables import TENNIS
from treegen.data.read.tables import read_table, table_from
from treegen.learn.options import Options
from treegen.learn.trees.id3 import learn_id3
from treegen.model.conditions import branches, describe


def questions(model, node=0):
    return {describe(model, test): child for test, child in branches(model, model.trees[0], node)}


def test_play_tennis_gives_quinlans_tree():
    model = learn_id3(read_table(TENNIS), Options())
    root = questions(model)
    assert list(root)[:3] == ["outlook = overcast", "outlook = rain", "outlook = sunny"]
    assert list(questions(model, root["outlook = sunny"]))[:2] == ["humidity = high", "humidity = normal"]
    assert list(questions(model, root["outlook = rain"]))[:2] == ["wind = strong", "wind = weak"]
    assert model.trees[0].counts[0].tolist() == [5, 9]
    assert model.trees[0].scores[root["outlook = overcast"]].tolist() == [0, 4]


def test_an_unseen_level_gets_the_parents_majority():
    model = learn_id3(read_table(TENNIS), Options())
    rows = [["fog", "hot", "high", "weak"], ["sunny", "hot", "damp", "weak"]]
    assert model.predict(rows).tolist() == ["yes", "no"]


def test_a_tie_goes_to_the_first_column_and_xor_is_learned():
    table = table_from(pd.DataFrame({"a": list("nnyy"), "b": list("nyny")}), list("0110"))
    model = learn_id3(table, Options())
    assert model.trees[0].feature[0] == 0
    assert accuracy(model, table) == 1


@pytest.mark.parametrize("table", [boxes(200), messy(200)])
def test_numbers_and_gaps_reach_the_leaves_that_counted_them(table):
    from treegen.model.predictor import leaves_reached

    model = learn_id3(table, Options())
    tree = model.trees[0]
    reached = np.bincount(leaves_reached(model, table.x)[:, 0], minlength=len(tree))
    assert (reached == tree.rows)[tree.leaves].all()
    assert accuracy(model, table) > 0.97
