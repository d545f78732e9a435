"""Tables on which plain greedy learning gives a useless model without any sign of it."""

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.learn.tables import accuracy
from treegen.data.read.tables import table_from
from treegen.errors import InputError

RULES = {
    "xor": lambda x: (x[:, 0] < 500) ^ (x[:, 1] < 500),
    "parity": lambda x: (x[:, 0] < 500) ^ (x[:, 1] < 500) ^ (x[:, 2] < 500),
    "checkerboard": lambda x: (x[:, 0] // 250 + x[:, 1] // 250) % 2,
    "three by three": lambda x: (x[:, 0] // 334 + x[:, 1] // 334) % 3,
    "in one branch": lambda x: np.where(x[:, 2] < 300, 2, (x[:, 0] < 500) ^ (x[:, 1] < 500)),
    "two at once": lambda x: 2 * ((x[:, 0] < 500) ^ (x[:, 1] < 500)) + ((x[:, 2] < 500) ^ (x[:, 3] < 500)),
}


def ruled(rule, rows, columns, seed, noise=0.0, step=1):
    random = np.random.default_rng(seed)
    x = random.integers(0, 1000, (rows, columns)) // step * step
    y = RULES[rule](x).astype(int)
    return table_from(x[:, ::-1], np.where(random.random(rows) < noise, random.permutation(y), y))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("columns", "noise"), [(4, 0), (15, 0), (8, 0.2)])
def test_the_tree_learns_interactions(rule, columns, noise):
    model = treegen.train(ruled(rule, 2000, columns, 0, noise), holdout=0)
    assert accuracy(model, ruled(rule, 2000, columns, 1)) > (0.9 if noise else 0.96)


@pytest.mark.parametrize(("rule", "rows", "step"), [("xor", 120, 1), ("xor", 300, 500), ("parity", 400, 500)])
def test_few_rows_and_switches(rule, rows, step):
    model = treegen.train(ruled(rule, rows, 12, 0, step=step), holdout=0)
    assert accuracy(model, ruled(rule, 1000, 12, 1, step=step)) > 0.9


def test_a_regression_tree_learns_an_interaction():
    x = np.random.default_rng(0).integers(0, 1000, (2000, 12))
    y = 10.5 * RULES["parity"](x)
    model = treegen.train(table_from(x[:1500], y[:1500], task="regression"), holdout=0)
    assert np.mean(np.abs(model.predict(x[1500:]) - y[1500:]) < 0.01) > 0.9


def faults(seed, signal=1.0, rows=4000):
    """Faults are a fiftieth of the rows, and not the majority at any reading."""
    random = np.random.default_rng(seed)
    is_fault = random.random(rows) < 0.02
    heat = np.minimum(random.normal(signal * 1.8 * is_fault, 1), 2.2)
    x = np.c_[np.rint(50 * heat), random.integers(0, 100, (rows, 3))]
    return table_from(x, np.where(is_fault, "fault", "ok"))


@pytest.mark.parametrize("options", [{}, {"flash": 300, "jobs": 1}])
def test_a_rare_class_is_found(options):
    model, test = treegen.train(faults(0), holdout=0, **options), faults(1)
    alarms = model.answers(test.x) == 0
    assert alarms[test.y == 0].mean() > 0.3 and alarms[test.y == 1].mean() < 0.08


def test_a_rare_class_that_nothing_foretells_raises_no_alarms():
    model = treegen.train(faults(0, signal=0), holdout=0)
    assert np.mean(model.answers(faults(1).x) == 0) < 0.003


def thermometer(spikes):
    x = np.random.default_rng(0).integers(0, 1000, (400, 2))
    y = 20 + x[:, 0] / 100
    y[: len(spikes)] = spikes
    return table_from(x, y, task="regression")


@pytest.mark.parametrize("learner", ["tree", "forest", "boost"])
@pytest.mark.parametrize("spikes", [[65535], [-999] * 9, [1e30, 65535, -4000]])
def test_spikes_in_the_target_do_not_blunt_the_answers(learner, spikes):
    clean = thermometer([])
    model = treegen.train(thermometer(spikes), learner, holdout=0)
    assert np.abs(model.predict(clean) - clean.y).mean() < 0.2


def test_far_targets_that_the_inputs_foretell_are_learned():
    x = np.random.default_rng(0).integers(0, 1000, (600, 2))
    y = np.where(x[:, 1] > 980, 50_000, 20 + x[:, 0] / 100)
    model = treegen.train(table_from(x, y, task="regression"), holdout=0)
    assert np.abs(model.predict(x) - y).max() < 0.4


def places(width):
    north = np.random.default_rng(0).random(1000) * width
    frame = pd.DataFrame({"lat": np.round(48.137 + north, 7)})
    return table_from(frame, np.where(north > width / 2, "north", "south"))


@pytest.mark.parametrize("learner", ["id3", "tree", "forest", "boost", "rules", "aq15", "auto"])
def test_coordinates_too_fine_for_the_board_are_refused(learner):
    with pytest.raises(InputError, match=r"'lat'.*Subtract a constant"):
        treegen.train(places(1e-3), learner)


def test_coordinates_that_the_board_can_tell_apart_are_learned():
    assert accuracy(treegen.train(places(0.5), holdout=0), places(0.5)) == 1
