"""Boards, their cores, and finding a board by its PlatformIO ID."""

from __future__ import annotations

import re

from treegen.boards.board import HERTZ, SKETCH_RAM, Board, Wiring
from treegen.boards.cores import (
    AVR,
    CORES,
    CORTEX_M0PLUS,
    CORTEX_M3,
    CORTEX_M4F,
    CORTEX_M7,
    CORTEX_M33,
    RV32,
    XTENSA_LX6,
    XTENSA_LX7,
    XTENSA_LX106,
    Core,
)
from treegen.boards.listed import LISTED
from treegen.errors import InputError

__all__ = [
    "AVR",
    "BOARDS",
    "CORES",
    "CORTEX_M0PLUS",
    "CORTEX_M3",
    "CORTEX_M4F",
    "CORTEX_M7",
    "CORTEX_M33",
    "DEFAULT_BOARD",
    "HERTZ",
    "RV32",
    "SKETCH_RAM",
    "XTENSA_LX6",
    "XTENSA_LX7",
    "XTENSA_LX106",
    "Board",
    "Core",
    "Wiring",
    "find_board",
]

DEFAULT_BOARD = "uno"
BOARDS = {board.id: board for board in LISTED}


def _simplified(name: str) -> str:
    return re.sub(r"arduino|raspberry.?pi|[\W_]", "", name.lower())


# Not PlatformIO's IDs. Taken for unlisted boards, they would get no size limit and no simulator.
NICKNAMES = {_simplified(name): board.id for board in LISTED for name in (board.title, board.id)} | {
    "unor3": "uno",
    "unor4": "uno_r4_minima or uno_r4_wifi",
    "nano": "nanoatmega328new, or nanoatmega328 for the old bootloader",
    "nano33blesense": "nano33ble",
    "nanorp2040": "nanorp2040connect",
    "mega2560": "megaatmega2560",
    "esp32": "esp32dev",
    "esp32s3": "esp32-s3-devkitc-1",
    "esp32c3": "esp32-c3-devkitm-1",
    "esp32c6": "esp32-c6-devkitc-1",
    "esp8266": "nodemcuv2 or d1_mini",
    "teensy4": "teensy40 or teensy41",
    "xiao": ", ".join(board.id for board in LISTED if board.title.startswith("XIAO")),
}
# These are real IDs, though they read like a listed board's name.
NOT_NICKNAMES = {"zero", "seeed_xiao_rp2040", "seeed_xiao_rp2350", "seeed-xiao-esp32-c3"}


def find_board(board_id: str | None) -> Board:
    """A listed board, or one with unknown limits that takes the portable code. None is the default."""
    board_id = board_id or DEFAULT_BOARD
    if board_id in BOARDS:
        return BOARDS[board_id]
    if board_id not in NOT_NICKNAMES and (meant := NICKNAMES.get(_simplified(board_id))):
        raise InputError(f"{board_id!r} is not a PlatformIO board ID for Arduino. Give {meant}.")
    return Board(board_id, board_id, None)
