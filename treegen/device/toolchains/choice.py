"""Choosing between PlatformIO's own toolchain and the system's, without ever hanging offline."""

from __future__ import annotations

import os
import threading
from dataclasses import dataclass

from treegen.device.toolchains import system as system_toolchain
from treegen.device.toolchains.targets import platformio_home
from treegen.errors import DeviceError
from treegen.progress import log

REGISTRY = "https://api.registry.platformio.org"
REGISTRY_WAIT = 6  # seconds
QUIET = {
    "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
    "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
    "PLATFORMIO_NO_ANSI": "true",
    "PYTHONUNBUFFERED": "1",  # so that `watch` hears of a download as it starts
    "PYTHONIOENCODING": "utf-8",
}
AVR_PACKAGES = ("tool-scons", "toolchain-atmelavr", "framework-arduino-avr")


@dataclass(frozen=True)
class Toolchain:
    title: str
    environment: dict[str, str]


def choose(platform: str, board_id: str, uploading: bool = False) -> Toolchain:
    """PlatformIO's own where it is installed, else the system's, else a download."""
    own = Toolchain("PlatformIO's own toolchain", QUIET)
    if has_own_avr(uploading) and platform == "atmelavr":
        return own
    system_can = platform == "atmelavr" and system_toolchain.knows(board_id)
    if system_can and system_toolchain.is_present(uploading):
        home = system_toolchain.core_dir()
        places = {"CORE": home, "PLATFORMS": home / "platforms", "PACKAGES": home / "packages"}
        environment = QUIET | {f"PLATFORMIO_{name}_DIR": str(path) for name, path in places.items()}
        return Toolchain("PlatformIO and the system's avr-gcc", environment)
    # A platform named by address or version may be installed under any name; `watch` covers those.
    if platform.replace("-", "").isalnum() and not (platformio_home() / "platforms" / platform).is_dir():
        other_way = f", or run `{system_toolchain.INSTALL}`" if system_can else ""
        _require_registry(f"the {platform} platform", other_way)
    return own


def has_own_avr(uploading: bool = False) -> bool:
    names = (*AVR_PACKAGES, "tool-avrdude") if uploading else AVR_PACKAGES
    packages = [f"packages/{name}" for name in names]
    return all((platformio_home() / path).is_dir() for path in ["platforms/atmelavr", *packages])


def watch(line: str) -> str:
    """Pass on a line of PlatformIO's output, and stop a download that would wait for ever."""
    _, is_download, package = line.strip().partition("Manager: Installing ")
    if is_download:
        if not package.startswith(("file://", "symlink://")):
            _require_registry(package)
        log.info("PlatformIO is fetching %s. This happens once.", package)
    return line


def is_online() -> bool:
    """Whether PlatformIO's registry answers soon. TREEGEN_OFFLINE says no without asking."""
    if os.environ.get("TREEGEN_OFFLINE"):
        return False
    import requests

    answered = threading.Event()

    def ask() -> None:
        try:
            requests.head(REGISTRY, timeout=REGISTRY_WAIT)
        except requests.RequestException:
            return
        answered.set()

    asking = threading.Thread(target=ask, daemon=True)  # no timeout covers looking a name up
    asking.start()
    asking.join(REGISTRY_WAIT)
    return answered.is_set()


def _require_registry(what: str, other_way: str = "") -> None:
    if not is_online():
        raise DeviceError(
            f"PlatformIO must download {what}, and its registry is out of reach. "
            f"Connect to the internet and try again{other_way}."
        )
