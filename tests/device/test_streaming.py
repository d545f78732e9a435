"""Validating a model that takes samples."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

import treegen
from tests.device.projects import treegen as run
from tests.device.relay import BOOT_LOG, Relay
from tests.made_samples import motion_frame
from treegen.boards import BOARDS
from treegen.codegen.push import window_ram
from treegen.device.link import streaming
from treegen.device.platformio import flash
from treegen.device.simulate.virtual import virtual_board
from treegen.errors import DeviceError


@pytest.fixture(scope="module")
def moves(tmp_path_factory):
    model = treegen.train(treegen.read_table(motion_frame()), name="m", window=24, stride=5)
    folder = treegen.write_project(model, tmp_path_factory.mktemp("moves")).folder
    return SimpleNamespace(model=model, folder=folder, image=flash(folder).image)


@pytest.mark.parametrize("seed", range(3))
def test_a_bad_line_and_a_reset_leave_a_pass_a_pass(moves, seed):
    with (
        virtual_board(BOARDS["uno"], moves.image) as port,
        Relay(port, seed, 1 / 500, BOOT_LOG, {700 + 300 * seed: "reset"}) as relay,
    ):
        found = treegen.validate(moves.folder, relay.port)
    assert relay.faults and found.retries and not relay.events
    assert found.passed and found.rows == len(moves.model.holdout) and found.accuracy > 0.9
    assert found.model_ram > window_ram(moves.model) and 20 < found.microseconds < 1000


def test_given_samples_with_and_without_labels(moves):
    frame = motion_frame(54, 1, seed=3)
    with virtual_board(BOARDS["uno"], moves.image) as port:
        labelled, bare = (treegen.validate(moves.folder, port, data) for data in (frame, frame[["A1", "A0"]]))
    assert labelled.passed and labelled.rows == 3 * 7 and labelled.accuracy > 0.9
    assert bare.passed and bare.rows == 28 and bare.accuracy is None


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("state->count = m_WINDOW - m_STRIDE", "state->count = 20"), ("[count] = ", "[0] = ")],
)
def test_a_wrong_push_is_caught_though_predict_is_right(right, wrong, tmp_path):
    model = treegen.train(treegen.read_table(motion_frame()[["A0", "label"]]), name="m", window=24, stride=5)
    header = treegen.write_project(model, tmp_path, "esp32dev").header
    header.write_text(header.read_text().replace(right, wrong))
    found = treegen.validate(tmp_path)
    assert found.mismatches and found.probe_mismatches <= 4 and found.first_mismatches


def test_a_regressor_of_floats_with_gaps_between_windows(tmp_path):
    frame = motion_frame()
    frame = frame.assign(A0=frame.A0 / -7, label=frame.A1.rolling(5, min_periods=1).mean() - 512.3)
    model = treegen.train(treegen.read_table(frame), window=5, stride=9)
    found = treegen.validate(treegen.write_project(model, tmp_path).folder)
    assert found.passed and found.quality.r2 > 0.9 and model.holdout.y.min() < 0


def test_with_nothing_held_out_run_streams_the_training_samples(tmp_path):
    frame = motion_frame(60, 1)
    frame.assign(recording=frame.index // 30).to_csv(data := tmp_path / "m.csv", index=False)
    options = ["--target", "label", "--window", 20, "--holdout", 0, "--board", "pico", "--json"]
    result = run("run", data, "-o", tmp_path, *options)
    assert json.loads(result.stdout).items() >= {"rows": 12, "passed": True, "on_training_rows": True}.items()


def test_a_board_that_never_keeps_its_place_is_given_up_on(moves):
    link = SimpleNamespace(
        ask=lambda records, *_, **__: np.zeros(len(records), int), port=SimpleNamespace(name="p")
    )
    with pytest.raises(DeviceError, match="losing its place"):
        streaming.ask_windows(link, moves.model.window, np.zeros((24, 2)), np.array([0]), False)
