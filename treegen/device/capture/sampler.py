"""The sketch that prints analog pins at a fixed rate, and readings to simulate it with."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from treegen.boards import Board
from treegen.codegen.render import render
from treegen.device.link.ports import BAUD
from treegen.device.platformio import build, flash_and_find
from treegen.device.project import MANIFEST
from treegen.device.project.generated import write_generated
from treegen.device.sampling import check_sampling
from treegen.device.simulate.virtual import CHIPS, LARGEST_READING, virtual_board
from treegen.device.toolchains.targets import project_board
from treegen.errors import InputError

SKETCH = "capture"


def write_sampler(folder: Path, board: Board, pins: Sequence[str], rate: float) -> None:
    check_sampling(board, pins, rate)
    values = {"board": project_board(board), "baud": BAUD}
    files = {
        f"{SKETCH}/{SKETCH}.ino": render(
            "project/capture.ino.j2", pins=pins, period=round(1e6 / rate), **values
        )
    }
    if not (folder / MANIFEST).exists():  # a model's project keeps its own settings
        files["platformio.ini"] = render("project/platformio.ini.j2", sketch=SKETCH, **values)
    write_generated(folder, files, force=False)


@contextlib.contextmanager
def sampling_board(
    board: Board, pins: Sequence[str], rate: float, port: str | None, simulate: Path | None, keep: Path | None
) -> Iterator[str]:
    """Put the sketch on the board at `port`, or on a virtual one fed from `simulate`, and yield its port."""
    with tempfile.TemporaryDirectory(prefix="treegen-") as scratch:
        folder = keep or Path(scratch)
        write_sampler(folder, board, pins, rate)
        if port:
            yield flash_and_find(folder, port, SKETCH)
            return
        assert simulate
        analog = simulated_readings(simulate, board, pins)
        with virtual_board(board, build(folder, SKETCH).image, analog=analog) as virtual_port:
            yield virtual_port


def simulated_readings(path: Path, board: Board, pins: Sequence[str]) -> np.ndarray:
    """(readings, channels) for `virtual_board`, from a CSV file whose first columns are for these pins."""
    if board.mcu not in CHIPS:
        raise InputError(f"The {board.title} cannot be simulated. Use --board uno, or a real board's --port.")
    try:
        columns = np.loadtxt(
            path, delimiter=",", skiprows=1, usecols=range(len(pins)), ndmin=2, encoding="utf-8"
        )
    except ValueError:
        columns = np.empty(0)
    if not (columns.size and ((columns >= 0) & (columns <= LARGEST_READING)).all()):
        raise InputError(
            f"{path} must be a CSV file with a heading, whose first {len(pins)} columns are readings from 0 "
            f"to {LARGEST_READING}."
        )
    analog = np.zeros((len(columns), board.analog_pins or 0))
    analog[:, [int(pin[1:]) for pin in pins]] = columns.round()
    return analog
