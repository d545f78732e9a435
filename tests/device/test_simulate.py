"""The virtual boards other than simavr's: 32-bit cores, yasimavr, and what stands in when one is missing."""

import shutil

import pytest

from tests.device.projects import labelled_model, spoil, treegen
from treegen.boards import BOARDS, CORTEX_M0PLUS
from treegen.device.project import write_project
from treegen.device.simulate import avr, cores, desktop, port
from treegen.device.toolchains.compilers import find_compiler
from treegen.device.validate import validate
from treegen.errors import DeviceError

# 500 instructions of two bytes each, and 100 bytes of stack.
NOPS = "nop\\n" * 500  # a line each, since the compiler judges the length of assembly by its lines
DELAY = f'({{ volatile char room[100]; room[0] = 1; asm volatile("{NOPS}"); answer; }})'


@pytest.mark.parametrize("board", ["bluepill_f103c8", "nano33ble", "teensy41", "esp32-c3-devkitm-1"])
def test_a_32_bit_board_runs_on_its_own_core(tmp_path, board):
    write_project(labelled_model(input_type="float"), tmp_path, board)
    found = validate(tmp_path)
    assert found.passed and BOARDS[board].core.title in found.device
    assert found.model_flash > 0 and found.instructions > 10 and found.microseconds is None


def test_flash_ram_and_instructions_are_measured(tmp_path):
    project = write_project(labelled_model(), tmp_path, "pico")
    before = validate(tmp_path)
    spoil(project, DELAY)
    after = validate(tmp_path)
    assert 500 <= after.instructions - before.instructions < 520
    assert 1000 <= after.model_flash - before.model_flash < 1100  # branches over the delay get longer
    assert 100 <= after.model_ram <= before.model_ram + 130


def test_an_unaligned_read_crashes_a_cortex_m0(tmp_path):
    read = '({ int value; asm volatile("ldr %0, [%1]" : "=l"(value) : "l"((const char *)x + 1)); answer; })'
    spoil(write_project(labelled_model(), tmp_path, "pico"), read)
    with pytest.raises(DeviceError, match="crashed"):
        validate(tmp_path)


def test_xtensa_gets_its_compiled_size(tmp_path):
    write_project(labelled_model(), tmp_path, "esp32dev")
    found = validate(tmp_path)
    assert found.passed and found.model_flash > 0 and found.instructions is None
    assert "xtensa" in found.compiler and "this computer" in found.device


def test_without_a_cross_compiler_this_computer_stands_in_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(cores, "find_compiler", lambda core: None)
    write_project(labelled_model(), tmp_path, "pico")
    result = treegen("validate", tmp_path)
    assert result.exit_code == 0 and "no compiler for the Cortex-M0+" in result.stderr
    assert "this computer, in place of" in result.stdout and "instructions" not in result.stdout


def test_platformios_compiler_comes_before_the_systems(tmp_path, monkeypatch):
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path))
    own = tmp_path / "packages/toolchain-gccarmnoneeabi@1.70201.0/bin/arm-none-eabi-gcc"
    own.parent.mkdir(parents=True)
    own.symlink_to(shutil.which(own.name))
    assert find_compiler(CORTEX_M0PLUS).command[0] == str(own)


def test_yasimavr_serves_through_a_socket_as_on_windows(uno, monkeypatch):
    by_simavr = validate(uno.folder)
    monkeypatch.setattr(avr, "has_simavr", lambda: False)
    monkeypatch.setattr(port, "HAS_PTYS", False)
    found = validate(uno.folder)
    assert found.passed and {found.device} == {check.device for check in found.checks} == {by_simavr.device}
    assert found.microseconds == pytest.approx(by_simavr.microseconds, rel=0.1)


@pytest.mark.usefixtures("no_avr_simulator")
def test_with_no_avr_simulator_and_no_compiler_of_its_own_a_core_stands_in(uno, monkeypatch):
    monkeypatch.setattr(desktop, "has_compiler", lambda: False)
    found = validate(uno.folder)
    assert found.passed and found.device == "a simulated Cortex-M4F, in place of the Arduino Uno"
    assert found.sketch_flash == uno.build.flash and found.microseconds is None
