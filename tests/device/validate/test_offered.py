"""`validate` checks everything that a header offers, and not only NAME_predict."""

import json
from dataclasses import replace

import pytest

from tests.device.projects import labelled_model, treegen
from tests.made_samples import random_window_model
from treegen.data.table import Column, Schema
from treegen.device.project import write_project
from treegen.device.simulate import cores, desktop
from treegen.device.simulate.avr import bare_image
from treegen.device.validate import validate


def ranged_model():
    model = labelled_model(seed=3, width=3)
    inputs = tuple(Column(name, whole=True, low=-5, high=900) for name in "abc")
    trees = tuple(replace(tree, levels={}) for tree in model.trees)
    return replace(model, schema=Schema(inputs, Column("y", ("cold", "warm"))), holdout=None, bias=(0, 0),
                   trees=tuple(replace(tree, scores=tree.scores[:, :2]) for tree in trees))  # fmt: skip


def test_each_spoilt_part_is_named(tmp_path):
    project = write_project(ranged_model(), tmp_path)
    text = project.header.read_text().replace("m_CLASS_cold = 0", "m_CLASS_cold = 1")
    project.header.write_text(
        text + "#define m_label(answer, text) m_label(1 - (answer), text)\n"
        "#undef m_predict_from\n#define m_predict_from(a, b, c) m_predict_from(b, c, a)\n"
        "#undef m_saturate\n#define m_saturate(reading) ((int16_t)(int32_t)(reading))\n"
        "#define m_scores(x, scores) (void)0\n"
        "#define m_in_range(x) (m_in_range(x) || (x)[0] == 901 || (x)[1] == 901)\n"
    )
    result = treegen("validate", tmp_path, "--json")
    found = json.loads(result.stdout)
    assert result.exit_code == 1 and found["probe_mismatches"] == 0 and found["edited"] == ["m/m.h"]
    failed = {check["title"]: check["example"] for check in found["checks"] if check["mismatches"]}
    assert set(failed) >= {"constants", "m_label", "m_predict_from", "m_scores", "m_in_range", "m_saturate"}
    assert "m_CLASS_cold == 0" in failed["constants"] and "'cold'" in failed["m_label"]
    assert "FAILED" in result.stderr and "not the header that was generated" in result.stderr


def test_a_harmless_edit_passes_and_is_mentioned(tmp_path):
    project = write_project(ranged_model(), tmp_path, "pico")
    with (project.example / "m.h").open("a") as header:
        header.write("// mine\n")
    found = validate(tmp_path)
    assert found.passed and found.edited == ("m_example/m.h",)
    assert all(check.calls and "Cortex-M0+" in check.device for check in found.checks)


def test_a_sketch_that_outgrows_a_chip_gets_no_image(uno, tmp_path):
    sketch = tmp_path / "big.ino"
    sketch.write_text('void setup() { asm volatile(".skip 40000"); }\nvoid loop() {}\n')
    assert bare_image(uno.project.board, sketch, stack=0) is None


@pytest.mark.usefixtures("no_avr_simulator")
def test_a_real_board_is_checked_without_a_virtual_one(uno, port, monkeypatch):
    monkeypatch.setattr(desktop, "has_compiler", lambda: False)
    monkeypatch.setattr(cores, "obstacle", lambda core: "There is none.")
    result = treegen("validate", uno.folder, "--port", port)
    assert result.exit_code == 0 and "not checked, for want of a virtual board: constants" in result.stdout


@pytest.mark.parametrize("style", ["basic", "running blend"])
def test_a_windows_features_are_checked(tmp_path, style):
    project = write_project(random_window_model(1, style=style), tmp_path, "nano33ble")
    found = validate(tmp_path)
    assert found.passed and found.instructions > 0
    with project.header.open("a") as header:
        header.write("static const m_input_t zeros[m_INPUTS] = {};\n#define m_features() zeros\n")
    assert [check.title for check in validate(tmp_path).failed_checks] == ["m_features"]
