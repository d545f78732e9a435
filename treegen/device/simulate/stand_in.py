"""What runs a project when no board is attached."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from treegen.boards import BOARDS, SKETCH_RAM, Board, find_board
from treegen.codegen.push import window_ram
from treegen.codegen.render import render
from treegen.device.link.ports import BAUD
from treegen.device.platformio import build, read_settings
from treegen.device.project import Project, validation_sketch
from treegen.device.simulate.virtual import CHIPS, desktop_board, simulator, virtual_board
from treegen.files import write_atomically
from treegen.model.model import Model
from treegen.progress import log


@dataclass(frozen=True)
class Device:
    port: str
    title: str
    baud: int = BAUD
    simulated: bool = True
    has_clock: bool = True  # the times that it gives say something about the project's board
    sizes: tuple[int | None, int | None] | None = None  # flash and RAM, where its own are not the board's


@contextlib.contextmanager
def virtual_device(project: Project, model: Model) -> Iterator[Device]:
    """Build what is in the project now, and run it on its own chip or the nearest thing to it."""
    board, name = project.board, project.name
    if board.has_serial:  # the user may have named another in platformio.ini
        board = find_board(read_settings(project.folder).board)
    if not board.is_avr:
        log.info(
            "The board %s cannot be simulated, so its sketch runs on this computer. That checks the code, "
            "not its size or speed there; --port does that.",
            board.id,
        )
        with desktop_board(project.header.with_suffix(".ino")) as port:
            yield Device(port, f"this computer, in place of the {board.title}", has_clock=False)
        return

    simulator()  # fail before the build if there is none
    if board.mcu in CHIPS:
        log.info("No --port was given, so this is the virtual board: a simulated %s.", board.title)
        with virtual_board(board, build(project.folder, name).image) as port:
            yield Device(port, f"a simulated {board.title}")
        return

    uno = BOARDS["uno"]
    row = len(model.schema.inputs) * model.input_type.size + window_ram(model)
    chip = uno if row + (project.stack or 0) + SKETCH_RAM <= (uno.ram or 0) else BOARDS["megaatmega2560"]
    log.info("The %s cannot be simulated, so a virtual %s runs its code.", board.title, chip.title)
    own = build(project.folder, name) if board.has_serial else None
    with virtual_board(chip, _image_for(chip, project, model)) as port:
        title = f"a simulated {chip.title}, in place of the {board.title}"
        yield Device(port, title, sizes=(own.flash, own.ram) if own else (None, None))


def _image_for(chip: Board, project: Project, model: Model) -> str | None:
    with tempfile.TemporaryDirectory(prefix="treegen-") as scratch:
        folder, name = Path(scratch), project.name
        ini = render("project/platformio.ini.j2", sketch=name, board=chip, baud=BAUD)
        write_atomically(folder / "platformio.ini", ini)
        for file, text in validation_sketch(model, chip).items():
            write_atomically(folder / name / file, text)
        shutil.copytree(project.header.parent, folder / name, dirs_exist_ok=True)
        return build(folder).image
