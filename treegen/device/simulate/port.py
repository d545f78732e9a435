"""Running a simulator as a program of its own, behind a serial port."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from treegen.device.processes import Command, started
from treegen.errors import DeviceError
from treegen.files import bundled

HAS_PTYS = sys.platform != "win32"
CRASHED = "The sketch crashed the virtual board. If it was edited, generate it again with --force."


def script(name: str) -> list[str | Path]:
    """The command that starts one of the simulators that are written in Python."""
    return [sys.executable, bundled("firmware") / "simulator" / name]


@contextlib.contextmanager
def behind_port(command: Command) -> Iterator[str]:
    """Run the command, and yield the name of a port that leads to it."""
    with contextlib.ExitStack() as stack:
        name, process = (_on_pty if HAS_PTYS else _on_socket)(command, stack)
        try:
            yield name
        except DeviceError:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
                raise DeviceError(CRASHED) from None
            raise


def _on_pty(command: Command, stack: contextlib.ExitStack) -> tuple[str, subprocess.Popen[bytes]]:
    """The program gets one end of a pty as its standard output."""
    import tty

    near, far = os.openpty()
    name = os.ttyname(far)
    tty.setraw(far)
    os.close(far)
    with open(near, "wb") as end:  # closed here, so that the port goes when the program does
        return name, stack.enter_context(started(command, stdout=end, stderr=subprocess.DEVNULL))


def _on_socket(command: Command, stack: contextlib.ExitStack) -> tuple[str, subprocess.Popen[bytes]]:
    """The program listens on loopback and prints the number, which pyserial takes as an address."""
    process = stack.enter_context(started(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT))
    assert process.stdout
    said = process.stdout.readline()
    if not said.strip().isdigit():
        said += process.stdout.read()
        raise DeviceError(f"The virtual board did not start.\n{said.decode(errors='replace')}")
    return f"socket://127.0.0.1:{int(said)}", process
