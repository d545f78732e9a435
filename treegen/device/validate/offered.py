"""Running the checks on everything else that a header offers.

They have a sketch of their own, on the virtual board. The project's sketch could not hold them: `NAME_scores`
is a second copy of the model, and the first may fill the board.
"""

from __future__ import annotations

import contextlib
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from treegen.boards import Board
from treegen.codegen.render import render
from treegen.device.link.ports import Port
from treegen.device.link.protocol import VIRTUAL_GIVE_UP, Link
from treegen.device.link.streaming import busy_time
from treegen.device.project import HARNESS, Project
from treegen.device.stand_in import bare_device
from treegen.device.validate.checks.check import MULTIPLIER, Check
from treegen.device.validate.result import Outcome
from treegen.files import bundled
from treegen.model.file import fingerprint
from treegen.model.model import Model
from treegen.progress import progress_bar

HARNESS_STACK = 200


def run_checks(project: Project, board: Board, model: Model, checks: Sequence[Check]) -> Iterator[Outcome]:
    stack = HARNESS_STACK + (project.stack or 0) + max(check.stack for check in checks)
    with contextlib.ExitStack() as exits:
        folder = Path(exits.enter_context(tempfile.TemporaryDirectory(prefix="treegen-")))
        device = exits.enter_context(bare_device(_write_sketch(folder, project, model, checks), board, stack))
        line = exits.enter_context(contextlib.closing(Port(device.port)))
        link = Link(line, fingerprint(model), VIRTUAL_GIVE_UP, busy_time(model))
        for task, check in enumerate(checks):
            with progress_bar(f"Checking {check.title}", len(check.records)) as advance:
                results = link.ask(check.records, task, on_progress=advance)
            wrong = np.flatnonzero(results.astype("u4") != check.expected.astype("u4"))
            example = check.describe(int(wrong[0])) if len(wrong) else None
            yield Outcome(check.title, device.title, len(results), len(wrong), example)


def _write_sketch(folder: Path, project: Project, model: Model, checks: Sequence[Check]) -> Path:
    shutil.copytree(project.header.parent, folder, dirs_exist_ok=True)
    shutil.copyfile(bundled("firmware") / "harness" / HARNESS, folder / HARNESS)
    values = {"name": model.name, "window": model.window, "checks": checks, "multiplier": MULTIPLIER}
    sketch = folder / "treegen_checks.ino"
    sketch.write_text(render("project/checks.ino.j2", **values), encoding="utf-8")
    return sketch
