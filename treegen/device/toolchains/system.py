"""A private PlatformIO home that builds with the system's AVR packages and downloads nothing."""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any

from treegen.boards import BOARDS, HERTZ, Board, Wiring
from treegen.device.cache import cached
from treegen.files import bundled, write_atomically

ARDUINO_ROOT = Path("/usr/share/arduino/hardware/arduino/avr")
INSTALL = "sudo apt-get install gcc-avr avr-libc arduino-core-avr avrdude"


def knows(board_id: str) -> bool:
    return board_id in BOARDS and BOARDS[board_id].wiring is not None


def is_present(uploading: bool = False) -> bool:
    programs = ["avr-g++", "avrdude"] if uploading else ["avr-g++"]
    return all(map(shutil.which, programs)) and ARDUINO_ROOT.is_dir()


def core_dir() -> Path:
    """What PLATFORMIO_CORE_DIR must be for an ordinary `platform = atmelavr` project to build."""
    from platformio.dependencies import get_core_dependencies

    scripts = {path.name: path.read_text("utf-8") for path in (bundled("firmware") / "platform").glob("*.py")}
    scons = {"name": "tool-scons", "version": get_core_dependencies()["tool-scons"].lstrip("~^")}
    platform = {"name": "atmelavr", "version": "1.0.0"}
    descriptions = {
        "packages/tool-scons/package.json": scons,
        "packages/tool-scons/.piopm": _receipt("tool", scons),
        "platforms/atmelavr/.piopm": _receipt("platform", platform),
        "platforms/atmelavr/platform.json": {
            **platform,
            "title": "Atmel AVR (the system's packages)",
            "frameworks": {"arduino": {"script": "builder/arduino.py"}},
        },
        **{
            f"platforms/atmelavr/boards/{board.id}.json": _board(board, board.wiring)
            for board in BOARDS.values()
            if board.wiring
        },
    }
    files = {path: json.dumps(value) for path, value in descriptions.items()} | {
        "packages/tool-scons/scons.py": scripts["scons.py"],
        "platforms/atmelavr/builder/main.py": scripts["main.py"],
        "platforms/atmelavr/builder/arduino.py": scripts["arduino.py"],
    }

    def make(folder: Path) -> None:
        for path, text in files.items():
            write_atomically(folder / path, text)

    return cached("platformio", files, make)


def _receipt(kind: str, package: dict[str, str]) -> dict[str, Any]:
    """What PlatformIO leaves in a package that it has installed."""
    spec = {"owner": "platformio", "id": None, "name": package["name"], "requirements": None, "uri": None}
    return {"type": kind, **package, "spec": spec}


def _board(board: Board, wiring: Wiring) -> dict[str, Any]:
    usb = f" -DUSB_VID=0x2341 -DUSB_PID={wiring.usb_product}" if wiring.usb_product else ""
    return {
        "name": board.title,
        "vendor": "Arduino",
        "url": "https://www.arduino.cc",
        "frameworks": ["arduino"],
        "build": {
            "mcu": board.mcu,
            "f_cpu": f"{HERTZ}L",
            "variant": wiring.variant,
            "extra_flags": f"-DARDUINO_AVR_{wiring.macro}{usb}",
            "arduino_root": str(ARDUINO_ROOT),
        },
        "upload": {
            "maximum_size": board.flash,
            "maximum_ram_size": board.ram,
            "protocol": wiring.protocol,
            "speed": wiring.upload_speed,
            "use_1200bps_touch": bool(usb),
        },
    }
