"""Which PlatformIO platform a board belongs to, found without the network."""

from __future__ import annotations

import difflib
import json
import os
import re
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from treegen.boards import BOARDS, Board, find_board
from treegen.boards.listed import SEEED
from treegen.errors import InputError
from treegen.progress import log

# The IDs of the common families, for boards that are neither listed nor installed. The first match counts.
FAMILIES = {
    SEEED: "seeed-xiao-*",
    "espressif32": "*esp32* lolin32* lolin_[cds][23]* m5stack-* m5stick-c ttgo-* heltec_*32* nodemcu-32*",
    "espressif8266": "esp01* esp07* esp12e esp8285 nodemcu d1 d1_mini_* huzzah",
    "teensy": "teensy*",
    "ststm32": "nucleo_* disco_* bluepill_* blackpill_* genericSTM32*",
    "atmelsam": "due* zero mzero* mkr[!_]* adafruit_*_m[04]* seeed_wio_terminal",
    "atmelmegaavr": "uno_wifi_rev2",
    "nordicnrf52": "bbcmicrobit_v2 adafruit_*_nrf52*",
    "atmelavr": "*atmega[0-9]* sparkfun_promicro[0-9]* feather32u4 feather328p",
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
    platform = platform or board.platform
    if board.id not in BOARDS:
        platform = platform or _installed_platform(board.id) or _family(board.id)
    if not platform and board.other_platform:
        log.warning(
            "PlatformIO's own platforms have no Arduino for the %s. The sketches open in the Arduino IDE. "
            "For `treegen flash`, give --platform %s, which others maintain.",
            *(board.title, board.other_platform),
        )
    elif not platform:
        close = "".join(f" Did you mean {name}?" for name in _misspelt(board.id))
        log.warning(
            "treegen does not know the board %s.%s The sketch is portable, but flashing needs the board's "
            "platform: `pio boards %s` names it, and --platform or platformio.ini takes it.",
            *(board.id, close, board.id),
        )
    return replace(board, platform=platform)


def _misspelt(board_id: str) -> list[str]:
    """A listed ID that is a slip of the finger away. One with other digits is another chip."""
    digits = re.findall(r"\d", board_id)
    alike = [
        name for name in BOARDS if re.findall(r"\d", name) == digits and abs(len(name) - len(board_id)) < 2
    ]
    alike = [name for name in alike if not name.startswith(board_id)]
    return difflib.get_close_matches(board_id, alike, 1, cutoff=0.85)


def installed_uploader(board_id: str) -> str | None:
    """The default upload protocol of a board whose platform is installed."""
    path = _board_file(board_id)
    return json.loads(path.read_bytes()).get("upload", {}).get("protocol") if path else None


def _installed_platform(board_id: str) -> str | None:
    path = _board_file(board_id)
    return path.parents[1].name.partition("@")[0] if path else None


def _board_file(board_id: str) -> Path | None:
    return min(platformio_home().glob(f"platforms/*/boards/{board_id}.json"), default=None)


def _family(board_id: str) -> str | None:
    for platform, patterns in FAMILIES.items():
        if any(fnmatchcase(board_id, pattern) for pattern in patterns.split()):
            return platform
    return None
