"""Alike rows stay on one side of a split, and rows that only seem alike are split at random."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from treegen import InputError
from treegen.data.read.tables import table_from
from treegen.data.splits.folds import folds
from treegen.data.splits.holdout import held_units, hold_out
from treegen.data.splits.units import find_units

RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(size=(300, 3))
BY_CLASS = np.repeat([0, 1, 2], 100)


def all_splits(table):
    return [held_units(find_units(table), 0.2, 0), *folds(table, 4)]


@pytest.mark.parametrize("jitter", [0, 0.004])
def test_shuffled_repeats_stay_together(jitter):
    measurement = RANDOM.permutation(np.arange(600) // 4)
    x = (NOISE[measurement] + RANDOM.normal(0, jitter, (600, 3))).round(4)
    for train, test in all_splits(table_from(x, measurement % 2)):
        assert 100 <= len(test) <= 160 and not set(measurement[train]) & set(measurement[test])


@pytest.mark.parametrize("times", [30, 100])
def test_many_noisy_repeats_stay_together(times):
    random = np.random.default_rng(times)
    measurement = random.permutation(np.arange(40 * times) // times)
    x = NOISE[measurement] + random.normal(0, 0.004, (len(measurement), 3))
    for train, test in all_splits(table_from(x, measurement % 2)):
        assert not set(measurement[train]) & set(measurement[test])


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (NOISE + BY_CLASS[:, None], BY_CLASS),  # sorted by class
        (NOISE[NOISE[:, 0].argsort()] @ [[1, 1, 0], [0, 0.2, 0], [0, 0, 1]], BY_CLASS),  # sorted by a column
        (np.array(list(itertools.product(range(10), range(6), range(5)))), BY_CLASS),  # nested loops
        (RANDOM.integers(0, 3, (300, 2)), RANDOM.integers(0, 2, 300)),  # equal by chance
        (np.eye(3)[BY_CLASS], BY_CLASS),  # one reading for each class
    ],
)
def test_order_and_chance_are_not_taken_for_likeness(x, y):
    assert find_units(table_from(x, y)).kind == "rows"


def test_a_log_gives_the_last_stretch_of_each_class_after_a_gap():
    table = table_from(NOISE.cumsum(axis=0), BY_CLASS)
    train, test = held_units(find_units(table), 0.2, 0)
    assert test.tolist() == [row for row in range(300) if row % 100 >= 80]
    assert 50 < (train % 100).max() < 75


def test_a_rising_target_keeps_its_whole_range():
    table = table_from(NOISE.cumsum(axis=0), np.arange(300) / 3)
    kept, held = hold_out(table)
    assert kept.y.min() < held.y.min() and held.y.max() < kept.y.max()


@pytest.mark.parametrize("field", ["recordings", "groups"])
def test_recordings_and_groups_are_whole_and_each_is_tested_once(field):
    numbers = np.arange(300) // 20 if field == "recordings" else np.arange(300) % 7
    table = replace(table_from(NOISE, BY_CLASS), **{field: numbers})
    splits = all_splits(table)
    for train, test in splits:
        assert not set(numbers[train]) & set(numbers[test]) and set(BY_CLASS[test]) == {0, 1, 2}
    assert sorted(np.concatenate([test for _, test in splits[1:]])) == list(range(300))


def test_a_recording_that_was_saved_twice_is_one():
    x = np.r_[NOISE[:150], NOISE[:150]]
    table = replace(table_from(x, np.arange(300) // 10 % 3), recordings=np.arange(300) // 10)
    for train, test in all_splits(table):
        assert len(test) and not set(train % 150) & set(test % 150)


@pytest.mark.parametrize("field", ["recordings", "groups"])
@pytest.mark.parametrize("seed", range(10))
def test_no_class_is_left_without_training_rows(field, seed):
    random = np.random.default_rng(seed)
    y = np.unique(random.geometric(0.5, 60), return_inverse=True)[1]
    table = replace(table_from(NOISE[:60], y), **{field: np.sort(random.integers(0, 6, 60))})
    for train, test in all_splits(table):
        assert set(y[train]) == set(y) and not set(train) & set(test)


def test_leaving_out_a_whole_class_is_refused():
    with pytest.raises(InputError, match="every row of the class 2"):
        hold_out(table_from(NOISE, BY_CLASS), leave_out=100)
