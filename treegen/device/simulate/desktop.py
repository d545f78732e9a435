"""Running a sketch as a program on this computer, where nothing nearer to the board can be simulated."""

from __future__ import annotations

import contextlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from treegen.device.processes import Command, run_tool
from treegen.device.simulate.port import HAS_PTYS, behind_port
from treegen.files import bundled


def has_compiler() -> bool:
    if sys.platform == "darwin":  # without Xcode's tools, c++ is a stub that offers to install them
        return subprocess.run(["/usr/bin/xcode-select", "-p"], capture_output=True).returncode == 0
    return HAS_PTYS and shutil.which("c++") is not None


@contextlib.contextmanager
def desktop_board(sketch: Path) -> Iterator[str]:
    shim = bundled("firmware") / "bare"
    with tempfile.TemporaryDirectory(prefix="treegen-") as scratch:
        program = Path(scratch, "sketch")
        flags: Command = ["-std=gnu++11", "-O0", "-I", shim, "-o", program]
        run_tool(["c++", *flags, shim / "desktop.cpp", "-x", "c++", sketch], "The sketch does not compile:")
        with behind_port([program]) as port:
            yield port
