import contextlib
import json
import time
from dataclasses import replace

import numpy as np
import pytest

from tests.device.projects import labelled_model, spoil, treegen
from treegen.boards import BOARDS
from treegen.codegen.probes.deciding import deciding_rows
from treegen.codegen.probes.rows import probe_rows
from treegen.device.link.ports import Port
from treegen.device.platformio import flash
from treegen.device.project import write_project
from treegen.device.simulate.virtual import virtual_board
from treegen.device.validate import validate
from treegen.errors import DeviceError


def test_the_virtual_uno_agrees_with_the_host(uno):
    result = treegen("validate", uno.folder, "--json")
    found = json.loads(result.stdout)
    assert result.exit_code == 0 and "virtual board" in result.stderr
    assert (found["rows"], found["mismatches"], found["accuracy"]) == (60, 0, 0.75)
    probes = len(probe_rows(uno.model)) + len(deciding_rows(uno.model))
    assert (found["probe_rows"], found["probe_mismatches"]) == (probes, 0)
    assert np.sum(found["confusion"]) == 60 and found["simulated"]
    assert (found["sketch_flash"], found["sketch_ram"]) == (uno.build.flash, uno.build.ram)


def test_a_header_edited_to_answer_wrongly_is_caught_and_timed(tmp_path):
    model = labelled_model()
    value = int(model.holdout.x[7, 0])
    spoil(write_project(model, tmp_path), f"(__builtin_avr_delay_cycles(16000), answer ^ (x[0] == {value}))")
    result = treegen("validate", tmp_path, "--json")
    found, wrong = json.loads(result.stdout), np.flatnonzero(model.holdout.x[:, 0] == value)
    assert result.exit_code == 1 and found["mismatches"] == len(wrong)
    first = found["first_mismatches"][0]
    assert (
        first["row"] == wrong[0] + 1
        and first["host"] == model.predict(model.holdout)[wrong[0]] != first["board"]
    )
    assert 1000 < found["microseconds"] < 1100  # 16,000 cycles at 16 MHz, and a small model


def test_probe_rows_catch_a_fault_with_no_rows_of_the_users(tmp_path):
    spoil(write_project(replace(labelled_model(), holdout=None), tmp_path), "answer + 100")
    found = validate(str(tmp_path))
    assert (found.rows, found.mismatches, found.accuracy, found.passed) == (0, 0, None, False)
    assert found.probe_mismatches == found.probe_rows > 0 and found.first_mismatches[0].is_probe


def test_a_board_that_holds_another_model_is_caught(tmp_path, uno, port):
    write_project(replace(uno.model, trees=uno.model.trees[:2]), tmp_path)
    result = treegen("validate", tmp_path, "--port", port, "--json")
    assert result.exit_code == 3 and "another model" in result.stderr and not result.stdout


def test_a_sketch_that_crashes(tmp_path):
    spoil(write_project(labelled_model(), tmp_path), '({ asm volatile("cli\\n sleep"); answer; })')
    with pytest.raises(DeviceError, match="crashed"):
        validate(tmp_path)


def test_rows_from_a_file_with_and_without_labels(tmp_path, uno, port):
    schema = uno.model.schema
    row = [str(column.levels[0]) if column.levels else "3" for column in schema.inputs]
    label = uno.model.predict([row])[0]
    (tmp_path / "with.csv").write_text(f"y,{','.join(schema.names)}\n" + f"{label},{','.join(row)}\n" * 5)
    (tmp_path / "without.csv").write_text(f"{','.join(schema.names)}\n" + f"{','.join(row)}\n" * 3)
    labelled, bare = (validate(uno.folder, port, tmp_path / name) for name in ("with.csv", "without.csv"))
    assert (labelled.rows, labelled.accuracy, labelled.passed) == (5, 1, True)
    assert (bare.rows, bare.accuracy, bare.passed) == (3, None, True)


def test_a_regressor_is_exact_and_scored(tmp_path):
    model = replace(labelled_model(style="regression", input_type="float"), scale=1.0)
    write_project(model, tmp_path / "a folder with 'quotes' & é")
    found = validate(tmp_path / "a folder with 'quotes' & é")
    assert (model.answers(model.holdout.x) < 0).any()
    assert found.passed and found.to_json()["rmse"] == 2 and found.accuracy is None


def test_the_scores_of_a_full_uno_are_checked_on_a_chip_that_runs_its_assembly(tmp_path, monkeypatch):
    monkeypatch.setattr("treegen.device.validate.deciding_rows", lambda model, *_: deciding_rows(model, 0))
    write_project(labelled_model(trees=40, leaves=150, input_type="float", width=16), tmp_path, "uno")
    found = validate(tmp_path)
    assert found.passed and {check.device for check in found.checks} == {"a simulated ATmega644P"}


def test_a_model_above_64_kb_on_the_virtual_mega(tmp_path, monkeypatch):
    monkeypatch.setattr("treegen.device.validate.deciding_rows", lambda model, *_: deciding_rows(model, 0))
    write_project(
        labelled_model(trees=80, leaves=150, input_type="float", width=16),
        tmp_path,
        "megaatmega2560",
        "speed",
    )
    found = validate(tmp_path)
    assert found.passed and found.sketch_flash > 70_000 and "Mega" in found.device


@pytest.mark.parametrize(
    ("board", "stand_in"), [("leonardo", "Uno"), ("attiny85", "Uno"), ("nodemcuv2", "this computer")]
)
def test_boards_that_cannot_be_simulated_get_a_stand_in(tmp_path, board, stand_in):
    project = write_project(labelled_model(), tmp_path, board)
    found = validate(tmp_path)
    assert found.passed and stand_in in found.device and BOARDS[board].title in found.device
    assert (found.sketch_flash is not None) == (board == "leonardo")
    assert (found.microseconds is not None) == (stand_in == "Uno")
    assert project.header.with_suffix(".ino").exists() == (board != "attiny85")


def test_figures_are_those_of_the_board_that_platformio_ini_names(tmp_path):
    write_project(labelled_model(), tmp_path)
    ini = tmp_path / "platformio.ini"
    ini.write_text(ini.read_text().replace("board = uno", "board = megaatmega2560"))
    result = treegen("validate", tmp_path)
    assert result.exit_code == 0 and "of 253,952" in result.stdout and "32,256" not in result.stdout


def test_the_example_prints_the_hosts_label(uno):
    heard, deadline = b"", time.monotonic() + 60
    image = flash(uno.folder, sketch="m_example").image
    with virtual_board(BOARDS["uno"], image) as name, contextlib.closing(Port(name)) as port:
        while heard.count(b"\n") < 2 and time.monotonic() < deadline:
            heard += port.read()
    assert heard.split()[1].decode() == uno.model.labels(uno.model.answers(np.zeros((1, 8))))[0]
