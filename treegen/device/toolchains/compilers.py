"""Finding a C++ compiler for a core: PlatformIO's, the system's, or the one that pip can install."""

from __future__ import annotations

import importlib.util
import os
import shutil
import sys
from dataclasses import dataclass

from treegen.boards import XTENSA_LX106, Core
from treegen.device.toolchains.targets import platformio_home

# GCC's names, by core or else by family.
PREFIXES = {
    "avr": ("avr",),
    "arm": ("arm-none-eabi",),
    "riscv": ("riscv32-esp-elf", "riscv64-unknown-elf", "riscv32-unknown-elf", "riscv-none-elf"),
    "xtensa-lx106": ("xtensa-lx106-elf",),
    "xtensa-lx6": ("xtensa-esp32-elf",),
    "xtensa-lx7": ("xtensa-esp32s3-elf",),
}
ZIG_TARGETS = {
    "cortex-m0plus": ("--target=thumb-freestanding-eabi", "-mcpu=cortex_m0plus"),
    "cortex-m3": ("--target=thumb-freestanding-eabi", "-mcpu=cortex_m3"),
    "cortex-m4f": ("--target=thumb-freestanding-eabihf", "-mcpu=cortex_m4+vfp4d16sp"),
    "cortex-m7": ("--target=thumb-freestanding-eabihf", "-mcpu=cortex_m7+fp_armv8d16"),
    "cortex-m33": ("--target=thumb-freestanding-eabi", "-mcpu=cortex_m33"),
    "rv32": ("--target=riscv32-freestanding", "-mcpu=generic_rv32+m+c"),
}
HOW_TO_GET = {
    "avr": "gcc-avr avr-libc",
    "arm": "gcc-arm-none-eabi",
    "riscv": "gcc-riscv64-unknown-elf",
    "xtensa": "gcc-xtensa-lx106",
}


@dataclass(frozen=True)
class Compiler:
    title: str
    command: tuple[str, ...]  # with the flags that choose the core
    libraries: tuple[str, ...] = ()  # the flags that link its arithmetic routines and no C library


def find_compiler(core: Core) -> Compiler | None:
    own = os.pathsep.join(map(str, sorted(platformio_home().glob("packages/toolchain-*/bin"))))
    for owner, path in (("PlatformIO's", own), ("the system's", None)):
        for prefix in PREFIXES.get(core.id) or PREFIXES[core.family]:
            if found := shutil.which(f"{prefix}-gcc", path=path):
                return Compiler(f"{owner} {prefix}-gcc", (found, *core.flags), _libraries(core))
    if core.id in ZIG_TARGETS and importlib.util.find_spec("ziglang"):
        return Compiler("Zig's clang", (sys.executable, "-m", "ziglang", "cc", *ZIG_TARGETS[core.id]))
    if core.family == XTENSA_LX106.family and core != XTENSA_LX106:  # its code runs on the later cores too
        return find_compiler(XTENSA_LX106)
    return None


def _libraries(core: Core) -> tuple[str, ...]:
    # An ESP keeps some arithmetic in its ROM. That takes no flash, and these programs are only weighed.
    in_rom = ["-Wl,--unresolved-symbols=ignore-all"] if core.family == XTENSA_LX106.family else []
    return ("-nostdlib", "-lgcc", *in_rom)


def how_to_get(core: Core) -> str:
    packages = HOW_TO_GET[core.family]
    return f"Build once with `treegen flash`, which downloads one, or run `sudo apt-get install {packages}`."
