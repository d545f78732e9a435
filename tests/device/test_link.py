"""Each fault ends in the right verdict or a clear error."""

import contextlib
import errno
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.device.projects import labelled_model, spoil
from tests.device.relay import BOOT_LOG, Relay
from treegen.boards import BOARDS
from treegen.device import validate
from treegen.device.link import frames, ports
from treegen.device.link.protocol import Link
from treegen.device.platformio import flash
from treegen.device.project import write_project
from treegen.device.simulate.virtual import behind_port, virtual_board
from treegen.errors import DeviceError
from treegen.files import bundled
from treegen.model.file import fingerprint

RATE = 1 / 500
awkward_bytes = st.lists(st.sampled_from([0x9E, 0x9D, 0xBE, 0xBD, 0, 10]), min_size=1, max_size=80).map(bytes)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(validate, "GIVE_UP", 3)


@given(awkward_bytes | st.binary(min_size=1))
def test_frames_fit_the_receive_buffer_and_come_back_whole(data):
    frame, count = frames.pack_most(b"D\x9e\x9d", data)
    assert count > 0 and len(frame) <= 63 and frame.index(frames.END) == len(frame) - 1
    assert frames.unpack(frame[:-1]) == b"D\x9e\x9d" + data[:count]


@pytest.mark.parametrize("seed", range(4))
def test_noise_damage_and_a_reset_leave_a_pass_a_pass(uno, port, seed):
    with Relay(port, seed, RATE, BOOT_LOG, {500 + 200 * seed: "reset"}) as relay:
        found = validate.validate(uno.folder, relay.port)
    assert relay.faults and found.retries and not relay.events
    assert found.passed and found.accuracy == 0.75


def test_wide_rows_on_a_bad_line_give_exactly_the_true_mismatches(tmp_path):
    model = labelled_model(input_type="float", width=300, rows=8, trees=1, leaves=3)
    spoil(write_project(model, tmp_path), "answer ^ (x[299] > 0)")
    with (
        virtual_board(BOARDS["uno"], flash(tmp_path).image) as port,
        Relay(port, 0, RATE, BOOT_LOG, {3000: "reset"}) as relay,
        contextlib.closing(ports.Port(relay.port)) as line,
    ):
        answers = Link(line, fingerprint(model), 60).ask(model.holdout.x.astype("f4"))
    spoilt = model.holdout.x[:, 299] > 0
    assert spoilt.any() and (answers == model.answers(model.holdout.x) ^ spoilt).all()


def test_a_slow_model_never_overruns_the_receive_buffer(tmp_path):
    model = labelled_model(input_type="uint8", width=1, rows=200)
    spoil(write_project(model, tmp_path), "(__builtin_avr_delay_cycles(100000), answer)")
    with (
        virtual_board(BOARDS["uno"], flash(tmp_path).image, realtime=True) as port,
        contextlib.closing(ports.Port(port)) as line,
    ):
        link, heard, read = Link(line, fingerprint(model), 60), bytearray(), line.read
        line.read = lambda: heard.extend(data := read()) or data
        answers = link.ask(model.holdout.x.astype("u1"))
    assert (answers == model.answers(model.holdout.x)).all()
    assert b"x" not in map(frames.unpack, bytes(heard).split(frames.END))  # no frame was refused


def test_a_stream_longer_than_its_positions_and_mostly_data(uno, port):
    x = np.tile(uno.model.holdout.x, (80, 1))
    with Relay(port) as relay, contextlib.closing(ports.Port(relay.port)) as line:
        answers = Link(line, fingerprint(uno.model), 60).ask(records := x.astype("<i2"))
    assert records.nbytes > 1 << 16 and (answers == uno.model.answers(x)).all()
    assert records.nbytes / relay.sent > 0.8


@pytest.mark.parametrize(("event", "message"), [("unplug", "Lost the board"), ("mute", "stopped answering")])
def test_a_board_that_goes_away(uno, port, impatient, event, message):
    with Relay(port, events={400: event}) as relay, pytest.raises(DeviceError, match=message):
        validate.validate(uno.folder, relay.port)


@pytest.mark.parametrize(
    ("sketch", "message"),
    [
        ("time.sleep(60)", "It sent nothing"),
        ("os.write(1, b'temperature: 21.5\\r\\n'); time.sleep(0.01)", "temperature.*another sketch"),
        ("os.write(1, os.urandom(64)); time.sleep(0.01)", "another sketch"),
        ("os.write(1, os.read(1, 64))", "another sketch"),
    ],
    ids=["silent", "talking", "babbling", "echoing"],
)
def test_another_sketch(uno, impatient, sketch, message):
    program = f"import os, time\nwhile True:\n try: {sketch}\n except OSError: time.sleep(0.01)"
    with (
        behind_port([sys.executable, "-S", "-c", program]) as port,
        pytest.raises(DeviceError, match=message),
    ):
        validate.validate(uno.folder, port)


@pytest.mark.parametrize("use", [validate.validate, flash])
def test_ports_that_are_busy_missing_or_no_port(uno, port, tmp_path, use):
    with contextlib.closing(ports.Port(port)), pytest.raises(DeviceError, match="busy"):
        use(uno.folder, port)
    with pytest.raises(DeviceError, match="There is no port"):
        use(uno.folder, tmp_path / "ttyACM9")
    (tmp_path / "file").write_text("mine")
    with pytest.raises(DeviceError, match="as a serial port"):
        use(uno.folder, tmp_path / "file")
    assert (tmp_path / "file").read_text() == "mine"


def test_a_forbidden_port(port, monkeypatch):
    def refuse(*arguments):  # as the system does, which root would never see
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    with monkeypatch.context() as patch, pytest.raises(DeviceError, match="dialout"):
        patch.setattr(os, "open", refuse)
        ports.Port(port)


def test_auto_takes_the_one_usb_port(monkeypatch):
    class Listed(SimpleNamespace):
        def __lt__(self, other):
            return self.device < other.device

    listed = [Listed(device="builtin", vid=None, description="")]
    monkeypatch.setattr(ports, "comports", lambda: listed)
    with pytest.raises(DeviceError, match="No board is attached"):
        ports.choose_port("auto")
    listed.append(Listed(device="first", vid=0x2341, description="Uno"))
    assert ports.choose_port("auto") == "first"
    listed.append(Listed(device="second", vid=0x1A86, description="CH340"))
    with pytest.raises(DeviceError, match=r"first \(Uno\), second \(CH340\)"):
        ports.choose_port("auto")


def test_a_board_may_return_from_an_upload_under_another_name(monkeypatch):
    seen = iter([{"other": "", "bootloader": ""}, {"other": ""}, *[{"other": "", "new": ""}] * 2])
    monkeypatch.setattr(ports, "attached", lambda: next(seen))
    assert ports.port_after_upload("old", {"old": "", "other": ""}) == "new"


def test_the_firmwares_parser_survives_fuzzing(tmp_path):
    firmware, program = bundled("firmware"), tmp_path / "fuzz"
    flags = (
        "-std=c++11 -O1 -Wall -Wextra -Werror -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all"
    )
    folders = [f"-I{firmware / name}" for name in ("bare", "harness")]
    source = Path(__file__).with_name("fuzz_harness.cpp")
    subprocess.run(["clang++", *flags.split(), *folders, source, "-o", program], check=True)
    done = subprocess.run([program, "-seed=1", "-runs=20000"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "Done 20000 runs" in done.stderr, done.stderr[-2000:]
