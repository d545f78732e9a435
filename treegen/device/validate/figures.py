"""What the model takes on a board: known beforehand on an AVR, and measured on a 32-bit core."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from treegen.boards import AVR, Board
from treegen.codegen.push import window_ram
from treegen.device.link.protocol import Link
from treegen.device.project import Project
from treegen.device.simulate import cores
from treegen.device.validate.rows import spread
from treegen.model.model import Model

TIMED_ROWS = 64
MOST_MICROSECONDS = 1e6  # for all the timings of a slow task
TIMED_MICROSECONDS = 1000  # each timing lasts about this long, since an AVR's clock ticks every 4
MOST_STRIDES = 4


@dataclass(frozen=True)
class Figures:
    flash: int | None = None
    ram: int | None = None
    instructions: float | None = None
    compiler: str | None = None


def model_figures(project: Project, board: Board, model: Model, records: np.ndarray) -> Figures:
    """`records` are rows or, for a model with a window, samples, as the board takes them."""
    if board.core is None or board.core.family == AVR.family:
        if not board.is_avr or board.mcu != project.board.mcu:  # the project's figures are for another chip
            return Figures()
        return Figures(project.flash, project.stack and project.stack + window_ram(model))

    if window := model.window:
        function = "push"
        records = np.resize(records, (window.size + MOST_STRIDES * window.stride, records.shape[1]))
        counted = slice(window.size - 1, None, window.stride)  # the pushes that fill a window
    else:
        function = "predict"
        records = spread(records, TIMED_ROWS)
        counted = slice(None)
    found = cores.measure(board.core, project.header, f"{model.name}_{function}", records)
    if found is None:
        return Figures()
    instructions = None
    if found.instructions is not None and not model.schema.trigger:  # which may never let a window fill
        instructions = float(found.instructions[counted].mean())
    return Figures(found.flash, found.ram, instructions, found.compiler)


def mean_time(link: Link, records: np.ndarray, task: int) -> float:
    """The mean microseconds of a task, by the board's clock."""
    sample = spread(records, TIMED_ROWS)
    rough = link.ask(sample[:4], task, repeats=4).mean() / 4
    sample = spread(sample, max(4, int(MOST_MICROSECONDS / max(rough, 1))))
    repeats = math.ceil(TIMED_MICROSECONDS / max(rough, 1))
    return max(0.0, float(link.ask(sample, task, repeats).mean()) / repeats)
