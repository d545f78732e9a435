"""The boards that treegen knows, by PlatformIO ID. Adding one is one entry here."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from treegen.errors import InputError

DEFAULT_BOARD = "uno"
HERTZ = 16_000_000  # of every board that has a Wiring
# What the Arduino core, Serial and the validation harness need beside the model.
SKETCH_FLASH = 3500
SKETCH_RAM = 500


@dataclass(frozen=True)
class Core:
    """A processor, as far as the size and speed of compiled code depend on it."""

    id: str
    title: str
    family: str  # avr, arm, riscv or xtensa: which compiler builds for it
    flags: tuple[str, ...] = ()  # GCC's, as the Arduino cores give them
    has_fpu: bool = False


AVR = Core("avr", "AVR", "avr")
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
RV32 = Core("rv32", "RV32IMC", "riscv", ("-march=rv32imc", "-mabi=ilp32"))
XTENSA_LX106 = Core("xtensa-lx106", "Xtensa LX106", "xtensa", ("-mlongcalls", "-mtext-section-literals"))
XTENSA_LX6 = Core("xtensa-lx6", "Xtensa LX6", "xtensa", ("-mlongcalls",), has_fpu=True)
XTENSA_LX7 = Core("xtensa-lx7", "Xtensa LX7", "xtensa", ("-mlongcalls",), has_fpu=True)
CORES = {
    core.id: core
    for core in (
        AVR, CORTEX_M0PLUS, CORTEX_M3, CORTEX_M4F, CORTEX_M7, RV32, XTENSA_LX106, XTENSA_LX6, XTENSA_LX7
    )
}  # fmt: skip


class Wiring(NamedTuple):
    """What the system's own AVR packages need to build for a board and upload to it."""

    macro: str
    variant: str
    protocol: str
    upload_speed: int
    usb_product: int | None = None  # for a chip that is its own USB port


@dataclass(frozen=True)
class Board:
    id: str
    title: str
    platform: str | None  # PlatformIO's; None when the board is not listed here
    mcu: str = ""
    flash: int | None = None  # bytes that a sketch may use
    ram: int | None = None
    sketch_flash: int = SKETCH_FLASH
    has_serial: bool = True
    analog_pins: int | None = None  # A0 and up
    wiring: Wiring | None = None
    core: Core | None = None  # None when the board is not listed here
    hertz: int = HERTZ

    @property
    def serial(self) -> str:
        """What a sketch calls the port. IDs such as zeroUSB stand for a board's native socket."""
        return "SerialUSB" if self.id.endswith("USB") else "Serial"

    @property
    def is_avr(self) -> bool:
        return self.platform == "atmelavr"

    @property
    def has_jmp(self) -> bool:
        """An AVR has the instructions `jmp` and `call`."""
        return (self.flash or 0) > 8192

    @property
    def has_multiplier(self) -> bool:
        return not self.mcu.startswith("attiny")

    @property
    def address_bytes(self) -> int:
        """Of a return address on an AVR."""
        return 2 + ((self.flash or 0) > 2**17)

    @property
    def free_flash(self) -> int | None:
        """The bytes left for a model."""
        return None if self.flash is None else self.flash - self.sketch_flash


BOARDS = {
    board.id: board
    for board in (
        Board("uno", "Arduino Uno", "atmelavr", "atmega328p", 32256, 2048, analog_pins=6,
              core=AVR, wiring=Wiring("UNO", "standard", "arduino", 115200)),
        Board("nanoatmega328", "Arduino Nano (old)", "atmelavr", "atmega328p", 30720, 2048, analog_pins=8,
              core=AVR, wiring=Wiring("NANO", "eightanaloginputs", "arduino", 57600)),
        Board("nanoatmega328new", "Arduino Nano", "atmelavr", "atmega328p", 30720, 2048, analog_pins=8,
              core=AVR, wiring=Wiring("NANO", "eightanaloginputs", "arduino", 115200)),
        Board("leonardo", "Arduino Leonardo", "atmelavr", "atmega32u4", 28672, 2560, 6000, analog_pins=12,
              core=AVR, wiring=Wiring("LEONARDO", "leonardo", "avr109", 57600, 0x8036)),
        Board("micro", "Arduino Micro", "atmelavr", "atmega32u4", 28672, 2560, 6000, analog_pins=12,
              core=AVR, wiring=Wiring("MICRO", "micro", "avr109", 57600, 0x8037)),
        Board("megaatmega2560", "Arduino Mega", "atmelavr", "atmega2560", 253952, 8192, 4000, analog_pins=16,
              core=AVR, wiring=Wiring("MEGA2560", "mega", "wiring", 115200)),
        Board("attiny85", "ATtiny85", "atmelavr", "attiny85", 8192, 512, 512, has_serial=False,
              core=AVR, hertz=8_000_000),
        Board("esp32dev", "ESP32 Dev Module", "espressif32", "esp32", 1310720, 327680, 300_000,
              core=XTENSA_LX6, hertz=240_000_000),
        Board("nodemcuv2", "NodeMCU 1.0", "espressif8266", "esp8266", 1044464, 81920, 280_000,
              core=XTENSA_LX106, hertz=80_000_000),
        Board("d1_mini", "WeMos D1 mini", "espressif8266", "esp8266", 1044464, 81920, 280_000,
              core=XTENSA_LX106, hertz=80_000_000),
        Board("pico", "Raspberry Pi Pico", "raspberrypi", "rp2040", 2097152, 270336, 100_000,
              core=CORTEX_M0PLUS, hertz=133_000_000),
        Board("zeroUSB", "Arduino Zero", "atmelsam", "samd21g18a", 253952, 32768, 24_000,
              core=CORTEX_M0PLUS, hertz=48_000_000),
        Board("mkrzero", "Arduino MKR Zero", "atmelsam", "samd21g18a", 253952, 32768, 24_000,
              core=CORTEX_M0PLUS, hertz=48_000_000),
        Board("nano_33_iot", "Arduino Nano 33 IoT", "atmelsam", "samd21g18a", 253952, 32768, 24_000,
              core=CORTEX_M0PLUS, hertz=48_000_000),
        Board("uno_r4_minima", "Arduino Uno R4 Minima", "renesas-ra", "ra4m1", 262144, 32768, 60_000,
              core=CORTEX_M4F, hertz=48_000_000),
        Board("nano33ble", "Arduino Nano 33 BLE", "nordicnrf52", "nrf52840", 983040, 262144, 100_000,
              core=CORTEX_M4F, hertz=64_000_000),
        Board("bluepill_f103c8", "Blue Pill", "ststm32", "stm32f103c8t6", 65536, 20480, 30_000,
              core=CORTEX_M3, hertz=72_000_000),
        Board("teensy41", "Teensy 4.1", "teensy", "imxrt1062", 8126464, 524288, 40_000,
              core=CORTEX_M7, hertz=600_000_000),
        Board("esp32-c3-devkitm-1", "ESP32-C3-DevKitM-1", "espressif32", "esp32c3", 1310720, 327680, 300_000,
              core=RV32, hertz=160_000_000),
        Board("esp32-s3-devkitc-1", "ESP32-S3-DevKitC-1", "espressif32", "esp32s3", 3342336, 327680, 300_000,
              core=XTENSA_LX7, hertz=240_000_000),
    )
}  # fmt: skip

# Not PlatformIO's IDs. Taken for unlisted boards, they would get no size limit and no simulator.
NICKNAMES = {board_id.lower().replace("_", ""): board_id for board_id in BOARDS} | {
    "unor3": "uno",
    "nano": "nanoatmega328new, or nanoatmega328 for the old bootloader",
    "mega": "megaatmega2560",
    "mega2560": "megaatmega2560",
    "esp32": "esp32dev",
    "esp8266": "nodemcuv2 or d1_mini",
}


def find_board(board_id: str | None) -> Board:
    """A listed board, or one with unknown limits that takes the portable code. None is the default."""
    board_id = board_id or DEFAULT_BOARD
    if board_id not in BOARDS and (meant := NICKNAMES.get(re.sub(r"arduino|[\W_]", "", board_id.lower()))):
        raise InputError(f"{board_id!r} is not a PlatformIO board ID. Give {meant}.")
    return BOARDS.get(board_id) or Board(board_id, board_id, None)
