"""The virtual board: real firmware on a simulated chip, behind a serial port."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from treegen.boards import HERTZ, Board
from treegen.device.cache import cached
from treegen.device.processes import run_tool
from treegen.device.simulate.port import behind_port
from treegen.errors import DeviceError
from treegen.files import bundled

CHIPS = ("atmega328p", "atmega644p", "atmega2560")  # those whose serial port works in simavr
ANALOG_CHANNELS = 16
LARGEST_READING = 1023
INSTALL = "sudo apt-get install g++ libsimavr-dev libelf-dev"
REAL_BOARD = "attach a real board and give --port auto"


@contextlib.contextmanager
def virtual_board(
    board: Board,
    image: str | None = None,
    *,
    bootloader: Path | None = None,
    analog: np.ndarray | None = None,
    motion: np.ndarray | None = None,
    realtime: bool = False,
) -> Iterator[str]:
    """Run a Build's image, and yield the name of the board's port. Opening the port resets the board.

    `analog` is (readings, channels): each analogRead takes its channel's next reading, round and round.
    `motion` is (readings, 6) for an MPU-6050, which loses power for a moment at a row with NaN.
    The board runs as fast as it can while its port is busy, unless `realtime` is set.
    """
    command: list[str | Path] = [simulator(), "-m", board.mcu, "-f", str(HERTZ)]
    if realtime:
        command.append("-r")
    with tempfile.TemporaryDirectory(prefix="treegen-") as scratch:
        if bootloader:
            command += ["-b", bootloader]
        if analog is not None:
            command += ["-a", Path(scratch, "analog")]
            np.pad(analog, [(0, 0), (0, ANALOG_CHANNELS - analog.shape[1])]).astype("u2").tofile(command[-1])
        if motion is not None:
            command += ["-i", Path(scratch, "motion")]
            np.c_[np.nan_to_num(motion), np.isnan(motion).any(axis=1)].astype("i2").tofile(command[-1])
        if image:
            command.append(Path(scratch, "program.hex"))
            Path(command[-1]).write_text(image)
        with behind_port(command) as port:
            yield port


def simulator() -> Path:
    """The simulator, built on first use. It is a program of its own because libsimavr is under the GPL."""
    compiler = _compiler("cc")
    source = bundled("firmware") / "simulator" / "simulator.c"

    def make(folder: Path) -> None:
        run_tool(
            [compiler, "-O2", source, "-o", folder / "simulator", "-lsimavr", "-lelf"],
            f"The virtual board needs libsimavr. Run `{INSTALL}`, or {REAL_BOARD}. The compiler said:",
        )

    # The recipe includes the system, so an upgrade that changes the library's layout builds it again.
    header = Path("/usr/include/simavr/sim_avr.h")
    sources = source.read_bytes() + source.with_name("mpu6050.h").read_bytes()
    recipe = (sources, os.uname().machine, header.exists() and header.read_bytes())
    return cached("simulator", recipe, make) / "simulator"


def _compiler(name: str) -> str:
    if sys.platform == "win32":
        raise DeviceError(f"Windows has no virtual board with sensors. Use WSL, or {REAL_BOARD}.")
    if not (path := shutil.which(name)):
        raise DeviceError(f"The virtual board needs a compiler. Run `{INSTALL}`, or {REAL_BOARD}.")
    return path
