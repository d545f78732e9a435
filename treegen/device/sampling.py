"""The sensors that a sketch can read, and the pins and rates that it can read them at."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from treegen.boards import Board
from treegen.device.link.ports import BAUD
from treegen.errors import InputError
from treegen.words import either

SLOWEST_RATE = 0.01
BITS_A_CHARACTER = 10  # with its start and stop bits
LINE_SHARE = 0.9  # of the serial line; the rest is slack, so that printing never delays a reading
AXES = ("ax", "ay", "az", "gx", "gy", "gz")
NO_ANSWER = "The sensor does not answer. Check its wiring."  # as the sketches print it


@dataclass(frozen=True)
class BuiltIn:
    """An IMU on the board itself, with Arduino's library for it."""

    board: str
    library: str
    version: str  # the one whose source was checked
    bus: str
    address: str


@dataclass(frozen=True)
class SensorKind:
    name: str
    template: str
    reading_type: str | None  # in C; None where the columns decide
    characters: int  # of a printed reading, at most
    microseconds: int  # to take a reading, about
    axes: tuple[str, ...] = ()
    fastest: float = float("inf")  # samples a second
    built_in: BuiltIn | None = None


def _built_in(name: str, fastest: int, imu: BuiltIn) -> SensorKind:
    return SensorKind(name, "built_in", "float", len("-2000.00000"), 500, AXES, fastest, imu)


ANALOG = SensorKind("analog", "analog", "int", len("1023"), 115)
CUSTOM = SensorKind("custom", "custom", None, len("-32768"), 0)
MPU6050 = SensorKind("mpu6050", "mpu6050", "int16_t", len("-32768"), 140, AXES, 1000)
SENSOR_KINDS = (
    ANALOG,
    MPU6050,
    _built_in("nano33ble", 119, BuiltIn("nano33ble", "Arduino_LSM9DS1", "1.1.1", "Wire1", "0x6B")),
    _built_in("nano33ble-rev2", 100, BuiltIn("nano33ble", "Arduino_BMI270_BMM150", "1.2.3", "Wire1", "0x68")),
    _built_in("nano33iot", 104, BuiltIn("nano_33_iot", "Arduino_LSM6DS3", "1.0.3", "Wire", "0x6A")),
    CUSTOM,
)


def find_sensor(name: str) -> SensorKind:
    for kind in SENSOR_KINDS:
        if kind.name.replace("-", "") == re.sub("[-_]", "", name.lower()):
            return kind
    raise InputError(f"There is no sensor {name!r}. Choose {either(kind.name for kind in SENSOR_KINDS)}.")


def lines_a_second(characters: int) -> float:
    """The most lines of this length that a sketch may print."""
    return LINE_SHARE * BAUD / BITS_A_CHARACTER / characters


def fastest_reading(kind: SensorKind, count: int) -> int:
    return int(min(kind.fastest, 1e6 / max(1, kind.microseconds * count)))


def fastest_printing(kind: SensorKind, count: int) -> int:
    return min(fastest_reading(kind, count), int(lines_a_second((kind.characters + 1) * count + 1)))


def check_rate(rate: float, fastest: int) -> None:
    if not SLOWEST_RATE <= rate <= fastest:
        raise InputError(
            f"With these sensors --rate can be {SLOWEST_RATE} to {fastest} rows a second, not {rate:g}."
        )


def check_sensor(board: Board, kind: SensorKind, pins: Sequence[str] = ()) -> None:
    """Refuse a sensor or pins that the board lacks."""
    if not board.has_serial:
        raise InputError(f"The {board.title} has no serial port to print to. Choose another --board.")
    if kind.built_in and kind.built_in.board != board.id:
        raise InputError(f"The {board.title} lacks that sensor. Give --board {kind.built_in.board} as well.")
    for pin in pins:
        # Boards that print GPIO numbers beside their pins take those too. An ESP8266 has just one.
        may_be_gpio = pin.isdigit() and not board.is_avr and board.analog_pins != 1
        if board.pin_names and pin not in board.pin_names and not may_be_gpio:
            raise InputError(f"The {board.title} has no pin {pin!r}. It has {_pins_text(board)}.")
        if not re.fullmatch(r"A?(0|[1-9][0-9]?)", pin):
            raise InputError(f"{pin!r} is not an analog pin. Name pins like A0,A1 or by number.")


def _pins_text(board: Board) -> str:
    names = board.pin_names
    return ", ".join(names) if board.absent_pins or len(names) == 1 else f"{names[0]} to {names[-1]}"
