"""What runs a project when no board is attached: its own chip, or the nearest thing to it."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from treegen.boards import AVR, BOARDS, CORTEX_M4F, RV32, SKETCH_RAM, Board
from treegen.codegen.push import window_ram
from treegen.codegen.render import render
from treegen.device.link.ports import BAUD
from treegen.device.platformio import build
from treegen.device.project import Project, validation_sketch
from treegen.device.simulate import avr, cores, desktop
from treegen.device.toolchains.compilers import find_compiler
from treegen.errors import DeviceError
from treegen.files import write_atomically
from treegen.model.model import Model
from treegen.progress import log

UNO = BOARDS["uno"]
MEGA = BOARDS["megaatmega2560"]
# It runs an Uno's assembly with twice the room, where a Mega would run the header's far slower C.
ROOMY_UNO = replace(UNO, title="ATmega644P", mcu="atmega644p", flash=65536, ram=4096)


class NothingToRunOn(DeviceError):
    """This computer has no simulator and compiler that could stand in for a board."""


@dataclass(frozen=True)
class Device:
    port: str
    title: str
    baud: int = BAUD
    raise_lines: bool = True
    simulated: bool = True
    has_clock: bool = True  # the times that it gives say something about the project's board
    sizes: tuple[int | None, int | None] | None = None  # flash and RAM, where its own are not the board's


@contextlib.contextmanager
def virtual_device(project: Project, board: Board, model: Model) -> Iterator[Device]:
    """Build what is in the project now, and run it as `board` would."""
    if not board.is_avr:
        with _portable_device(project.header.with_suffix(".ino"), board, announce=True) as device:
            yield device
        return

    own = build(project.folder, project.name) if board.has_serial else None
    if own and board.mcu in avr.chips():
        log.info("No --port was given, so this is the virtual board: a simulated %s.", board.title)
        with avr.virtual_chip(board, own.image) as port:
            yield Device(port, f"a simulated {board.title}")
        return

    sizes = (own.flash, own.ram) if own else (None, None)
    ram = len(model.schema.inputs) * model.input_type.size + window_ram(model) + (project.stack or 0)
    fits_uno = ram + SKETCH_RAM <= (UNO.ram or 0) and (board.flash or 0) <= (UNO.flash or 0)
    chip = UNO if fits_uno else MEGA
    with _copy_for(chip, project, model) as folder:
        if chip.mcu in avr.chips():
            log.info("The %s cannot be simulated, so a virtual %s runs its code.", board.title, chip.title)
            with avr.virtual_chip(chip, build(folder).image) as port:
                yield Device(port, f"a simulated {chip.title}, in place of the {board.title}", sizes=sizes)
        else:
            sketch = folder / project.name / f"{project.name}.ino"
            with _portable_device(sketch, board, announce=True, sizes=sizes) as device:
                yield device


@contextlib.contextmanager
def bare_device(sketch: Path, board: Board, stack: int) -> Iterator[Device]:
    """Run a sketch that needs only a serial port. One that outgrows an AVR moves to the next best thing."""
    own = board if board.mcu in avr.chips() else UNO
    chips = [own] if own.mcu == MEGA.mcu else [own, ROOMY_UNO, MEGA]
    for chip in chips if board.is_avr else ():
        if chip.mcu in avr.chips() and find_compiler(AVR) and (image := avr.bare_image(chip, sketch, stack)):
            with avr.virtual_chip(chip, image) as port:
                yield Device(port, f"a simulated {chip.title}", has_clock=False)
            return
    with _portable_device(sketch, board) as device:
        yield device


@contextlib.contextmanager
def _portable_device(
    sketch: Path, board: Board, announce: bool = False, sizes: tuple[int | None, int | None] | None = None
) -> Iterator[Device]:
    """Run the header's portable C on the board's own core, or else on this computer, or else on any core."""
    obstacle = _obstacle(board)
    if board.core and not obstacle:
        title = f"a simulated {board.core.title}, the core of the {board.title}"
        running = cores.virtual_core(board.core, sketch)
        message = f"No --port was given, so this is the virtual board: {title}."
    else:
        if desktop.has_compiler():
            where = "this computer"
            running = desktop.desktop_board(sketch)
        elif core := next((core for core in (CORTEX_M4F, RV32) if not cores.obstacle(core)), None):
            where = f"a simulated {core.title}"
            running = cores.virtual_core(core, sketch)
        else:
            raise NothingToRunOn(
                f"{obstacle} Nothing else here can run the sketch. Attach a real board and give --port auto."
            )
        title = f"{where}, in place of the {board.title}"
        message = (
            f"{obstacle} So the sketch runs on {where}. That checks the portable C, and not how the board "
            "runs it; --port does that."
        )
    if announce:
        log.info("%s", message)
    with running as port:
        yield Device(port, title, has_clock=False, sizes=sizes)


def _obstacle(board: Board) -> str | None:
    """Why the board's own core cannot run the header's portable C here. None if it can."""
    if board.is_avr and not avr.chips():
        return avr.obstacle()
    if board.core is None or board.core.family == AVR.family:
        return f"The board {board.id} cannot be simulated here."
    return cores.obstacle(board.core)


@contextlib.contextmanager
def _copy_for(chip: Board, project: Project, model: Model) -> Iterator[Path]:
    """The project's validation sketch in a project for another chip."""
    with tempfile.TemporaryDirectory(prefix="treegen-") as scratch:
        folder = Path(scratch)
        name = project.name
        ini = render("project/platformio.ini.j2", sketch=name, board=chip, baud=BAUD)
        write_atomically(folder / "platformio.ini", ini)
        for file, text in validation_sketch(model, chip).items():
            write_atomically(folder / name / file, text)
        shutil.copytree(project.header.parent, folder / name, dirs_exist_ok=True)
        yield folder
