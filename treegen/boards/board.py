"""What treegen needs to know of a board."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from treegen.boards.cores import Core

HERTZ = 16_000_000  # of every board that has a Wiring
# What the Arduino core, Serial and the validation harness need beside the model.
SKETCH_FLASH = 3500
SKETCH_RAM = 540  # also enough for a live sketch with Wire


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
    platform: str | None  # PlatformIO's; None when it is not known, or has no Arduino for the board
    mcu: str = ""
    flash: int | None = None  # bytes that a sketch may use
    ram: int | None = None
    sketch_flash: int = SKETCH_FLASH
    has_serial: bool = True
    analog_pins: int | None = None  # A0 and up
    wiring: Wiring | None = None
    core: Core | None = None  # None when the board is not listed here
    hertz: int = HERTZ
    absent_pins: tuple[int, ...] = ()  # the numbers below `analog_pins` that name no pin
    uploader: str | None = None  # PlatformIO's protocol, where it needs no serial port
    settings: tuple[str, ...] = ()  # more lines for platformio.ini
    usb_flags: str = ""  # build flags that move Serial to the chip's own USB socket, where it has two
    raises_lines: bool = True  # DTR and RTS, while its port is open
    other_platform: str | None = None  # one that is not PlatformIO's own, and has Arduino for the board

    @property
    def pin_names(self) -> list[str]:
        """The analog pins; none if they are not known."""
        return [f"A{at}" for at in range(self.analog_pins or 0) if at not in self.absent_pins]

    @property
    def pins_text(self) -> str:
        names = self.pin_names
        if len(names) < 2:
            return "".join(names)
        absent = ", ".join(f"A{at}" for at in self.absent_pins)
        return f"{names[0]} to {names[-1]}" + (f", without {absent}" if absent else "")

    @property
    def serial_header(self) -> str | None:
        """What a sketch must include for Serial to link. Adafruit's core keeps USB in a library."""
        return "Adafruit_TinyUSB.h" if "fruit" in self.id and "nrf52840" in self.id else None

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
    def reads_far(self) -> bool:
        """Its tables need the slower instructions that reach past an AVR's first 64 KB."""
        return self.is_avr and (self.flash or 0) > 2**16

    @property
    def has_multiplier(self) -> bool:
        return not self.mcu.startswith("attiny")

    @property
    def address_bytes(self) -> int:
        """A return address takes this many bytes on an AVR."""
        return 2 + ((self.flash or 0) > 2**17)

    @property
    def free_flash(self) -> int | None:
        """The bytes left for a model."""
        return None if self.flash is None else self.flash - self.sketch_flash
