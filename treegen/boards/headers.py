"""Model names that would hide a header which the Arduino core includes.

A sketch's folder comes first on the include path, and on Windows and macOS file names ignore case.
"""

from __future__ import annotations

from treegen.boards.board import Board
from treegen.errors import InputError

EVERYWHERE = frozenset(
    """alloca arduino assert ctype errno fcntl float inttypes libgen limits locale math newlib pgmspace
    pins_arduino reent signal stdarg stdbool stddef stdint stdio stdlib string strings time
    treegen_harness variant wchar wctype wire wvariant""".split()  # noqa: SIM905
)
MBED = "cmsis device macros mbed objects peripheralnames pinnames portnames print rtos serialrpc"
BY_PLATFORM = {
    "atmelsam": "ringbuffer sam samc samd same samg saml samr sams sercom stream uart",
    "espressif32": "sdkconfig",
    "nordicnrf52": f"{MBED} freertos nrf nrfx portmacro queue ringbuffer semphr stream task timers",
    "raspberrypi": f"{MBED} pico",
    "renesas-ra": "irqmanager",
    "ststm32": "analog backup board clock common dwt interrupt otp pinnames stream timer uart wiring",
    "teensy": "printable wstring",
}


def check_hides_no_header(name: str, board: Board | None = None) -> None:
    own = BY_PLATFORM.get(board.platform or "", "") if board else ""
    if name.lower() in EVERYWHERE.union(own.split()):
        raise InputError(
            f"{name}.h would hide a header that sketches need. Give the model another name, as in "
            f"--name {name}_model."
        )
