"""The sketch that prints a project's sensors at a fixed rate, and readings to simulate them with."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from treegen.boards import Board, find_board
from treegen.codegen.render import render
from treegen.data.read.columns.numbers import only_numbers, read_numbers
from treegen.data.read.files import open_sources
from treegen.data.read.options import ReadOptions
from treegen.data.read.sheet import find_name
from treegen.device.link.ports import BAUD
from treegen.device.platformio import build, flash_and_find, read_settings
from treegen.device.project import MANIFEST, read_project
from treegen.device.project.generated import write_generated
from treegen.device.project.sensors import SENSORS, Sensors, asked_sensors, read_sensors, sensor_copies
from treegen.device.project.sketches import CAPTURE, capture_files
from treegen.device.sampling import ANALOG, AXES, MPU6050, check_sensor, find_sensor
from treegen.device.simulate.virtual import CHIPS, LARGEST_READING, virtual_board
from treegen.device.toolchains.targets import project_board
from treegen.errors import InputError
from treegen.model.file import load


@dataclass(frozen=True)
class Sampler:
    board: Board
    sensors: Sensors
    columns: list[str]
    rate: float | None  # that of the project's model, if there is one
    folder: Path | None  # the project that keeps the sketch


def choose_sampler(
    board_id: str | None,
    sensor: str | None,
    pins: Sequence[str] | None,
    columns: Sequence[str] | None,
    folder: Path | None,
) -> Sampler:
    """Return the board and sensors that were asked for, or else those of the project in `folder`."""
    built_in = find_sensor(sensor).built_in if sensor else None
    has_settings = folder is not None and (folder / "platformio.ini").is_file()
    own_board = read_settings(folder).board if folder and has_settings else None
    board = find_board(board_id or own_board or (built_in.board if built_in else "uno"))
    present = read_sensors(folder) if folder else None
    pins = [pin.upper() for pin in pins or ()]
    if sensor or pins:
        is_present = present and (present.pins == pins if pins else present.kind is find_sensor(str(sensor)))
        if is_present and not columns:
            sensors = present
        else:
            sensors = asked_sensors(board, sensor, pins, columns or pins, present)
    else:
        sensors = present
    if sensors is None:
        raise InputError(f"{folder} has no {SENSORS}. Say what to read with --sensor or --pins.")
    names = list(columns or (sensors.names if sensors is present else pins or sensors.names))
    has_model = folder is not None and (folder / MANIFEST).is_file()
    rate = load(read_project(folder).model_path).schema.rate if folder and has_model else None
    return Sampler(board, sensors, names, rate, folder)


def write_sampler(folder: Path, sampler: Sampler, rate: float) -> None:
    board = project_board(sampler.board)
    present = read_sensors(folder)
    copies = sensor_copies(folder)
    files = capture_files(sampler.sensors, board, rate) | dict.fromkeys(copies, sampler.sensors.text)
    if not (folder / MANIFEST).exists():  # a model's project keeps its own settings
        files["platformio.ini"] = render(
            "project/platformio.ini.j2",
            sketch=CAPTURE,
            board=board,
            baud=BAUD,
            libraries=sampler.sensors.libraries,
        )
    replaces_work = present is not None and present != sampler.sensors and present.is_users(board)
    write_generated(folder, files, force=False, users_own=copies if replaces_work else ())


@contextlib.contextmanager
def sampling_board(sampler: Sampler, rate: float, port: str | None, simulate: Path | None) -> Iterator[str]:
    """Put the sketch on the board at `port`, or on a virtual one fed from `simulate`, and yield its port."""
    with tempfile.TemporaryDirectory(prefix="treegen-") as scratch:
        folder = sampler.folder or Path(scratch)
        write_sampler(folder, sampler, rate)
        if sampler.sensors.is_blank(sampler.board):
            where = (
                f"Fill in {folder / CAPTURE / SENSORS}" if sampler.folder else "Add --project DIR, fill it in"
            )
            raise InputError(f"The custom {SENSORS} is still blank. {where}, and run this again.")
        if port:
            yield flash_and_find(folder, port, CAPTURE)
            return
        assert simulate
        with simulated_board(folder, CAPTURE, sampler.board, sampler.sensors, simulate) as virtual_port:
            yield virtual_port


def simulated_board(
    folder: Path, sketch: str, board: Board, sensors: Sensors, readings: Path
) -> contextlib.AbstractContextManager[str]:
    """Run the sketch on a virtual board, with the file's rows played to its pins or its MPU-6050."""
    if board.mcu not in CHIPS:
        raise InputError(f"The {board.title} cannot be simulated. Use --board uno, or a real board's --port.")
    if sensors.kind is MPU6050:
        motion = _played(readings, AXES, AXES, -(2**15), 2**15 - 1)
        return virtual_board(board, build(folder, sketch).image, motion=motion)
    pins = list(dict.fromkeys(sensors.pins))
    if not pins:
        raise InputError("Only analog pins and the MPU-6050 can be simulated. Give a real board's --port.")
    check_sensor(board, ANALOG, pins)
    columns = _played(
        readings, pins, sensors.names if len(sensors.names) == len(pins) else pins, 0, LARGEST_READING
    )
    if np.isnan(columns).any():
        raise InputError(f"{readings} has an empty cell, and an analog pin always gives a reading. Fill it.")
    analog = np.zeros((len(columns), board.analog_pins or 0))
    analog[:, [int(pin[1:]) for pin in pins]] = columns
    return virtual_board(board, build(folder, sketch).image, analog=analog)


def _played(path: Path, wanted: Sequence[str], names: Sequence[str], low: int, high: int) -> np.ndarray:
    """Return the columns that have these `names`, or else the first ones.

    NaN is a sensor that does not answer.
    """
    sheet = open_sources(path, ReadOptions(), [*names, "label"])
    places = [at for name in names if (at := find_name(sheet.names, name)) is not None]
    if len(places) < len(wanted):
        places = list(range(min(len(wanted), len(sheet.names))))
    rows = np.column_stack([only_numbers(sheet, at, read_numbers(sheet, at)) for at in places]).round()
    if rows.shape[1] < len(wanted) or not len(rows) or (rows < low).any() or (rows > high).any():
        raise InputError(
            f"{path} must be a CSV file with a heading, whose first {len(wanted)} columns are readings from "
            f"{low} to {high}, for {', '.join(wanted)}."
        )
    return rows
