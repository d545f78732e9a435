"""Finding and opening serial ports, with errors that say what to do."""

from __future__ import annotations

import contextlib
import errno
import os
import time
from collections.abc import Iterator
from typing import Any

import serial

from treegen.errors import DeviceError

BAUD = 115200
READ_WAIT = 0.02  # seconds
WRITE_WAIT = 10
RETURN_WAIT = 10
LOOPBACK = "socket://127.0.0.1:"  # how the virtual board's port begins where there are no ptys
FORBIDDEN = "You may not open {}. Run `sudo usermod -aG dialout $USER`, then log out and in again."


class Unplugged(DeviceError):
    """A port that was open has gone."""


class Port:
    """An open serial port that no other treegen can open."""

    def __init__(self, name: str, baud: int = BAUD, raise_lines: bool = True) -> None:
        """DTR and RTS are set together, and stay so.

        A Leonardo or RP2040 is mute without DTR, and one line alone would hold an ESP in reset.
        """
        self.name = name
        is_virtual = name.startswith(LOOPBACK)
        try:
            self._serial = serial.serial_for_url(name, do_not_open=True) if is_virtual else serial.Serial()
            self._serial.port = name
            self._serial.baudrate = baud
            self._serial.timeout = READ_WAIT
            self._serial.write_timeout = WRITE_WAIT
            self._serial.exclusive = True
            self._serial.dtr = self._serial.rts = raise_lines
            self._serial.open()
        except (OSError, ValueError) as error:
            raise DeviceError(_why_not(name, error)) from None
        # An FTDI adapter otherwise holds each reply for 16 ms. Only Linux has this, and not on every port.
        with contextlib.suppress(AttributeError, NotImplementedError, ValueError):
            self._serial.set_low_latency_mode(True)

    def read(self) -> bytes:
        """What has arrived, after a short wait if nothing has."""
        with self._connected():
            return self._serial.read(self._serial.in_waiting or 1)

    def write(self, data: bytes) -> None:
        with self._connected():
            self._serial.write(data)

    def close(self) -> None:
        self._serial.close()

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            raise Unplugged(
                f"Lost the board on {self.name}. Check its cable, and that no other program has the port."
            ) from None


def comports() -> list[Any]:
    """pyserial's list, which loads system libraries that most commands never need."""
    from serial.tools import list_ports

    return list_ports.comports()


def attached() -> dict[str, str]:
    """The USB serial ports, with their descriptions."""
    return {port.device: port.description for port in sorted(comports()) if port.vid is not None}


def listed_name(name: str) -> str:
    """The name under which `attached` has this port, which may have others; else `name` itself.

    macOS has a /dev/tty.X for each /dev/cu.X, Windows ignores case, and Linux has links in /dev/serial.
    """
    plain = name.removeprefix("\\\\.\\").replace("/dev/tty.", "/dev/cu.")
    spellings = {plain, plain.upper(), os.path.realpath(name)}
    return next((listed for listed in attached() if listed in spellings), name)


def vendor(name: str) -> int | None:
    """The USB vendor ID of a listed port."""
    return next((port.vid for port in comports() if port.device == name), None)


def forbidden(name: str) -> str | None:
    """What to do if the user may not open a port, found without opening it."""
    allowed = not os.path.exists(name) or os.access(name, os.R_OK | os.W_OK)
    return None if allowed else FORBIDDEN.format(name)


def choose_port(name: str) -> str:
    """`name`, or for "auto" the one attached board."""
    if name != "auto":
        return name
    ports = attached()
    if len(ports) != 1:
        raise DeviceError(f"--port auto needs exactly one attached board. {_choices(ports)}")
    return next(iter(ports))


def find_port(name: str) -> str:
    """Choose a port as `choose_port` does, and make sure that it can be opened."""
    name = choose_port(name)
    Port(name).close()
    return listed_name(name)


def port_after_upload(name: str | None, before: dict[str, str]) -> str | None:
    """Wait for a board that is its own USB port: it leaves after an upload, and may return renamed.

    `name` is None for a board that had no port. If it still has none, so is the result.
    """
    if name and name not in before:
        return name
    deadline = time.monotonic() + RETURN_WAIT
    ready = None
    while time.monotonic() < deadline:
        time.sleep(0.5)
        ports = attached()
        earlier = ready
        ready = name if name in ports else next((port for port in ports if port not in before), None)
        if ready and ready == earlier:  # seen twice, so it is not the bootloader on its way out
            return ready
    if name:
        raise DeviceError(f"The upload worked, but {name} did not come back. Plug the board in again.")
    return None


def _why_not(name: str, error: Exception) -> str:
    # On Windows pyserial gives no errno, only the name of the cause in its message.
    code = getattr(error, "errno", None)
    if code == errno.ENOENT or "FileNotFoundError" in str(error):
        return f"There is no port {name}. {_choices(attached())}"
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return f"The port {name} is busy. Close the Serial Monitor, or whatever else has it open."
    if code in (errno.EACCES, errno.EPERM):
        return FORBIDDEN.format(name)
    return f"Cannot use {name} as a serial port: {error}. {_choices(attached())}"


def _choices(ports: dict[str, str]) -> str:
    if not ports:
        return "No board is attached: check the cable, as some carry only power."
    return f"Name one of these with --port: {', '.join(f'{name} ({text})' for name, text in ports.items())}."
