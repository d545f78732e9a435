"""The sketches that read the sensors: the example, the live one, and the one for capturing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from treegen.boards import Board
from treegen.codegen.names import c_names
from treegen.codegen.render import render
from treegen.data.read.columns.timing import same_rate
from treegen.data.table import Column
from treegen.device.link.ports import BAUD
from treegen.device.project.generated import header_beside_sensors, is_edited
from treegen.device.project.sensors import SENSORS, Sensors, asked_sensors, read_sensors, sensor_copies
from treegen.device.sampling import (
    ANALOG,
    CUSTOM,
    SLOWEST_RATE,
    check_rate,
    check_sensor,
    fastest_printing,
    fastest_reading,
    lines_a_second,
)
from treegen.errors import InputError
from treegen.model.model import Model
from treegen.progress import log
from treegen.words import listed

CAPTURE = "capture"  # the sketch
USUAL_RATE = 50.0  # of samples, where nothing says otherwise
LIVE_RATE = 10.0  # without a window, any rate gives the same answers
EXAMPLE_RATE = 1.0
WARNING = " (out of range)"
NUMBER_SIZE = 16  # characters of a regressor's answer
PRINTING_CYCLES = 200  # for a character, on an AVR


@dataclass(frozen=True)
class Sketches:
    """Files by their paths in the project."""

    files: dict[str, str]  # a user may edit these
    headers: list[str]  # the copies of the model's header
    outdated: list[str]
    users_own: list[str]  # the copies of a sensors.h that holds the user's work
    libraries: list[str]


def capture_files(sensors: Sensors, board: Board, rate: float) -> dict[str, str]:
    check_rate(rate, fastest_printing(sensors.kind, len(sensors.names)))
    sketch = render("project/capture.ino.j2", board=board, baud=BAUD, period=round(1e6 / rate))
    return {f"{CAPTURE}/{CAPTURE}.ino": sketch, f"{CAPTURE}/{SENSORS}": sensors.text}


def model_sketches(
    model: Model,
    folder: Path,
    board: Board,
    sensor: str | None,
    pins: Sequence[str] | None,
    rate: float | None,
    cycles: int | None,
) -> Sketches:
    """Plan a model's sketches. `cycles` is the model's worst case, where that is known."""
    if rate is not None and model.schema.rate and not same_rate(rate, model.schema.rate):
        raise InputError(
            f"--rate is {rate:g}, but the model learned at {model.schema.rate:g} Hz. Leave --rate out."
        )
    is_asked = sensor is not None or pins is not None
    if not (board.has_serial or is_asked or rate is not None):
        return Sketches({}, [], [], [], [])
    check_sensor(board, CUSTOM)
    present = read_sensors(folder)
    sensors = _sensors(model, board, sensor, pins, present)
    name = model.name
    files = {}
    live = f"{name}_live/{name}_live.ino"
    if is_asked or not (sensors is None or sensors.is_blank(board)):
        try:
            files[live] = _sketch(
                "live", model, board, sensors, _live_rate(model, board, sensors, rate, cycles)
            )
        except InputError as error:
            if is_asked or rate is not None:
                raise
            log.info("This project gets no new live sketch. %s", error)
    files[f"{name}_example/{name}_example.ino"] = _sketch("example", model, board, sensors, rate)
    folders = [f"{name}_example"]
    outdated = []
    if live in files or is_edited(folder, live):
        folders.append(f"{name}_live")
        if live not in files:
            log.warning("Keeping your edited %s. Check that its readings and rate suit this model.", live)
    else:  # an earlier one has the readings and rate of another model
        outdated = [live, f"{name}_live/{header_beside_sensors(name)}", f"{name}_live/{SENSORS}"]
    copies = [copy for copy in sensor_copies(folder) if copy not in outdated]
    if sensors:
        files |= dict.fromkeys([*copies, *(f"{sketch}/{SENSORS}" for sketch in folders)], sensors.text)
        pace = model.schema.rate or rate or USUAL_RATE
        can_print = SLOWEST_RATE <= pace <= fastest_printing(sensors.kind, len(sensors.names))
        if live in files and can_print and name.lower() != CAPTURE:
            files |= capture_files(sensors, board, pace)
    headers = [f"{sketch}/{header_beside_sensors(name)}" for sketch in folders]
    users_own = copies if present and present != sensors and present.is_users(board) else []
    return Sketches(files, headers, outdated, users_own, sensors.libraries if sensors else [])


def _columns(model: Model) -> Sequence[Column]:
    return model.window.channels if model.window else model.schema.inputs


def _sensors(
    model: Model, board: Board, sensor: str | None, pins: Sequence[str] | None, present: Sensors | None
) -> Sensors | None:
    """Return the sensors asked for, else the project's, else pins that name the columns, else a blank."""
    numeric = [column for column in _columns(model) if not column.is_nominal]
    names = [column.name for column in numeric]
    whole = all(column.whole for column in numeric)
    named_pins = names if all(re.fullmatch(r"A\d\d?", name) for name in names) else None
    if sensor is not None or pins is not None:
        if nominal := [column.name for column in _columns(model) if column.is_nominal]:
            raise InputError(
                f"The input {nominal[0]!r} holds levels, so no sensor gives it. Leave out --pins and "
                "--sensor, and set it in the example sketch."
            )
        pins = pins or (named_pins if sensor == ANALOG.name else None)
        sensors = asked_sensors(board, sensor, pins, names, present, whole)
        _check_axes(sensors, names, whole)
        return sensors
    if not numeric:
        return None
    if present and present.readings_for(names) and not present.is_blank(board):
        check_sensor(board, present.kind, [] if present.is_users(board) else present.pins)
        _check_axes(present, names, whole)
        return present
    if named_pins and set(named_pins) <= set(board.pin_names or named_pins):
        return Sensors.made(ANALOG, board, names, named_pins)
    return Sensors.made(CUSTOM, board, names, whole=whole)


def _check_axes(sensors: Sensors, names: Sequence[str], whole: bool) -> None:
    """A model that learned from other columns, or in other units, would answer wrongly."""
    kind = sensors.kind
    way_out = f"Learn from `treegen capture --sensor {kind.name}`, or fill in --sensor custom."
    if not sensors.readings_for(names):
        raise InputError(
            f"--sensor {kind.name} reads {listed(sensors.names)}, and the model takes {listed(names)}. "
            f"{way_out}"
        )
    if (
        kind.axes
        and whole == (kind.reading_type == "float")
        and f" {kind.reading_type} Reading" in sensors.text
    ):
        gives, learned = ("g", "whole numbers") if whole else ("whole counts", "fractions")
        raise InputError(
            f"--sensor {kind.name} reads in {gives}, and the model learned from {learned}. {way_out}"
        )


def _answer_size(model: Model) -> int:
    longest = max((len(str(label).encode()) for label in model.schema.classes), default=NUMBER_SIZE)
    return longest + len(WARNING + "\r\n")


def _live_rate(
    model: Model, board: Board, sensors: Sensors | None, given: float | None, cycles: int | None
) -> float:
    if sensors is None or any(column.is_nominal for column in _columns(model)):
        raise InputError("An input holds levels, which no sensor gives.")
    count = len(sensors.names)
    reading = fastest_reading(sensors.kind, count)
    printing = int(lines_a_second(_answer_size(model)) * (model.window.stride if model.window else 1))
    rate = model.schema.rate if given is None else given
    if not model.window and given is None:
        rate = max(SLOWEST_RATE, min(rate or LIVE_RATE, reading, printing))
    if rate is None:
        raise InputError("Give --rate: the samples a second that the training rows were recorded at.")
    check_rate(rate, reading)
    if rate > printing:
        way_out = "Learn with a longer --stride" if model.window else "Lower it"
        raise InputError(f"The serial line can carry the answers only up to --rate {printing}. {way_out}.")
    busy = ((cycles or 0) + _answer_size(model) * PRINTING_CYCLES) / board.hertz
    busy += count * sensors.kind.microseconds / 1e6
    if cycles and busy > 1 / rate:
        log.warning(
            "A reading and its answer can take %.1f ms, so at this rate the next reading may be late. Learn "
            "with --rate %g, and the model keeps time.",
            1000 * busy,
            rate,
        )
    return rate


def _sketch(kind: str, model: Model, board: Board, sensors: Sensors | None, rate: float | None) -> str:
    """Nothing here depends on what was learned, so a user's edits survive training again."""
    names = c_names(model)
    columns = _columns(model)
    places = names.channels if model.window else names.inputs
    numeric = {place: column.name for place, column in zip(places, columns) if not column.is_nominal}
    readings = sensors.readings_for(list(numeric.values())) if sensors else None
    rate = rate or model.schema.rate
    if rate is not None and not rate >= SLOWEST_RATE:
        rate = SLOWEST_RATE if rate > 0 else None
    return render(
        f"project/{kind}.ino.j2",
        name=model.name,
        header=header_beside_sensors(model.name),
        board=board,
        baud=BAUD,
        window=model.window,
        rate_is_known=rate is not None,
        period=max(1, round(1e6 / (rate or (USUAL_RATE if model.window else EXAMPLE_RATE)))),
        sensed=list(zip(numeric, readings or ())),
        levels=[(place, levels[0]) for place, levels in zip(names.inputs, names.levels) if levels],
        row_answer=f"{model.name}_smooth({model.name}_predict(x))"
        if model.schema.smooth
        else f"{model.name}_predict(x)",
        first_class=names.classes[0] if names.classes else None,
        warning=WARNING,
    )
