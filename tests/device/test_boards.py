"""What real boards need, tried against a made-up PlatformIO platform and made-up lists of ports."""

import json
import logging
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
import serial

from tests.device.projects import labelled_model, treegen
from treegen.boards import BOARDS, find_board
from treegen.device import platformio, processes
from treegen.device.link import ports
from treegen.device.project import write_project
from treegen.device.project.settings import read_settings
from treegen.device.sampling import ANALOG, check_sensor
from treegen.device.toolchains.targets import project_board
from treegen.errors import DeviceError, InputError

# Stands for `pio run`: it writes what it was given into the firmware.
FAKE_PLATFORMIO = """
import json, os, pathlib, sys
folder = pathlib.Path(os.environ["PLATFORMIO_BUILD_DIR"], sys.argv[sys.argv.index("-e") + 1])
folder.mkdir(parents=True)
given = {"arguments": sys.argv[1:], "flags": os.environ.get("PLATFORMIO_BUILD_FLAGS", "")}
(folder / "firmware.uf2").write_text(json.dumps(given))
sys.exit(int(os.environ.get("FAIL", 0)))
"""


class Listed(SimpleNamespace):
    def __lt__(self, other):
        return self.device < other.device


@pytest.fixture
def attached(monkeypatch):
    """The list of USB ports. They can all be opened, and PlatformIO is the fake."""
    listed = []
    monkeypatch.setattr(ports, "comports", lambda: listed)
    monkeypatch.setattr(serial.Serial, "open", lambda self: None)
    monkeypatch.setattr(serial.Serial, "set_low_latency_mode", lambda self, on: None)
    monkeypatch.setattr(ports, "RETURN_WAIT", 0)
    monkeypatch.setattr(platformio, "PLATFORMIO", FAKE_PLATFORMIO)
    monkeypatch.setattr(platformio.toolchain, "is_online", lambda: True)
    return listed


@pytest.mark.parametrize("board", ["pico", "teensy40", "bluepill_f103c8", "uno_r4_minima"])
def test_a_board_with_no_port_yet_is_flashed(tmp_path, attached, board):
    write_project(labelled_model(), tmp_path, board)
    result = treegen("flash", tmp_path, "--port", "auto")
    assert result.exit_code == 0 and "Flashed the board" in result.stdout
    assert "upload" in json.loads((tmp_path / "firmware/m.uf2").read_text())["arguments"]


def test_a_board_whose_uploader_needs_a_port_is_not(tmp_path, attached):
    write_project(labelled_model(), tmp_path, "nano33ble")
    with pytest.raises(DeviceError, match="No board is attached"):
        platformio.flash(tmp_path, "auto")


def test_firmware_outlives_a_failed_upload_but_not_its_model(tmp_path, attached, monkeypatch):
    write_project(labelled_model(), tmp_path, "pico")
    assert platformio.flash(tmp_path, sketch="m_example").files == (tmp_path / "firmware/m_example.uf2",)
    monkeypatch.setenv("FAIL", "1")
    with pytest.raises(DeviceError, match="Could not upload"):
        platformio.flash(tmp_path, "auto")
    assert (tmp_path / "firmware/m.uf2").exists()
    write_project(labelled_model(2), tmp_path, "pico")
    assert not list((tmp_path / "firmware").iterdir())


@pytest.mark.parametrize(("vendor", "is_native"), [(0x303A, True), (0x10C4, False)])
def test_an_esp32_s3_answers_on_the_socket_in_use(tmp_path, attached, monkeypatch, vendor, is_native):
    attached.append(Listed(device="port", vid=vendor, description=""))
    monkeypatch.setattr(ports, "port_after_upload", lambda name, before: name)
    write_project(labelled_model(), tmp_path, "esp32-s3-devkitc-1")
    flags = json.loads(platformio.flash(tmp_path, "auto").files[0].read_text())["flags"]
    assert ("-DARDUINO_USB_CDC_ON_BOOT=1" in flags) == is_native


@pytest.mark.parametrize(
    ("typed", "listed"),
    [("/dev/tty.usbmodem1", "/dev/cu.usbmodem1"), ("com5", "COM5"), (r"\\.\COM12", "COM12")],
)
def test_a_port_is_known_by_its_other_names(attached, typed, listed):
    attached.append(Listed(device=listed, vid=1, description=""))
    assert ports.find_port(typed) == listed


@pytest.mark.parametrize(("board", "raised"), [("esp32cam", False), ("esp32dev", True)])
def test_dtr_and_rts_are_set_before_the_port_opens(tmp_path, attached, monkeypatch, board, raised):
    write_project(labelled_model(), tmp_path, board)
    seen = []
    monkeypatch.setattr(serial.Serial, "open", lambda self: seen.append((self.dtr, self.rts)))
    ports.Port("port", raise_lines=read_settings(tmp_path).raise_lines)
    assert seen == [(raised, raised)]


def test_progress_without_a_newline_is_a_sign_of_life(monkeypatch):
    monkeypatch.setattr(processes, "LONGEST_SILENCE", 1.5)
    download = "import time\nfor _ in range(10): print(end=' 10%', flush=True); time.sleep(0.2)"
    assert processes.run_tool([sys.executable, "-S", "-c", download], "").count("10%") == 10


@pytest.mark.parametrize(("board", "needs"), [("adafruit_clue_nrf52840", True), ("nano33ble", False)])
def test_adafruits_core_gets_its_usb_library(tmp_path, board, needs):
    write_project(labelled_model(), tmp_path, board)
    assert {"<Adafruit_TinyUSB.h>" in path.read_text() for path in tmp_path.glob("*/*.ino")} == {needs}


@pytest.mark.parametrize(
    ("board", "good", "bad"), [("nodemcuv2", "A0", "A1"), ("pico", "26", "A4"), ("esp32dev", "A3", "A1")]
)
def test_pins_are_those_of_the_board(board, good, bad):
    check_sensor(BOARDS[board], ANALOG, [good])
    with pytest.raises(InputError, match=f"has no pin '{bad}'"):
        check_sensor(BOARDS[board], ANALOG, [bad])


@pytest.mark.parametrize(
    ("typed", "meant"), [("uno_r4", "uno_r4_minima or"), ("nano_33_ble", "nano33ble"), ("pico2", "rpipico2")]
)
def test_a_boards_common_name_leads_to_its_id(typed, meant):
    with pytest.raises(InputError, match=f"Give {meant}"):
        find_board(typed)


def test_only_a_slip_gets_a_suggestion(caplog):
    caplog.set_level(logging.WARNING)
    assert project_board("mkr_sharky").platform is None and "Did you mean" not in caplog.text
    assert project_board("rpipico2").platform is None and "have no Arduino" in caplog.text
    assert project_board("leonado").platform is None and "Did you mean leonardo?" in caplog.text


@pytest.mark.parametrize(("name", "board"), [("variant", "mkrzero"), ("Locale", "uno"), ("device", "pico")])
def test_a_name_that_would_hide_a_header_is_refused(tmp_path, name, board):
    with pytest.raises(InputError, match="would hide a header"):
        write_project(replace(labelled_model(), name=name), tmp_path, board)


def test_the_list_of_boards_gives_limits_and_pins():
    lines = {line.split()[0]: line for line in treegen("boards").stdout.splitlines()[1:]}
    assert list(lines) == list(BOARDS)
    assert lines["uno"].split() == ["uno", "AVR", "32,256", "28,756", "2,048", "A0", "to", "A5"]
