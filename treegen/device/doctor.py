"""What this computer has of the things that flashing and validating need."""

from __future__ import annotations

import platform
from collections.abc import Iterator
from importlib.metadata import version
from typing import NamedTuple

from treegen.boards import CORTEX_M4F, RV32
from treegen.device.link import ports
from treegen.device.simulate import avr, cores
from treegen.device.toolchains import choice as toolchain
from treegen.device.toolchains import system as system_toolchain
from treegen.device.toolchains.compilers import find_compiler


class Finding(NamedTuple):
    what: str
    ok: bool
    detail: str  # what was found, or how to get it


def examine() -> Iterator[Finding]:
    yield Finding("treegen", True, f"{version('treegen')} on Python {platform.python_version()}")
    yield Finding("PlatformIO", True, version("platformio"))
    yield _avr_tools("AVR compiler", uploading=False)
    yield _avr_tools("AVR uploader", uploading=True)
    chips = avr.chips()
    yield Finding("Virtual board", bool(chips), f"simulated {', '.join(chips)}" if chips else avr.obstacle())
    for title, core in (("Virtual Cortex-M", CORTEX_M4F), ("Virtual RV32", RV32)):
        obstacle = cores.obstacle(core)
        compiler = find_compiler(core)
        yield Finding(title, not obstacle, obstacle or f"unicorn and {compiler and compiler.title}")
    # Opening a port would reset its board, so ports are only listed.
    attached = ports.attached()
    for name, description in attached.items():
        trouble = ports.forbidden(name)
        yield Finding("Real board", not trouble, trouble or f"{name} ({description})")
    if not attached:
        yield Finding("Real board", False, "None is attached. Only --port needs one.")


def _avr_tools(what: str, uploading: bool) -> Finding:
    if toolchain.has_own_avr(uploading):
        return Finding(what, True, "PlatformIO's own")
    if system_toolchain.is_present(uploading):
        return Finding(what, True, "the system's packages")
    way = f"PlatformIO downloads it on first use. On Debian or Ubuntu, `{system_toolchain.INSTALL}` does too."
    return Finding(what, False, way)
