"""Which PlatformIO platform a board belongs to, found without the network."""

from __future__ import annotations

import difflib
import os
import re
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from treegen.boards import BOARDS, Board, find_board
from treegen.errors import InputError
from treegen.progress import log

# The IDs of the common families, for boards that are neither listed nor installed. The first match counts.
FAMILIES = {
    "espressif32": "*esp32* lolin32* lolin_[cds][23]* m5stack-* m5stick-c ttgo-* heltec_*32* nodemcu-32*",
    "espressif8266": "esp01* esp07* esp12e esp8285 nodemcu d1 d1_mini_* huzzah",
    "teensy": "teensy*",
    "ststm32": "nucleo_* disco_* bluepill_* blackpill_* genericSTM32*",
    "atmelsam": "due* zero mzero* mkr* adafruit_*_m[04]* seeed_xiao seeed_wio_terminal",
    "atmelmegaavr": "nano_every uno_wifi_rev2",
    "renesas-ra": "uno_r4_*",
    "nordicnrf52": "nano33ble bbcmicrobit_v2 adafruit_*_nrf52*",
    "raspberrypi": "nanorp2040connect",
    "atmelavr": "*atmega[0-9]* sparkfun_promicro* feather32u4 feather328p",
}


def platformio_home() -> Path:
    return Path(os.environ.get("PLATFORMIO_CORE_DIR") or Path.home() / ".platformio")


def project_board(board: str | Board, platform: str | None = None) -> Board:
    """The board with its platform filled in, for platformio.ini."""
    board = find_board(board) if isinstance(board, str) else board
    if not re.fullmatch(r"[\w.-]+", board.id, re.ASCII):
        raise InputError(f"{board.id!r} is not a PlatformIO board ID. Those look like uno or esp32dev.")
    if platform and not re.fullmatch(r"[\w@/:.^~#+=-]+", platform, re.ASCII):
        raise InputError(f"{platform!r} is not a PlatformIO platform. Those look like espressif32.")
    platform = platform or board.platform or _installed_platform(board.id) or _family(board.id)
    if not platform:
        close = "".join(f" Did you mean {name}?" for name in difflib.get_close_matches(board.id, BOARDS, 1))
        log.warning(
            "treegen does not know the board %s.%s The sketch is portable, but flashing needs the board's "
            "platform: `pio boards %s` names it, and --platform or platformio.ini takes it.",
            *(board.id, close, board.id),
        )
    return replace(board, platform=platform)


def _installed_platform(board_id: str) -> str | None:
    found = sorted(platformio_home().glob(f"platforms/*/boards/{board_id}.json"))
    return found[0].parents[1].name.partition("@")[0] if found else None


def _family(board_id: str) -> str | None:
    for platform, patterns in FAMILIES.items():
        if any(fnmatchcase(board_id, pattern) for pattern in patterns.split()):
            return platform
    return None
