"""Running a project's live sketch, and hearing what it prints."""

from __future__ import annotations

import contextlib
from collections.abc import Generator, Iterator
from pathlib import Path

from treegen.boards import find_board
from treegen.device.capture.lines import LONGEST_LINE
from treegen.device.capture.sampler import simulated_board
from treegen.device.link.ports import Port
from treegen.device.platformio import flash_and_find, read_settings
from treegen.device.project import Folder, read_project
from treegen.device.project.sensors import SENSORS, Sensors, read_sensors
from treegen.device.sampling import NO_ANSWER
from treegen.errors import DeviceError, InputError
from treegen.progress import log
from treegen.words import plain

MOST_FAILURES = 3  # with no answer between them; the sketch tries again each second


def live_lines(folder: Folder, port: str | None, simulate: Path | None) -> Generator[str, None, None]:
    """Put the sketch on the board at `port`, or on a virtual one fed from `simulate`, and yield its lines."""
    project = read_project(folder)
    sketch = project.live / f"{project.live.name}.ino"
    if not sketch.is_file():
        raise InputError(
            f"{folder} has no live sketch. Generate the project again with --sensor or --pins, and with "
            "--rate if the model has none."
        )
    settings = read_settings(project.folder)
    board = find_board(settings.board)
    sensors = read_sensors(project.folder) or Sensors(sketch.read_text(encoding="utf-8", errors="replace"))
    if sensors.is_blank(board):
        raise InputError(f"{project.live / SENSORS} is still blank. Fill it in, and run this again.")
    with contextlib.ExitStack() as stack:
        if simulate:
            port = stack.enter_context(
                simulated_board(project.folder, project.live.name, board, sensors, simulate)
            )
        else:
            port = flash_and_find(project.folder, port, project.live.name)
        log.info("Listening to %s. Ctrl-C stops.", "a simulated board" if simulate else port)
        failures = 0
        for line in _lines(
            stack.enter_context(contextlib.closing(Port(port, settings.baud, settings.raise_lines)))
        ):
            failures = failures + 1 if line == NO_ANSWER else 0
            if failures == MOST_FAILURES:
                raise DeviceError(NO_ANSWER)
            if failures == 1:
                log.warning("The sensor stopped answering. The sketch is starting it again.")
            elif not failures:
                yield line


def _lines(port: Port) -> Iterator[str]:
    unread = b""
    is_first = True  # the port may open in the middle of a line
    while True:
        *lines, unread = (unread[-LONGEST_LINE:] + port.read()).split(b"\n")
        for line in lines:
            if not is_first and line.strip():
                yield plain(line.decode(errors="replace").rstrip("\r"))
            is_first = False
