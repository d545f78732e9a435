import contextlib
import os
import resource
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.device.projects import treegen
from treegen.boards import BOARDS
from treegen.data.read.tables import read_table
from treegen.device.capture.lines import RowReader
from treegen.device.capture.record import record
from treegen.device.capture.recording import Recording
from treegen.device.link.ports import Port
from treegen.device.platformio import build
from treegen.device.simulate.port import behind_port
from treegen.device.simulate.virtual import virtual_board
from treegen.errors import DeviceError, InputError


def sketch(lines):
    """A board that prints `lines`, an expression over the count n, for as long as its port is open."""
    loop = f"for n in range(10**6):\n os.write(1, ({lines}).encode()); time.sleep(0.002)"
    wait = "p = select.poll(); p.register(1, 0)\nwhile p.poll(0): time.sleep(0.01)\ntime.sleep(0.3)"
    return behind_port([sys.executable, "-S", "-c", f"import os, select, time\n{wait}\n{loop}"])


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("1,-2.50,3e2", None),
        ("1\t-2.50\t3e2\t", None),
        ("  1 -2.50   3e2", None),
        ("1, -2.50, 3e2,", None),
        ("x:1,y:-2.50,z:3e2", ["x", "y", "z"]),
        ("x: 1\ty: -2.50\tz: 3e2", ["x", "y", "z"]),
        ("Tilt X = 1 deg | y = -2.50 m/s^2 | z=3e2\x00", ["Tilt X", "y", "z"]),
        ('{"x": 1, "acc": {"y": -2.50, "z": 3e2}}', ["x", "acc.y", "acc.z"]),
        ("x = 1 C\r\ny = -2.50 hPa, z: 3e2\r\n", ["x", "y", "z"]),
    ],
)
def test_the_ways_that_sketches_print(line, names):
    reader = RowReader()
    assert reader.feed(f"\n{line}\r\n".encode() * 3) == [("1", "-2.50", "3e2")] * 3
    assert (reader.names, reader.broken) == (names, 0)


@given(st.integers(1, 40))
def test_broken_lines_are_counted_however_the_bytes_arrive(step):
    good = b"10,20,30\r\n"
    broken = [
        b"10,20,3010,20,30",
        b"10,30",
        b"10,,30",
        b"10,2\xff,30",
        b"Sensor is ready",
        b"1,nan,3",
        b"1,2.0.1,3",
    ]
    stream = b"0,20,30\r\nax,ay,az\r\n" + b"".join(line + b"\r\n" + good for line in broken) + b"10,20,3"
    reader = RowReader()
    rows = [row for at in range(0, len(stream), step) for row in reader.feed(stream[at : at + step])]
    assert rows + reader.take() == [("10", "20", "30")] * 7
    assert (reader.broken, reader.names) == (7, ["ax", "ay", "az"])


def test_recordings_append_by_name_and_the_file_trains(tmp_path):
    path = tmp_path / "data.csv"
    Recording(path, "up, fast").append([("1", "2")] * 2, ["a", "b"])
    path.write_text(path.read_text().rstrip())  # as some editors leave it
    Recording(path, "down").append([("4", "3")], ["b", "a"])
    assert path.read_text() == 'a,b,label\n1,2,"up, fast"\n1,2,"up, fast"\n\n3,4,down\n'
    assert read_table(path).x.tolist() == [[1, 2], [1, 2], [3, 4]]
    before = path.read_text()
    for row, names in [(("1", "2", "3"), None), (("1", "2"), ["a", "c"])]:
        with pytest.raises(InputError, match="another file"):
            Recording(path, "down").append([row], names)
    assert path.read_text() == before


def test_a_file_keeps_one_rate(tmp_path):
    path = tmp_path / "data.csv"
    Recording(path, "up", rate=40).append([("1", "2")], None)
    Recording(path, "down", rate=40).append([("3", "4")], None)
    assert read_table(path).schema.rate == 40
    with pytest.raises(InputError, match="recorded at 40 Hz"):
        Recording(path, "up", rate=100)


def test_the_rate_of_a_users_sketch_is_measured(tmp_path, monkeypatch):
    near, far = os.openpty()
    clock = [0.0]
    monkeypatch.setattr("treegen.device.capture.record.time", SimpleNamespace(monotonic=lambda: clock[0]))

    def tick(rows, broken):
        clock[0] += 0.04
        os.write(near, b"\n1,2\n")

    record(os.ttyname(far), Recording(tmp_path / "out.csv", "on"), rows=60, time_rows=True, on_progress=tick)
    os.close(near)
    os.close(far)
    assert read_table(tmp_path / "out.csv").schema.rate == pytest.approx(25, rel=0.03)


def test_a_full_disk_leaves_no_torn_line(tmp_path):
    recording = Recording(tmp_path / "out.csv", "on")
    recording.append([("1", "2")], None)
    earlier = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (30, earlier[1]))
    try:
        with pytest.raises(InputError, match="1 rows are safe"):
            recording.append([("300", "400")] * 3, None)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, earlier)
    assert recording.path.read_text() == "x1,x2,label\n1,2,on\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--label =1+1 --port auto", "formula"),
        ("--label a", "--port"),
        ("--label a --simulate x.csv", "--pins"),
        ("--label a --simulate x.csv --pins A6", "A0 to A5"),
        ("--label a --simulate x.csv --pins A0,A0", "one name"),
        ("--label a --simulate x.csv --pins A0,A1 --rate 5000", "942"),
        ("--label a --simulate x.csv --pins A0 --board pico", "cannot be simulated"),
    ],
)
def test_bad_usage(tmp_path, arguments, message):
    result = treegen("capture", "-o", tmp_path / "out.csv", *arguments.split())
    assert result.exit_code == 2 and message in result.stderr and not (tmp_path / "out.csv").exists()


def test_simulated_pins_are_captured_exactly_and_on_time(tmp_path):
    readings = np.column_stack([np.arange(1024), np.arange(1024)[::-1]])
    np.savetxt(source := tmp_path / "sensor.csv", readings, "%d", ",", header="a,b")
    options = f"--label sweep --pins a3,A0 --rate 500 --seconds 2.048 --keep-sketch {tmp_path / 'sketch'}"
    result = treegen("capture", "-o", tmp_path / "out.csv", "--simulate", source, *options.split())
    assert result.exit_code == 0 and "1,024 rows" in result.stdout and "simulated" in result.stderr
    assert (tmp_path / "out.csv").read_text().startswith("A3,A0,label\n# rate: 500 Hz\n")
    found = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1, usecols=(0, 1))
    assert (found == np.roll(readings, -int(found[0, 0]), axis=0)).all()

    # The rate, by the board's own clock: print the time in place of a reading.
    ino = tmp_path / "sketch/capture/capture.ino"
    ino.write_text(ino.read_text().replace("(long)readings[at]", "millis()"))
    heard = b""
    with (
        virtual_board(BOARDS["uno"], build(ino.parents[1]).image) as name,
        contextlib.closing(Port(name)) as port,
    ):
        while heard.count(b"\n") < 504:
            heard += port.read()
    times = [int(line.split(b",")[0]) for line in heard.split()[1:502]]
    assert abs(times[500] - times[0] - 1000) <= 2


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_lost_when_it_is_stopped(tmp_path, how):
    path, deadline = tmp_path / "out.csv", time.monotonic() + 60
    with sketch("f'n:{n} twice:{2 * n}\\r\\n'") as port:
        command = [sys.executable, "-m", "treegen", "capture", "-o", path, "--label", "on", "--port", port]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            while not (path.exists() and path.stat().st_size > 300) and time.monotonic() < deadline:
                time.sleep(0.05)
            process.send_signal(how)
            said = process.stdout.read()
    heading, *rows = [line for line in path.read_text().splitlines() if line[0] != "#"]
    first = int(rows[0].split(",")[0])
    assert heading == "n,twice,label" and rows == [f"{n},{2 * n},on" for n in range(first, first + len(rows))]
    if how == signal.SIGINT:
        assert process.returncode == 0 and f"Added {len(rows):,} rows" in said


def test_an_unplugged_cable_loses_nothing(tmp_path):
    near, far = os.openpty()
    steps = iter([b"\n1,2\n3,4\n5,", b"", b"", None])

    def cable(rows, broken):
        os.close(near) if (data := next(steps)) is None else os.write(near, data)

    with pytest.raises(DeviceError, match=r"Lost the board.*2 rows are safe"):
        record(os.ttyname(far), Recording(tmp_path / "out.csv", "on"), on_progress=cable)
    os.close(far)
    assert (tmp_path / "out.csv").read_text() == "x1,x2,label\n1,2,on\n3,4,on\n"


def test_a_sketch_that_prints_no_numbers(tmp_path):
    with sketch("'Hello world\\n'") as port:
        result = treegen(
            "capture", "-o", tmp_path / "out.csv", "--label", "a", "--port", port, "--timeout", 3
        )
    assert result.exit_code == 3 and "Hello world" in result.stderr and "--baud" in result.stderr
