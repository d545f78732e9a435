"""The live sketch, on the virtual board with simulated analog inputs."""

import itertools
import re
import runpy
import shlex

import numpy as np
import pytest

from tests.device.projects import treegen
from tests.device.test_platformio import optiboot
from tests.made_samples import motion_frame
from tests.made_tables import EXAMPLES, machine_frame
from treegen import load, read_table, train, write_project
from treegen.boards import BOARDS
from treegen.device.platformio import build
from treegen.device.simulate.virtual import virtual_board
from treegen.errors import InputError


def test_the_tutorial(tmp_path, monkeypatch):
    page = (EXAMPLES.parent / "docs" / "tutorials" / "sensor-tutorial.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines():
        program, *arguments = shlex.split(line)
        if program == "python":
            runpy.run_path(EXAMPLES.parent / arguments[0])
        else:
            result = treegen(*arguments)
            assert result.exit_code == 0, result.output

    lines, model = result.stdout.splitlines(), load("moves_project/moves.model.json")
    expected = model.predict(np.loadtxt("later.csv", delimiter=",", skiprows=1))
    assert [line.removesuffix(" (out of range)") for line in lines] == expected.tolist()
    shown = re.findall(r"```text\n(.*?)```", page, re.DOTALL)[0].split()
    assert [label for label, _ in itertools.groupby(line for line in lines if " " not in line)] == shown
    assert lines[-1].endswith("(out of range)")

    # The last step's edit compiles, and survives a new model.
    sketch, edit = (
        tmp_path / "moves_project/moves_live/moves_live.ino",
        re.findall(r"```cpp\n(.*)\n", page)[0],
    )
    sketch.write_text(sketch.read_text().replace("  // Act on", f"  {edit}\n  // Act on"))
    write_project(train(read_table("moves.csv"), name="moves", window=40), "moves_project")
    assert edit in sketch.read_text() and build(sketch.parents[1], "moves_live").image


def test_a_plain_model_at_a_steady_rate_with_readings_past_its_type(tmp_path):
    model = train(read_table(machine_frame().drop(columns="gear")), name="m", input_type="uint8", holdout=0)
    project = write_project(model, tmp_path, pins=["a3", "A1"], rate=200)
    sketch = project.live / "m_live.ino"
    sketch.write_text(sketch.read_text().replace("  char label", "  Serial.println(micros());\n  char label"))
    readings = np.r_[
        [[256, 300]], model.schema.inputs[0].low + np.random.default_rng(0).integers(45, size=(40, 2))
    ]
    np.savetxt(source := tmp_path / "pins.csv", readings, "%d", ",", header="a,b")
    lines = treegen("live", tmp_path, "--simulate", source, "--answers", 82).stdout.splitlines()
    first, *rest = model.predict(readings.clip(0, 255))
    assert lines[1::2] == [f"{first} (out of range)", *rest]
    assert abs(int(lines[80]) - int(lines[0]) - 40 * 5000) < 300  # labels differ in how long they take


def test_a_regressor_of_windows_and_its_example(tmp_path):
    frame = motion_frame()
    model = train(read_table(frame.assign(label=frame.A0 * 0.37)), name="m", window=4, stride=6)
    write_project(model, tmp_path, rate=500)
    frame[300:358].to_csv(source := tmp_path / "pins.csv", index=False)
    lines = treegen("live", tmp_path, "--simulate", source, "--answers", 10).stdout.splitlines()
    assert [float(line.split()[0]) for line in lines] == pytest.approx(
        model.predict(frame[300:358]), abs=1e-3
    )
    assert build(tmp_path, "m_example").image


def test_on_a_port_it_is_uploaded_first(tmp_path):
    write_project(train(read_table(motion_frame()), window=16), folder := tmp_path / "p", rate=400)
    shake = motion_frame()[["A0", "A1"]][600:900].to_numpy()
    with virtual_board(BOARDS["uno"], bootloader=optiboot(tmp_path), analog=shake) as port:
        lines = treegen("live", folder, "--port", port, "--answers", 3).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["shake"] * 3


def test_it_is_written_unasked_only_when_nothing_is_guessed(tmp_path):
    table = read_table(motion_frame())
    assert not write_project(train(table, name="m", window=8), tmp_path / "w").live.is_dir()
    result = treegen("live", tmp_path / "w", "--simulate", "x.csv")
    assert result.exit_code == 2 and "--rate" in result.stderr


def test_an_earlier_one_goes_unless_it_was_edited(tmp_path):
    table = read_table(motion_frame())
    assert write_project(train(table, name="m"), tmp_path).live.is_dir()
    assert not write_project(train(table, name="m", window=8), tmp_path).live.exists()

    sketch = write_project(train(table, name="m", window=8), tmp_path, rate=50).live / "m_live.ino"
    sketch.write_text(mine := sketch.read_text() + "// mine\n")
    project = write_project(train(table, name="m", window=9), tmp_path)
    assert sketch.read_text() == mine and (project.live / "m.h").read_text() == project.header.read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pins": ["A0", "A1"]}, "Give --rate"),
        ({"pins": ["A0"], "rate": 5}, "a pin for each column"),
        ({"pins": ["A0", "A9"], "rate": 5}, "no pin 'A9'"),
        ({"rate": float("nan")}, "--rate can be"),
        ({"rate": 900}, "longer --stride"),
        ({"rate": 5, "board": "attiny85"}, "no serial port"),
    ],
)
def test_refusals_write_nothing(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write_project(train(read_table(motion_frame()), window=8, stride=1), tmp_path, **options)
    assert not list(tmp_path.iterdir())
