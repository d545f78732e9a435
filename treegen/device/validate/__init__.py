"""Checking that a board answers exactly as the host does."""

from __future__ import annotations

import contextlib
import math
import os
import time
from typing import Any

import numpy as np

from treegen.codegen.probes.rows import probe_rows
from treegen.codegen.push import window_ram
from treegen.data.input_types import to_board
from treegen.data.table import Column, Label, Table
from treegen.device.link import streaming
from treegen.device.link.ports import Port, choose_port
from treegen.device.link.protocol import GIVE_UP, PREDICT, Link
from treegen.device.platformio import last_upload, read_settings
from treegen.device.project import Folder, Project, read_project
from treegen.device.simulate.stand_in import Device, virtual_device
from treegen.device.validate.result import Mismatch, Validation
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
    A model with a window is sent raw samples, and each window counts as a row.
    """
    project = read_project(folder)
    model = load(project.model_path)
    x, labelled, samples = _rows(model, data, spelling)
    everything, streamed = np.concatenate([x, probe_rows(model)]), 0
    if window := model.window:
        samples = streaming.with_probes(window, model.schema, samples)
        starts = window.starts(samples)
        everything, streamed = np.r_[window.features(samples.x, starts), everything[len(x) :]], len(starts)
    records = to_board(model.schema, everything, model.input_type)

    with contextlib.ExitStack() as stack:
        device = _real_device(project, port) if port else stack.enter_context(virtual_device(project, model))
        line = stack.enter_context(contextlib.closing(Port(device.port, device.baud)))
        if port and project.board.mcu == "atmega2560":
            time.sleep(MEGA_BOOT)
        link = Link(line, fingerprint(model), VIRTUAL_GIVE_UP if device.simulated else GIVE_UP)
        log.info("Sending %s rows and %s probe rows.", f"{len(x):,}", f"{len(records) - len(x):,}")
        with progress_bar("Validating", len(records)) as advance:
            answers, timed, task = np.empty(0, int), records[: len(x) or None], PREDICT
            if window and samples:
                is_regression = model.task.answer == "number"
                answers = streaming.ask_windows(link, window, samples.x, starts, is_regression, advance)
                timed, task = streaming.records(window, samples.x[starts]), streaming.FILL
            rest = link.ask(records[streamed:], on_progress=lambda done: advance(streamed + done))
        answers = np.r_[answers, rest]
        microseconds = _time(link, timed, task) if device.has_clock else None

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
            _mismatch(model, at, len(x), everything[at], expected[at], answers[at])
            for at in wrong[:MISMATCHES_KEPT].tolist()
        ),
        quality=assess(model, labelled, answers[: len(x)]) if labelled else None,
        optimize=project.optimize,
        model_flash=project.flash,
        model_ram=project.stack and project.stack + window_ram(model),
        sketch_flash=sketch_flash,
        sketch_ram=sketch_ram,
        microseconds=microseconds,
        retries=link.retries,
    )


def _rows(model: Model, data: Any, spelling: dict[str, Any]) -> tuple[np.ndarray, Table | None, Table | None]:
    """The user's coded rows, the same with their labels if they have any, and the samples behind them."""
    schema, window, held = model.schema, model.window, model.holdout
    if data is None:
        return held.x if held else np.empty((0, len(schema.inputs))), held, model.held_samples
    from treegen.data.read.rows import read_labelled, read_rows, read_samples

    def read(labelled: bool) -> tuple[np.ndarray, Table | None, Table | None]:
        if window:
            samples = read_samples(window, data, schema.target, labelled, **spelling)
            table = window.table(schema, samples)
            return table.x, table if labelled else None, samples
        if labelled:
            return (table := read_labelled(schema, data, **spelling)).x, table, None
        return read_rows(schema, data, **spelling), None, None

    try:
        return read(labelled=True)
    except InputError as error:
        found = read(labelled=False)  # if this works, it was only the labels that were wanting
        log.warning("The board is compared with the host, but not scored. %s", error)
        return found


def _real_device(project: Project, port: Folder) -> Device:
    name, baud = choose_port(os.fspath(port)), read_settings(project.folder).baud
    return Device(name, f"the {project.board.title} on {name}", baud, simulated=False)


def _time(link: Link, records: np.ndarray, task: int) -> float:
    """The mean microseconds of a prediction, over rows spread through `records`."""
    sample = records[:: math.ceil(len(records) / TIMED_ROWS)]
    rough = link.ask(sample[:4], task, repeats=4).mean() / 4
    repeats = math.ceil(TIMED_MICROSECONDS / max(rough, 1))
    return max(0.0, float(link.ask(sample, task, repeats).mean()) / repeats)


def _mismatch(model: Model, at: int, own_rows: int, row: np.ndarray, host: int, board: int) -> Mismatch:
    """`at` counts through the user's own rows, and then through the probe rows."""
    is_probe = at >= own_rows
    return Mismatch(
        row=at + 1 - own_rows * is_probe,
        is_probe=is_probe,
        inputs={column.name: _cell(column, value) for column, value in zip(model.schema.inputs, row)},
        host=_label(model, host),
        board=_label(model, board),
    )


def _cell(column: Column, value: float) -> Label | None:
    if math.isnan(value):
        return None
    if column.levels is not None and 0 <= value < len(column.levels):
        return column.levels[int(value)]
    if math.isinf(value):
        return str(value)  # JSON has no such number
    return int(value) if column.whole and value == int(value) else float(value)


def _label(model: Model, answer: int) -> Label:
    if answer == streaming.NO_ANSWER:
        return "nothing at the end of the window"
    return model.task.label(model, answer)
