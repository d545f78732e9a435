"""Running a project's live sketch, and hearing what it prints."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Generator
from pathlib import Path

from treegen.boards import find_board
from treegen.device.capture.lines import LONGEST_LINE
from treegen.device.capture.sampler import simulated_readings
from treegen.device.link.ports import Port
from treegen.device.platformio import build, flash_and_find, read_settings
from treegen.device.project import Folder, read_project
from treegen.device.sampling import check_sampling
from treegen.device.simulate.virtual import virtual_board
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import plain


def live_lines(folder: Folder, port: str | None, simulate: Path | None) -> Generator[str, None, None]:
    """Put the sketch on the board at `port`, or on a virtual one fed from `simulate`, and yield its lines."""
    project = read_project(folder)
    sketch = project.live / f"{project.live.name}.ino"
    if not sketch.is_file():
        raise InputError(f"{folder} has no live sketch. Generate the project again with --pins and --rate.")
    settings = read_settings(project.folder)
    with contextlib.ExitStack() as stack:
        if simulate:
            board, text = find_board(settings.board), sketch.read_text(encoding="utf-8", errors="replace")
            pins = list(dict.fromkeys(re.findall(r"analogRead\((A\d+)\)", text)))
            check_sampling(board, pins, 1)
            analog = simulated_readings(simulate, board, pins)
            image = build(project.folder, project.live.name).image
            port = stack.enter_context(virtual_board(board, image, analog=analog))
        else:
            port = flash_and_find(project.folder, port, project.live.name)
        log.info("Listening to %s. Ctrl-C stops.", "a simulated board" if simulate else port)
        line = stack.enter_context(contextlib.closing(Port(str(port), settings.baud, settings.raise_lines)))
        unread, is_first = b"", True
        while True:
            *lines, unread = (unread[-LONGEST_LINE:] + line.read()).split(b"\n")
            for found in lines:
                if not is_first and found.strip():  # the port may open in the middle of a line
                    yield plain(found.decode(errors="replace").rstrip("\r"))
                is_first = False
