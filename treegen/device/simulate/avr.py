"""Running firmware on whichever AVR simulator this computer has, and building some without PlatformIO."""

from __future__ import annotations

import contextlib
import importlib.util
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from treegen.boards import AVR, Board
from treegen.device.processes import Command, run_tool
from treegen.device.simulate.cores import EXTRA, section_sizes
from treegen.device.simulate.port import behind_port, script
from treegen.device.simulate.virtual import CHIPS, INSTALL, simulator, virtual_board
from treegen.device.toolchains.compilers import find_compiler
from treegen.errors import DeviceError
from treegen.files import bundled

YASIMAVR_CHIPS = ("atmega328p",)
WAYS_OUT = {"linux": f" `{INSTALL}` adds one.", "win32": f" `{EXTRA}` adds one."}
TOO_BIG = re.compile(r"overflowed|not within region|will not fit|relocation truncated")


def has_simavr() -> bool:
    try:
        simulator()
    except DeviceError:
        return False
    return True


def chips() -> tuple[str, ...]:
    """The AVRs that can be simulated here."""
    if has_simavr():
        return CHIPS
    return YASIMAVR_CHIPS if importlib.util.find_spec("yasimavr") else ()


def obstacle() -> str:
    return "There is no AVR simulator." + WAYS_OUT.get(sys.platform, "")


@contextlib.contextmanager
def virtual_chip(board: Board, image: str | None) -> Iterator[str]:
    """Run Intel HEX on one of `chips`, and yield the name of its serial port."""
    if has_simavr():
        with virtual_board(board, image) as port:
            yield port
        return
    with tempfile.TemporaryDirectory(prefix="treegen-") as scratch:
        program = Path(scratch, "program.hex")
        program.write_text(image or "", encoding="ascii")
        with behind_port([*script("avr.py"), board.mcu, str(board.hertz), program]) as port:
            yield port


def bare_image(board: Board, sketch: Path, stack: int) -> str | None:
    """Intel HEX of a sketch that needs only a serial port. None if it and its `stack` outgrow the board."""
    compiler = find_compiler(AVR)
    shim = bundled("firmware") / "bare"
    assert compiler and board.flash and board.ram
    gcc = Path(compiler.command[0])
    with tempfile.TemporaryDirectory(prefix="treegen-") as scratch:
        program = Path(scratch, "program.elf")
        image = Path(scratch, "program.hex")
        flags: Command = [f"-mmcu={board.mcu}", "-std=gnu++11", "-Os", "-fno-exceptions", "-I", shim]
        try:
            sources: Command = ["-x", "c++", shim / "avr.cpp", sketch]
            run_tool([gcc, *flags, *sources, "-o", program], "The sketch does not compile:")
        except DeviceError as error:
            if TOO_BIG.search(str(error)):
                return None
            raise
        text, data, zeroed = section_sizes(program)
        if text + data > board.flash or data + zeroed + stack > board.ram:
            return None
        objcopy = gcc.with_name(gcc.name.replace("gcc", "objcopy"))
        run_tool([objcopy, "-O", "ihex", program, image], "The firmware could not be converted:")
        return image.read_text(encoding="ascii")
