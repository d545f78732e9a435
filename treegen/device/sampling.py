"""Which pins, and which rates, a sketch can sample."""

from __future__ import annotations

import re
from collections.abc import Sequence

from treegen.boards import Board
from treegen.device.link.ports import BAUD
from treegen.errors import InputError

SLOWEST_RATE = 0.01
BITS_A_CHARACTER = 10  # with its start and stop bits
LINE_SHARE = 0.9  # of the serial line; the rest is slack, so that printing never delays a reading


def lines_a_second(characters: int) -> float:
    """The most lines of this length that a sketch may print."""
    return LINE_SHARE * BAUD / BITS_A_CHARACTER / characters


def check_sampling(board: Board, pins: Sequence[str], rate: float) -> None:
    """Refuse pins that the board lacks, and a rate that its serial line cannot carry."""
    if not board.has_serial:
        raise InputError(f"The {board.title} has no serial port to print to. Choose another --board.")
    for pin in pins:
        # Boards that print GPIO numbers beside their pins take those too. An ESP8266 has just one.
        may_be_gpio = pin.isdigit() and not board.is_avr and board.analog_pins != 1
        if board.pin_names and pin not in board.pin_names and not may_be_gpio:
            raise InputError(f"The {board.title} has no pin {pin!r}. It has {board.pins_text}.")
        if not re.fullmatch(r"A?(0|[1-9][0-9]?)", pin):
            raise InputError(f"{pin!r} is not an analog pin. Name pins like A0,A1 or by number.")
    fastest = int(lines_a_second(len("1023,") * len(pins) + 1))
    if not SLOWEST_RATE <= rate <= fastest:
        raise InputError(
            f"With these pins --rate can be {SLOWEST_RATE} to {fastest} rows a second, not {rate:g}."
        )
