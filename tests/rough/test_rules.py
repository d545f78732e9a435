from dataclasses import replace

import numpy as np
import pytest

from tests.rough.tables import FOUR_OBJECTS, nominal_table, random_table
from treegen import rough
from treegen.boards import BOARDS
from treegen.codegen import fit
from treegen.data.table import Column, Schema, Table
from treegen.errors import DoesNotFit, InputError
from treegen.learn.options import Options
from treegen.model.file import load
from treegen.model.predictor import totals
from treegen.rough.reducts.kinds import KINDS
from treegen.rough.rules.aq15 import learn_aq15
from treegen.rough.rules.learner import learn_rules

LEARNERS = pytest.mark.parametrize("learn", [learn_rules, learn_aq15])


def sensors(seed, rows=400, gaps=0.0, noise=0.0):
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.normal(size=rows), rng.integers(100, size=rows), rng.integers(4, size=rows)])
    y = np.where(x[:, 2] == 1, 2, (x[:, 0] > 0.3) & (x[:, 1] < 70))
    y = np.where(rng.random(rows) < noise, rng.integers(3, size=rows), y)
    x[rng.random(x.shape) < gaps] = np.nan
    inputs = (Column("heat"), Column("light", whole=True), Column("mode", tuple("abcd")))
    inputs = tuple(replace(column, optional=gaps > 0) for column in inputs)
    return Table(Schema(inputs, Column("act", ("off", "on", "wait"))), x, y.astype("i4"))


def accuracy(model, table):
    return (model.answers(table.x) == table.y).mean()


@LEARNERS
def test_learns_from_raw_readings_and_repeats(learn, tmp_path):
    model, unseen = learn(sensors(0), Options()), sensors(1)
    assert accuracy(model, unseen) > 0.97
    assert len(model.rules) < 30
    assert learn(sensors(0), Options()).rules == model.rules
    model.save(tmp_path / "m.json")
    assert (totals(load(tmp_path / "m.json"), unseen.x) == totals(model, unseen.x)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_reduct_gives_rules(kind):
    table, options = sensors(0), Options(reducts=kind, alpha=0, discretizer="entropy-dynamic")
    assert accuracy(learn_rules(table, options), sensors(1)) > 0.93
    assert accuracy(learn_rules(table, replace(options, shorten=False)), table) > 0.98


@LEARNERS
def test_counts_are_those_of_the_rows_that_the_board_matches(learn):
    table = sensors(2, 150, gaps=0.1)
    model = learn(table, Options())
    added = sum(np.outer(rule.counts, rule.scores) for rule in model.rules)
    assert (np.eye(3)[table.y].T @ (totals(model, table.x) - model.bias) == added).all()


@LEARNERS
def test_completion_is_folded_into_the_rules(learn):
    table, unseen = sensors(0, 200, gaps=0.1), sensors(1, gaps=0.3)
    model = learn(table, Options(complete="common"))
    filled = rough.learn_completion(table).apply(unseen)
    assert (totals(model, unseen.x) == totals(model, filled.x)).all()


@LEARNERS
def test_budgets_hold(learn):
    table = sensors(0, noise=0.15)
    model = learn(table, Options(flash=700))
    assert fit.smallest(model, BOARDS["uno"]).flash <= model.flash == 700
    assert accuracy(model, sensors(1)) > 0.8
    assert fit.cheapest(learn(table, Options(max_cycles=250)), BOARDS["uno"], 250)
    with pytest.raises(DoesNotFit, match="--flash"):
        learn(table, Options(flash=4))


def test_whole_rules_that_do_not_fit_are_refused():
    with pytest.raises(DoesNotFit, match="--no-shorten"):
        learn_rules(sensors(0, noise=0.15), Options(flash=400, shorten=False))


@pytest.mark.parametrize("seed", range(15))
def test_awkward_tables(seed):
    table = random_table(seed)
    decided = table.take(rough.positive_region(table))
    if len(decided):
        assert accuracy(learn_aq15(decided, Options()), decided) == 1
        assert accuracy(learn_rules(decided, Options(shorten=False)), decided) == 1
    assert accuracy(learn_aq15(table, Options()), table) >= len(decided) / len(table) / 2
    for rule in rough.reduct_rules(table):
        assert rule.support and rule.scores == rule.counts
    assert accuracy(learn_rules(table, Options()), table) >= np.bincount(table.y).max() / len(table)


def test_no_match_goes_to_the_most_frequent_class():
    model = learn_rules(nominal_table([[0], [1], [1], [3]], [0, 2, 2, 1]), Options(shorten=False))
    assert model.answers(np.array([[0.0], [2], [3]])).tolist() == [0, 2, 1]


def test_rules_print_with_their_evidence():
    assert "IF b = 0 THEN d = 0  [2 rows: 50% 0, 50% 1]" in str(
        rough.reduct_rules(FOUR_OBJECTS, "partial-global")
    )


@LEARNERS
def test_a_numeric_target_is_refused(learn):
    table = replace(FOUR_OBJECTS, schema=replace(FOUR_OBJECTS.schema, target=Column("d")))
    with pytest.raises(InputError, match="need classes"):
        learn(table, Options())


@pytest.mark.parametrize(
    ("low", "high", "shown"), [(-3.1, 2.0, "-0.55"), (1.1, 1.2, "1.15"), (1, 1.0000001, "1")]
)
def test_aq15_cuts_decimals_at_a_decimal(low, high, shown):
    schema = Schema((Column("x"),), Column("y", ("a", "b")))
    table = Table(schema, np.array([[low], [high]]), np.array([0, 1], "i4"))
    assert f"x ≤ {shown} " in str(learn_aq15(table, Options(input_type="float")))
