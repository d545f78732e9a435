import numpy as np
import pytest

import treegen
from tests.views.examples import TENNIS
from treegen.data.table import Column, Schema, Table
from treegen.errors import InputError
from treegen.learn.options import Options
from treegen.learn.trees.id3 import learn_id3
from treegen.membrane import learn, translate
from treegen.membrane.rules import CreateCell
from treegen.views.text.trees import tree_text


def random_table(seed):
    """Few rows of few values, so that gains often tie."""
    random = np.random.default_rng(seed)
    rows, columns, inputs = random.integers(2, 70), [], []
    for at in range(random.integers(1, 6)):
        levels, optional = random.integers(1, 5), bool(random.random() < 0.3)
        nominal = random.random() < 0.6
        values = random.integers(levels, size=rows) * 1.0 if nominal else random.normal(size=rows).round(1)
        columns.append(np.where(random.random(rows) < 0.2 * optional, np.nan, values))
        inputs.append(Column(f"x{at}", tuple("abcde"[: levels + 1]) if nominal else None, optional=optional))
    schema = Schema(tuple(inputs), Column("y", ("p", "q", "r")))
    return Table(
        schema, np.column_stack(columns), random.integers(random.integers(1, 4), size=rows).astype("i4")
    )


@pytest.mark.parametrize("seed", range(80))
def test_information_gain_gives_id3(seed):
    table = random_table(seed)
    grown = learn(table, ("functional", "entropic")[seed % 2])
    id3 = learn_id3(table, Options())
    assert tree_text(grown, depth=99) == tree_text(id3, depth=99)
    x = np.random.default_rng(seed).permuted(np.repeat(table.x, 5, axis=0), axis=0)
    x[::7, 0] = np.nan
    assert grown.answers(x).tolist() == id3.answers(x).tolist()


def test_rows_become_objects_and_rules_wrap_them():
    rows = [["High", "High"], ["High", "High"], ["Low", "High"], ["Medium", "High"]]
    schema = Schema(
        (Column("X", ("High", "Low", "Medium")), Column("Y", ("High",))), Column("Decision", ("No", "Yes"))
    )
    x = np.array([[schema.inputs[0].levels.index(row[0]), 0.0] for row in rows])
    steps = []
    learn(Table(schema, x, np.array([1, 1, 1, 0])), watch=steps.append)
    assert len(steps) == 2
    assert steps[0].contents("skin")[:3] == ["X_High^1", "Y_High^1", "Decision_Yes^1"]
    assert list(steps[1].parents) == ["skin", "X_High", "X_Low", "X_Medium"]
    assert str(steps[1].fired[1]) == "[X_Low^3 Y_High^3 Decision_Yes^3 → [Y_High^3 Decision_Yes^3]X_Low]skin"


def test_any_function_can_choose_the_rules():
    table = treegen.read_table(TENNIS)
    fewest_values = learn(table, score=lambda counts: -len(counts))
    assert table.schema.names[fewest_values.trees[0].feature[0]] == "humidity"
    for model in fewest_values, learn(table, score="gini"), learn(table, score="gain-ratio"):
        assert model.answers(table.x).tolist() == table.y.tolist()


def test_a_forest_grows_by_cell_creation():
    table, steps = treegen.read_table(TENNIS), []
    forest = learn(table, ntree=9, mtry=2, watch=steps.append)
    assert sum(isinstance(rule, CreateCell) for now in steps for rule in now.fired) == len(forest.trees) == 9
    assert {tree.rows[0] for tree in forest.trees} == {14}
    trees = [tree_text(forest, at).split("\n", 1)[-1] for at in range(9)]
    assert len(set(trees)) > 5
    assert tree_text(learn(table, ntree=9, mtry=2), 8) == tree_text(forest, 8)
    assert (forest.answers(table.x) == table.y).mean() > 0.9
    assert translate(forest).answers(table.x).tolist() == forest.answers(table.x).tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"manner": "lazy"}, "no manner"),
        ({"score": "luck"}, "no score"),
        ({"manner": "entropic", "score": "gini"}, "takes no score"),
        ({"ntree": 0}, "1 or more"),
        ({"ntree": 10**6}, "simulator takes"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        learn(treegen.read_table(TENNIS), **options)
