"""The processors that boards are built on."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Core:
    """A processor, as far as the size and speed of compiled code depend on it."""

    id: str
    title: str
    family: str  # avr, arm, riscv or xtensa: which compiler builds for it
    flags: tuple[str, ...] = ()  # GCC's, as the Arduino cores give them
    has_fpu: bool = False


AVR = Core("avr", "AVR", "avr")
AVR_XT = Core("avr-xt", "AVRxt", "avr")  # other timings, and flash in the data space: it takes the portable C
CORTEX_M0PLUS = Core("cortex-m0plus", "Cortex-M0+", "arm", ("-mthumb", "-mcpu=cortex-m0plus"))
CORTEX_M3 = Core("cortex-m3", "Cortex-M3", "arm", ("-mthumb", "-mcpu=cortex-m3"))
CORTEX_M4F = Core(
    "cortex-m4f",
    "Cortex-M4F",
    "arm",
    ("-mthumb", "-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"),
    has_fpu=True,
)
CORTEX_M7 = Core(
    "cortex-m7",
    "Cortex-M7",
    "arm",
    ("-mthumb", "-mcpu=cortex-m7", "-mfpu=fpv5-d16", "-mfloat-abi=hard"),
    has_fpu=True,
)
CORTEX_M33 = Core(
    "cortex-m33",
    "Cortex-M33",
    "arm",
    ("-mthumb", "-mcpu=cortex-m33", "-mfpu=fpv5-sp-d16", "-mfloat-abi=softfp"),
    has_fpu=True,
)
RV32 = Core("rv32", "RV32IMC", "riscv", ("-march=rv32imc", "-mabi=ilp32"))
XTENSA_LX106 = Core("xtensa-lx106", "Xtensa LX106", "xtensa", ("-mlongcalls", "-mtext-section-literals"))
XTENSA_LX6 = Core("xtensa-lx6", "Xtensa LX6", "xtensa", ("-mlongcalls",), has_fpu=True)
XTENSA_LX7 = Core("xtensa-lx7", "Xtensa LX7", "xtensa", ("-mlongcalls",), has_fpu=True)
CORES = {
    core.id: core
    for core in (
        *(AVR, AVR_XT),
        *(CORTEX_M0PLUS, CORTEX_M3, CORTEX_M4F, CORTEX_M7, CORTEX_M33),
        *(RV32, XTENSA_LX106, XTENSA_LX6, XTENSA_LX7),
    )
}
