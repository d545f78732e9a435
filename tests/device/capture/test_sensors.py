"""sensors.h, and the virtual board's MPU-6050."""

import contextlib
import subprocess

import numpy as np
import pandas as pd
import pytest

from tests.device.projects import treegen
from treegen import read_table, train, write_project
from treegen.boards import BOARDS
from treegen.device.link.ports import Port
from treegen.device.platformio import build
from treegen.device.project.sensors import Sensors
from treegen.device.sampling import AXES, NO_ANSWER, find_sensor
from treegen.device.simulate.virtual import virtual_board
from treegen.errors import InputError

RNG = np.random.default_rng(0)


def motion(rows, size):
    return pd.DataFrame(RNG.integers(-size, size, (rows, 6)), columns=AXES)


MOVES = pd.concat([motion(200, 300).assign(label="calm"), motion(200, 32768).assign(label="wild")])


def heard(image, lines, **sensors):
    text = b""
    with virtual_board(BOARDS["uno"], image, **sensors) as name, contextlib.closing(Port(name)) as port:
        while text.count(b"\n") <= lines:
            text += port.read()
    return text.decode().strip().splitlines()[:lines]


def test_capture_and_live_read_an_mpu6050_alike(tmp_path):
    MOVES.to_csv(played := tmp_path / "played.csv", index=False)
    folder = tmp_path / "project"
    options = f"--label x --sensor mpu6050 --rate 200 --rows 400 --project {folder}"
    result = treegen("capture", "-o", tmp_path / "out.csv", "--simulate", played, *options.split())
    assert result.exit_code == 0, result.output
    captured = read_table(tmp_path / "out.csv")
    assert (captured.schema.names, captured.schema.rate) == (list(AXES), 200)
    assert (captured.x == MOVES[list(AXES)]).all(axis=None)

    model = train(read_table(MOVES, columns="gz,ay", rate=200), name="sensors", window=10)
    write_project(model, folder)
    copies = [folder / sketch / "sensors.h" for sketch in ("capture", "sensors_example", "sensors_live")]
    assert len({copy.read_text() for copy in copies}) == 1
    expected = model.predict(MOVES).tolist()
    lines = treegen("live", folder, "--simulate", played, "--answers", len(expected)).stdout.splitlines()
    assert [line.split()[0] for line in lines] == expected


def test_a_sensor_that_is_absent_or_drops_out(tmp_path):
    model = train(read_table(MOVES, rate=100), name="m", window=10, stride=10)
    write_project(model, tmp_path, sensor="mpu6050")
    image = build(tmp_path, "m_live").image
    assert heard(image, 2) == [NO_ANSWER] * 2

    # The nine wild samples before the gap must not end up in a window.
    played = np.r_[motion(10, 100), motion(9, 30000), np.full((1, 6), np.nan), motion(20, 100)]
    lines = heard(image, 4, motion=played)
    assert [line.removesuffix(" (out of range)") for line in lines] == ["calm", NO_ANSWER, "calm", "calm"]

    pd.DataFrame(played, columns=AXES).to_csv(tmp_path / "played.csv", index=False)
    options = f"--label x --project {tmp_path} --simulate {tmp_path / 'played.csv'}"
    result = treegen("capture", "-o", tmp_path / "out.csv", *options.split())
    assert (
        result.exit_code == 3 and "does not answer" in result.stderr and "19 rows are safe" in result.stderr
    )
    assert read_table(tmp_path / "out.csv").schema.rate == 100


def test_a_blank_that_is_filled_in_reaches_every_sketch_and_survives(tmp_path):
    table = read_table(MOVES, columns="ax")
    project = write_project(train(table, name="m"), tmp_path, sensor="custom")
    assert "still blank" in treegen("live", tmp_path, "--port", "auto").stderr
    copies = sorted(tmp_path.glob("*/sensors.h"))
    for edited, reading in ((copies[0], "analogRead(A2)"), (copies[1], "100L * analogRead(A2)")):
        edited.write_text(
            mine := edited.read_text().replace("= 0;", "= analogRead(A2);").replace("analogRead(A2)", reading)
        )
        write_project(
            train(table, name="m", seed=1), tmp_path, sensor="custom" if edited is copies[0] else None
        )
        assert [copy.read_text() for copy in copies] == [mine] * 3
    assert heard(build(tmp_path, "m_example").image, 1, analog=np.array([[0, 0, 200]])) == ["wild"]

    with pytest.raises(InputError, match="your own work"):
        write_project(train(table, name="m"), tmp_path, pins=["A0"])
    for at, copy in enumerate(copies[:2]):
        copy.write_text(f"{mine}// {at}\n")
    with pytest.raises(InputError, match="edited differently"):
        build(tmp_path, project.live.name)


def test_a_built_in_imu_takes_columns_as_people_name_them(tmp_path):
    frame = MOVES.rename(columns={"ax": "aX", "gz": "gyrZ"})[["gyrZ", "aX", "label"]]
    model = train(read_table(frame.assign(aX=frame.aX / 8192)), name="m")
    write_project(model, tmp_path, "nano33ble", sensor="nano33ble")
    assert "m_IN_gyrZ] = m_saturate(readings[READ_gz])" in (tmp_path / "m_live/m_live.ino").read_text()
    assert "lib_deps = arduino-libraries/Arduino_LSM9DS1" in (tmp_path / "platformio.ini").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensor": "mpu9999"}, "no sensor 'mpu9999'"),
        ({"sensor": "nano33iot"}, "--board nano_33_iot"),
        ({"sensor": "nano33iot", "board": "nano_33_iot"}, "reads in g"),
        ({"sensor": "mpu6050", "pins": ["A0"]}, "--pins is for analog"),
        ({"sensor": "mpu6050", "rate": 50}, "learned at 100 Hz"),
    ],
)
def test_refusals(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write_project(train(read_table(MOVES, rate=100)), tmp_path, **options)
    assert not list(tmp_path.iterdir())


# A stand-in for the SAMD core, whose Wire waits without limit while the clock line is low.
SAMD = """
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#define ARDUINO_ARCH_SAMD
#define F(text) text
enum { PIN_WIRE_SDA, PIN_WIRE_SCL, INPUT_PULLUP };
static bool shorted;
extern "C" int sysTickHook();
static void NVIC_SystemReset() { puts("restarts"); exit(0); }
static void pinMode(int, int) {}
static bool digitalRead(int) { return !shorted; }
static void delay(int ms) { while (ms--) sysTickHook(); }
static uint32_t micros() { return 0; }
static struct { void println(const char *text) { puts(text); } } Serial;
static struct {
  void begin() {} void setClock(long) {} void beginTransmission(int) {} void write(int) {}
  int endTransmission(bool = true) { while (shorted) delay(1); return 0; }
  int requestFrom(int, int count) { return count; }
  int read() { return 1; }
} Wire;
#include "sensors.h"
int main() {
  Reading readings[READINGS];
  shorted = true;
  beginSensors();
  takeReadings(readings);
  shorted = false;
  beginSensors();
  delay(5000);
  if (takeReadings(readings)) puts("reads");
  shorted = true;
  takeReadings(readings);
}
"""


def test_a_stuck_bus_does_not_hang_a_samd_board(tmp_path):
    sensors = Sensors.made(find_sensor("mpu6050"), BOARDS["mkrzero"], AXES)
    for name, text in {"Arduino.h": "", "Wire.h": "", "sensors.h": sensors.text, "main.cpp": SAMD}.items():
        (tmp_path / name).write_text(text)
    subprocess.run(["g++", "-I.", "main.cpp", "-o", "main"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([tmp_path / "main"], text=True, timeout=20)
    assert printed.splitlines() == [NO_ANSWER, "reads", "restarts"]
