import numpy as np
import pandas as pd
import pytest

import treegen
from treegen.errors import InputError
from treegen.signals.smoothing import smoothed, steadiness
from treegen.views.text.summary import model_summary


def noisy_states():
    states = np.tile(np.repeat([0, 1], 200), 6)
    level = np.random.default_rng(0).normal(40 * states, 25).round()
    return pd.DataFrame({"level": level, "state": np.array(["off", "on"])[states]})


def test_a_flicker_is_ignored_and_a_new_recording_starts_afresh():
    answers = np.array([1, 1, 2, 1, 2, 2, 2, 0, 2])
    assert smoothed(answers, 3, np.arange(9) == 0).tolist() == [1, 1, 1, 1, 2, 2, 2, 2, 2]
    assert smoothed(answers, 3, np.arange(9) % 7 == 0).tolist()[-2:] == [0, 0]
    assert smoothed(np.array([5, 90, 6, 7]), 3, np.arange(4) == 0, True).tolist() == [5, 5, 6, 7]


def test_changes_and_delay_are_counted():
    found = steadiness(np.array([0, 1, 0, 0, 0, 1, 1, 0]), np.array([0, 0, 0, 1, 1, 1, 0, 0]))
    assert (found.changes, found.true_changes, found.delay, found.accuracy) == (4, 2, 1.5, 0.5)


@pytest.mark.parametrize("window", [None, 2])
def test_smoothing_steadies_predict_and_the_board_agrees(tmp_path, window):
    frame = noisy_states()
    table = treegen.read_table(frame)
    plain, steady = (treegen.train(table, window=window, smooth=count, name="m") for count in (None, 9))

    def changes(model):
        answers = model.predict(frame[["level"]])
        return (answers[1:] != answers[:-1]).sum()

    assert 11 <= changes(steady) < changes(plain) / 4
    assert all(words in model_summary(steady) for words in ("label change", "without", "delay"))
    validation = treegen.validate(treegen.write_project(steady, tmp_path).folder)
    assert validation.passed
    assert any("stream" in check.title and check.calls > 100 for check in validation.checks)


@pytest.mark.parametrize("count", [0, 65, 2.5])
def test_a_count_out_of_range_is_refused(count):
    with pytest.raises(InputError, match="smooth"):
        treegen.train(treegen.read_table(noisy_states()), smooth=count)
