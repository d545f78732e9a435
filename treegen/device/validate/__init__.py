"""Checking that a board answers exactly as the host does."""

from __future__ import annotations

import contextlib
import os
import time
from pathlib import Path
from typing import Any

import numpy as np

from treegen.boards import Board, find_board
from treegen.codegen.probes.deciding import deciding_rows
from treegen.codegen.probes.rows import probe_rows
from treegen.codegen.push.stages import plan_stage
from treegen.data.ranges import outside_ranges
from treegen.device.link.ports import Port, choose_port
from treegen.device.link.protocol import GIVE_UP, VIRTUAL_GIVE_UP, Link
from treegen.device.link.streaming import busy_time
from treegen.device.platformio import last_upload
from treegen.device.project import Folder, Project, read_project
from treegen.device.project.generated import edited_headers
from treegen.device.project.settings import read_settings
from treegen.device.stand_in import Device, NothingToRunOn, virtual_device
from treegen.device.validate.checks import list_checks
from treegen.device.validate.checks.check import Check
from treegen.device.validate.figures import model_figures
from treegen.device.validate.micropython import validate_module
from treegen.device.validate.mismatches import first_mismatches
from treegen.device.validate.offered import run_checks
from treegen.device.validate.questions import RowQuestions, WindowQuestions
from treegen.device.validate.result import Outcome, Validation
from treegen.device.validate.rows import users_rows
from treegen.device.validate.stages import check_stage
from treegen.errors import InputError
from treegen.model.file import fingerprint, load
from treegen.model.model import Model
from treegen.model.quality import assess, evaluate_on

REAL_LINE_BYTES = 1_500_000  # of probe rows: about three minutes at 115200 baud
MEGA_BOOT = 2  # seconds; a hello sent sooner would keep it in its bootloader for longer


def validate(
    folder: Folder,
    port: Folder | None = None,
    data: Any = None,
    model: Model | None = None,
    **read_options: Any,
) -> Validation:
    """Compare the board with the host on `data`, by default the held-out rows, and on probe rows.

    With a port, that board is asked as it is. With none, the project is built and run on the virtual board.
    The header's other functions and its constants are checked on the virtual board in either case.
    `data` is a file or a DataFrame, and `read_options` says how a file is written, as for `read_table`.
    A model with a window is sent raw samples, and each window counts as a row.
    `folder` can also be a MicroPython module, whose `model` is by default the model file beside it.
    """
    if Path(folder).suffix == ".py" and Path(folder).is_file():
        return validate_module(Path(folder), port, model, data, read_options)
    if Path(folder).suffix == ".h" or Path(folder, "library.properties").exists():
        raise InputError(
            "validate takes a project or a MicroPython module. A project holds the same header, and a "
            "library has a self-test: see its README.md."
        )
    if model:
        raise InputError(
            "A project holds its own model, so leave --model out. It is for a MicroPython module."
        )
    project = read_project(folder)
    model = load(project.model_path)
    board = _current_board(project)
    header = project.header.read_text("utf-8", errors="replace")
    x, labelled, given = users_rows(model, data, read_options)
    probes = probe_rows(model)
    close_calls = deciding_rows(model, REAL_LINE_BYTES) if port else deciding_rows(model)

    made_up = np.concatenate([probes, close_calls])
    asked = (
        WindowQuestions(model, given, len(x), made_up) if model.window else RowQuestions(model, x, made_up)
    )

    with contextlib.ExitStack() as stack:
        if port:
            device = _real_device(project, board, port)
        else:
            device = stack.enter_context(virtual_device(project, board, model))
        line = stack.enter_context(contextlib.closing(Port(device.port, device.baud, device.raise_lines)))
        if port and board.mcu == "atmega2560":
            time.sleep(MEGA_BOOT)
        link = Link(
            line, fingerprint(model), VIRTUAL_GIVE_UP if device.simulated else GIVE_UP, busy_time(model)
        )
        answers = asked.ask(link)
        staged = (check_stage(link, model, given, device.title),) if plan_stage(model) else ()
        microseconds = asked.microseconds(link) if device.has_clock else None

    assert link.ready
    own_sizes = (link.ready.flash, link.ready.ram) if link.ready.flash else last_upload(project.folder)
    sketch_flash, sketch_ram = device.sizes or (own_sizes if device.has_clock else (None, None))
    figures = model_figures(project, board, model, asked.typical)
    expected = model.answers(asked.x)
    return Validation(
        model=model,
        board=board,
        device=device.title,
        simulated=device.simulated,
        rows=len(x),
        mismatches=int((answers != expected)[: len(x)].sum()),
        probe_rows=len(asked.x) - len(x),
        probe_mismatches=int((answers != expected)[len(x) :].sum()),
        first_mismatches=first_mismatches(model, asked.x, len(x), expected, answers),
        quality=assess(model, labelled, answers[: len(x)]) if labelled else None,
        evaluation=evaluate_on(model, labelled, "given", answers[: len(x)])
        if labelled and data is not None
        else None,
        outside=outside_ranges(model.schema, given.x if given else x),
        optimize=project.optimize,
        model_flash=figures.flash,
        model_ram=figures.ram,
        sketch_flash=sketch_flash,
        sketch_ram=sketch_ram,
        microseconds=microseconds,
        retries=link.retries,
        instructions=figures.instructions,
        compiler=figures.compiler,
        checks=_outcomes(project, board, model, list_checks(model, header, probes, close_calls)) + staged,
        edited=tuple(edited_headers(project.folder, project.name)),
    )


def _current_board(project: Project) -> Board:
    """The user may have named another board in platformio.ini."""
    return find_board(read_settings(project.folder).board) if project.board.has_serial else project.board


def _outcomes(project: Project, board: Board, model: Model, checks: list[Check]) -> tuple[Outcome, ...]:
    try:
        return tuple(run_checks(project, board, model, checks))
    except NothingToRunOn:  # a real board has answered, and this computer has no virtual one
        return tuple(Outcome(check.title) for check in checks)


def _real_device(project: Project, board: Board, port: Folder) -> Device:
    name = choose_port(os.fspath(port))
    settings = read_settings(project.folder)
    return Device(name, f"the {board.title} on {name}", settings.baud, settings.raise_lines, simulated=False)
