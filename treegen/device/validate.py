"""Checking that a board answers exactly as the host does."""

from __future__ import annotations

import contextlib
import math
import os
import time
from typing import Any

import numpy as np

from treegen.codegen.probes import probe_rows
from treegen.data.input_types import to_board
from treegen.data.table import Column, Label, Table
from treegen.device.link import GIVE_UP, Link
from treegen.device.platformio import last_upload, read_settings
from treegen.device.ports import Port, choose_port
from treegen.device.project import Folder, Project, read_project
from treegen.device.stand_in import Device, virtual_device
from treegen.device.validation import Mismatch, Validation
from treegen.errors import InputError
from treegen.model.file import fingerprint, load
from treegen.model.model import Model
from treegen.model.quality import assess
from treegen.progress import log, progress_bar

MISMATCHES_KEPT = 10
TIMED_ROWS = 64
TIMED_MICROSECONDS = 1000  # each timing lasts about this long, since an AVR's clock ticks every 4
MEGA_BOOT = 2  # seconds; a hello sent sooner would keep it in its bootloader for longer
VIRTUAL_GIVE_UP = 3 * GIVE_UP  # a simulator slows down with the computer


def validate(folder: Folder, port: Folder | None = None, data: Any = None, **spelling: Any) -> Validation:
    """Compare the board with the host on `data`, by default the held-out rows, and on probe rows.

    With a port, that board is asked as it is. With none, the project is built and run on the virtual board.
    `data` is a file or a DataFrame, and `spelling` says how a file is written, as for `read_table`.
    """
    project = read_project(folder)
    model = load(project.model_path)
    x, labelled = _rows(model, data, spelling)
    everything = np.concatenate([x, probe_rows(model)])
    records = to_board(model.schema, everything, model.input_type)

    with contextlib.ExitStack() as stack:
        device = _real_device(project, port) if port else stack.enter_context(virtual_device(project, model))
        line = stack.enter_context(contextlib.closing(Port(device.port, device.baud)))
        if port and project.board.mcu == "atmega2560":
            time.sleep(MEGA_BOOT)
        link = Link(line, fingerprint(model), VIRTUAL_GIVE_UP if device.simulated else GIVE_UP)
        log.info("Sending %s rows and %s probe rows.", f"{len(x):,}", f"{len(records) - len(x):,}")
        with progress_bar("Validating", len(records)) as advance:
            answers = link.ask(records, on_progress=advance)
        microseconds = _time(link, records[: len(x) or None]) if device.has_clock else None

    assert link.ready
    own_sizes = (link.ready.flash, link.ready.ram) if link.ready.flash else last_upload(project.folder)
    sketch_flash, sketch_ram = device.sizes or own_sizes
    expected = model.answers(everything)
    wrong = np.flatnonzero(answers != expected)
    return Validation(
        model=model,
        board=project.board,
        device=device.title,
        simulated=device.simulated,
        rows=len(x),
        mismatches=int((wrong < len(x)).sum()),
        probe_rows=len(records) - len(x),
        probe_mismatches=int((wrong >= len(x)).sum()),
        first_mismatches=tuple(
            Mismatch(
                row=at + 1 if at < len(x) else at + 1 - len(x),
                is_probe=at >= len(x),
                inputs={
                    column.name: _cell(column, v) for column, v in zip(model.schema.inputs, everything[at])
                },
                host=_label(model, expected[at]),
                board=_label(model, answers[at]),
            )
            for at in wrong[:MISMATCHES_KEPT].tolist()
        ),
        quality=assess(model, labelled, answers[: len(x)]) if labelled else None,
        optimize=project.optimize,
        model_flash=project.flash,
        model_ram=project.stack,
        sketch_flash=sketch_flash,
        sketch_ram=sketch_ram,
        microseconds=microseconds,
        retries=link.retries,
    )


def _rows(model: Model, data: Any, spelling: dict[str, Any]) -> tuple[np.ndarray, Table | None]:
    """The user's coded rows, and the same with their labels if they have any."""
    if data is None:
        return (model.holdout.x if model.holdout else np.empty((0, len(model.schema.inputs)))), model.holdout
    from treegen.data.rows import read_labelled, read_rows

    try:
        table = read_labelled(model.schema, data, **spelling)
    except InputError as error:
        x = read_rows(
            model.schema, data, **spelling
        )  # if this works, it was only the labels that were wanting
        log.warning("The board is compared with the host, but not scored. %s", error)
        return x, None
    return table.x, table


def _real_device(project: Project, port: Folder) -> Device:
    name, baud = choose_port(os.fspath(port)), read_settings(project.folder).baud
    return Device(name, f"the {project.board.title} on {name}", baud, simulated=False)


def _time(link: Link, records: np.ndarray) -> float:
    """The mean microseconds of a prediction, over rows spread through `records`."""
    sample = records[:: math.ceil(len(records) / TIMED_ROWS)]
    rough = link.ask(sample[:4], repeats=4).mean() / 4
    repeats = math.ceil(TIMED_MICROSECONDS / max(rough, 1))
    return max(0.0, float(link.ask(sample, repeats=repeats).mean()) / repeats)


def _cell(column: Column, value: float) -> Label | None:
    if math.isnan(value):
        return None
    if column.levels is not None and 0 <= value < len(column.levels):
        return column.levels[int(value)]
    if math.isinf(value):
        return str(value)  # JSON has no such number
    return int(value) if column.whole and value == int(value) else float(value)


def _label(model: Model, answer: int) -> Label:
    if model.schema.is_regression:
        return float(answer * model.scale)
    classes = model.schema.classes
    return classes[answer] if answer < len(classes) else f"no class (index {answer})"
