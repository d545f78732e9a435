import http.server
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from tests.device.projects import labelled_model, spoil, treegen
from treegen.boards import BOARDS, SKETCH_RAM
from treegen.device import processes
from treegen.device.platformio import build, flash
from treegen.device.project import write_project
from treegen.device.simulate.virtual import virtual_board
from treegen.device.toolchains import choice as toolchain
from treegen.device.toolchains import system as system_toolchain
from treegen.device.validate import validate
from treegen.errors import DeviceError, DoesNotFit, InputError

BOOTLOADERS = system_toolchain.ARDUINO_ROOT / "bootloaders"


def optiboot(folder):
    """Debian's own image overflows its 512 bytes, so build one that does not blink."""
    flags = "-Os -mmcu=atmega328p -DF_CPU=16000000L -DLED_START_FLASHES=0 -DBAUD_RATE=115200 -nostartfiles"
    places = "-Wl,--section-start=.text=0x7e00 -Wl,--section-start=.version=0x7ffe -Wl,--relax -nostdlib"
    source, elf, image = BOOTLOADERS / "optiboot/optiboot.c", folder / "boot.elf", folder / "boot.hex"
    subprocess.run(["avr-gcc", *flags.split(), *places.split(), source, "-o", elf], check=True)
    subprocess.run(["avr-objcopy", "-j", ".text", "-O", "ihex", elf, image], check=True)
    return image


@pytest.mark.parametrize("board", ["uno", "megaatmega2560"])
def test_upload_through_the_real_bootloader(tmp_path, board):
    bootloader = optiboot(tmp_path) if board == "uno" else BOOTLOADERS / "stk500v2/stk500boot_v2_mega2560.hex"
    write_project(labelled_model(), tmp_path, board)
    with virtual_board(BOARDS[board], bootloader=bootloader) as port:
        flashed = treegen("flash", tmp_path, "--port", port)
        assert flashed.exit_code == 0, flashed.stderr
        found = validate(tmp_path, port)
    assert found.passed and f"{found.sketch_flash:,} bytes of flash" in flashed.stdout


def test_the_harness_is_small(uno, tmp_path):
    project = write_project(uno.model, tmp_path)
    project.header.write_text(
        "#include <stdint.h>\ntypedef int16_t m_input_t;\ntypedef uint8_t m_answer_t;\n"
        "#define m_INPUTS 8\n#define m_HASH 0x12345678\n#define m_predict(x) (x)[0]\n"
    )
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty/empty.ino").write_text("void setup() {}\nvoid loop() {}\n")
    harness, empty = build(tmp_path), build(tmp_path, "empty")
    assert harness.flash - empty.flash < 3000 and harness.ram - empty.ram - 16 < 300


@pytest.mark.parametrize("board", ["nanoatmega328", "micro", "megaatmega2560"])
def test_what_a_board_sets_aside_covers_the_sketch(tmp_path, board):
    project = write_project(labelled_model(input_type="float", style="regression"), tmp_path, board, "size")
    built = flash(tmp_path)
    assert built.flash - project.flash <= BOARDS[board].sketch_flash - 150  # room for other compilers
    assert built.ram - 8 * 4 <= SKETCH_RAM - 100  # room for the harness's stack and an interrupt


@pytest.mark.parametrize("words", [16000, 70000])  # past the bootloader's start, and past the linker's limit
def test_a_sketch_that_outgrows_the_board_is_refused_plainly(tmp_path, monkeypatch, words):
    spoil(write_project(labelled_model(), tmp_path), f'({{ asm volatile(".skip {2 * words}"); answer; }})')
    monkeypatch.chdir(tmp_path)
    (tmp_path / "click.py").write_text("raise SystemExit('not for PlatformIO to import')")
    with pytest.raises(DoesNotFit, match=r"bytes.*--optimize size"):
        flash(".")


def test_a_compile_error_names_the_users_file(tmp_path):
    project = write_project(labelled_model(), tmp_path)
    project.header.write_text("#error mine\n")
    result = treegen("flash", tmp_path)
    assert result.exit_code == 3 and f"{project.header}:1" in result.stderr


@pytest.mark.parametrize(
    ("board", "error", "message"),
    [
        ("attiny85", InputError, "only a header"),
        ("unheard_of", InputError, "pio boards unheard_of"),
        ("esp32dev", DeviceError, "must download the espressif32 platform"),
    ],
)
def test_what_cannot_be_built_says_why_at_once(tmp_path, monkeypatch, board, error, message):
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path / "home"))
    write_project(labelled_model(), tmp_path, board)
    with pytest.raises(error, match=message):
        flash(tmp_path)


def test_platformios_own_toolchain_comes_first_once_it_is_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path))
    for path in ["platforms/atmelavr", *(f"packages/{name}" for name in toolchain.AVR_PACKAGES)]:
        assert "system" in toolchain.choose("atmelavr", "uno").title
        (tmp_path / path).mkdir(parents=True)
    assert "own" in toolchain.choose("atmelavr", "uno").title
    assert "system" in toolchain.choose("atmelavr", "uno", uploading=True).title


def test_downloads_start_only_if_the_registry_answers(tmp_path, monkeypatch):
    monkeypatch.delenv("TREEGEN_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path))
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as registry:
        monkeypatch.setattr(toolchain, "REGISTRY", f"http://127.0.0.1:{registry.server_port}")
        threading.Thread(target=registry.handle_request, daemon=True).start()
        assert "own" in toolchain.choose("espressif32", "esp32dev").title
    with socket.create_server(("127.0.0.1", 0)) as mute:
        monkeypatch.setattr(toolchain, "REGISTRY", f"http://127.0.0.1:{mute.getsockname()[1]}")
        monkeypatch.setattr(toolchain, "REGISTRY_WAIT", 0.3)
        stuck = "echo 'Tool Manager: Installing platformio/tool-avrdude @ ~1.60300.0'; sleep 600"
        with pytest.raises(DeviceError, match="must download platformio/tool-avrdude"):
            processes.run_tool(["sh", "-c", stuck], "", on_line=toolchain.watch)


def test_a_tool_that_falls_silent_is_stopped(monkeypatch):
    monkeypatch.setattr(processes, "LONGEST_SILENCE", 0.3)
    with pytest.raises(DeviceError, match="was stopped"):
        processes.run_tool(["sleep", "600"], "It failed.")


def running(marker):
    """The command lines of the processes that inherited this mark."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if str(marker).encode() in (process / "environ").read_bytes():
                found.append((process / "cmdline").read_text())
        except OSError:
            continue
    return found


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("stage", "how"),
    [("scons.py", signal.SIGKILL), ("simulator\0-m", signal.SIGKILL), ("scons.py", signal.SIGINT)],
)
def test_nothing_outlives_treegen(tmp_path, stage, how):
    project = write_project(labelled_model(), tmp_path)
    project.header.with_suffix(".ino").write_text("void setup() {}\nvoid loop() {}\n")  # never answers
    if stage == "scons.py":
        with (tmp_path / "platformio.ini").open("a") as ini:
            ini.write("extra_scripts = pre:wait.py\n")
        (tmp_path / "wait.py").write_text("import time\ntime.sleep(600)\n")
    command = [sys.executable, "-m", "treegen", "validate", tmp_path]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job would ignore it
    with subprocess.Popen(command, env=env, preexec_fn=heed) as process:
        try:
            eventually(lambda: any(stage in line for line in running(tmp_path)))
        finally:
            process.send_signal(how)
    eventually(lambda: not running(tmp_path))


def test_two_runs_at_once_share_a_project_and_a_cold_cache(uno, tmp_path, monkeypatch):
    monkeypatch.setenv("TREEGEN_CACHE", str(tmp_path))
    with ThreadPoolExecutor() as pool:
        assert [found.passed for found in pool.map(validate, [uno.folder] * 2)] == [True, True]
    assert sorted(path.name.split("-")[0] for path in tmp_path.iterdir()) == ["platformio", "simulator"]


def test_doctor_says_how_to_get_what_is_missing(tmp_path, monkeypatch):
    assert "ok      Virtual board" in treegen("doctor").stdout
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "yasimavr", None)
    report = treegen("doctor").stdout
    assert "missing Virtual board" in report and "libsimavr-dev" in report and "gcc-avr" in report
