"""A project's sensors.h: writing it, reading back what it offers, and keeping its copies the same."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from treegen.boards import Board
from treegen.codegen.names import c_words
from treegen.codegen.render import render
from treegen.device.project.generated import is_edited, write_generated
from treegen.device.sampling import (
    ANALOG,
    CUSTOM,
    NO_ANSWER,
    SENSOR_KINDS,
    SensorKind,
    check_sensor,
    find_sensor,
)
from treegen.errors import InputError
from treegen.progress import log

SENSORS = "sensors.h"
AXIS_NAME = re.compile(r"(?i)(?:(a|g)(?:c|cc|ccel|y|yr|yro)?[ _.-]?)?([xyz])")  # aX, AcX, accel_x, gyrX, or x


@dataclass(frozen=True)
class Sensors:
    """The text of a sensors.h, which the user may have edited."""

    text: str

    @staticmethod
    def made(
        kind: SensorKind, board: Board, columns: Sequence[str], pins: Sequence[str] = (), whole: bool = False
    ) -> Sensors:
        """Write a sensors.h. `columns` name the readings, unless the sensor has names of its own."""
        names = list(kind.axes) or c_words(columns)
        text = render(
            f"sensors/{kind.template}.h.j2",
            kind=kind,
            board=board,
            names=names,
            pinned=list(zip(names, pins)),
            reading_type=kind.reading_type or ("long" if whole else "float"),
            no_answer=NO_ANSWER,
        )
        return Sensors(text)

    @property
    def kind(self) -> SensorKind:
        return next((kind for kind in SENSOR_KINDS if f"(--sensor {kind.name})" in self.text), CUSTOM)

    @property
    def names(self) -> list[str]:
        """Return the readings, in their order."""
        code = re.sub(r"//.*|/\*(?s:.*?)\*/", "", self.text)
        listing = re.search(r"enum\s*\{([^}]*)\bREADINGS\b", code)
        return re.findall(r"\bREAD_(\w+)", listing[1]) if listing else []

    @property
    def pins(self) -> list[str]:
        return re.findall(r"analogRead\((\w+)\)", self.text)

    @property
    def libraries(self) -> list[str]:
        """Return the libraries that it needs, as PlatformIO names them."""
        imu = self.kind.built_in
        return [f"arduino-libraries/{imu.library}@^{imu.version}"] if imu else []

    def is_users(self, board: Board) -> bool:
        """Tell whether the text is anything but what treegen writes for these sensors."""
        return self != Sensors.made(self.kind, board, self.names, self.pins, "typedef long" in self.text)

    def is_blank(self, board: Board) -> bool:
        return self.kind is CUSTOM and not self.is_users(board)

    def readings_for(self, columns: Sequence[str]) -> list[str] | None:
        """Return the reading that gives each column, or None if one has none."""
        names = self.names
        found = []
        for column, word in zip(columns, c_words(columns)):
            axis = AXIS_NAME.fullmatch(column) if self.kind.axes and word not in names else None
            found.append(f"{axis[1] or 'a'}{axis[2]}".lower() if axis else word)
        return found if set(found) <= set(names) and len(set(found)) == len(found) else None


def asked_sensors(
    board: Board,
    sensor: str | None,
    pins: Sequence[str] | None,
    columns: Sequence[str],
    present: Sensors | None,
    whole: bool = False,
) -> Sensors:
    """Return what --sensor and --pins ask for.

    The `present` sensors stay, edits and all, if they are those.
    """
    kind = find_sensor(sensor) if sensor else ANALOG
    pins = [pin.upper() for pin in pins or ()]
    if pins and kind is not ANALOG:
        raise InputError(
            f"--pins is for analog sensors, and --sensor {kind.name} has none. Give one of them."
        )
    check_sensor(board, kind, pins)
    if kind is ANALOG and not 0 < len(pins) == len(columns):
        order = f", in the order {list(columns)}" if columns else ", such as A0,A1"
        raise InputError(f"Give --pins a pin for each column{order}.")
    made = Sensors.made(kind, board, columns, pins, whole)
    if present and present.kind is kind and present.is_users(board):
        same_pins = kind is not ANALOG or present.pins == pins
        if same_pins and (kind.axes or present.readings_for(columns)):
            return present
    if not made.names:
        raise InputError("Name the readings of a custom sensor with --columns, such as light,temperature.")
    return made


def sensor_copies(folder: Path) -> list[str]:
    """Return the paths of a project's copies. The header of a model called `sensors` is none of them."""
    paths = sorted(folder.glob(f"*/{SENSORS}"))
    own = (path for path in paths if (folder / path.parent.name / f"{path.parent.name}.ino").exists())
    return [f"{path.parent.name}/{SENSORS}" for path in own if b"_predict(" not in path.read_bytes()]


def read_sensors(folder: Path) -> Sensors | None:
    """Return the project's sensors.h: the copy that was edited, if one was."""
    copies = sensor_copies(folder)
    edited = [name for name in copies if is_edited(folder, name)]
    try:
        texts = {(folder / name).read_text(encoding="utf-8") for name in edited or copies[:1]}
    except UnicodeDecodeError:
        raise InputError(f"A {SENSORS} in {folder} is not UTF-8 text. Save it as UTF-8.") from None
    if len(texts) > 1:
        raise InputError(
            f"The sketches must read the sensors alike, but {' and '.join(edited)} in {folder} were edited "
            "differently. Copy the right one over the other."
        )
    return Sensors(texts.pop()) if texts else None


def share_sensors(folder: Path) -> None:
    """Give every sketch the copy that was edited."""
    copies = sensor_copies(folder)
    edited = [name for name in copies if is_edited(folder, name)]
    if edited and (sensors := read_sensors(folder)):
        write_generated(folder, dict.fromkeys(copies, sensors.text), force=False)
        if len(edited) < len(copies):
            log.info("Copied your edited %s to the other sketches.", edited[0])
