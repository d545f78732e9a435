"""Streaming raw samples through a board's `NAME_push`.

The link repeats a record when its reply is lost, and a board forgets its window when it is reset. So
samples are numbered, the board takes only the next in line, and any window left unanswered is sent again.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from treegen.boards import DEFAULT_BOARD, find_board
from treegen.codegen.push import plan_push
from treegen.data.table import Schema, Table
from treegen.device.link import frames
from treegen.device.link.protocol import Link
from treegen.errors import DeviceError
from treegen.model.model import Model
from treegen.signals.windows import Window

# Places in the sketch's list of tasks. FILL times a push that fills the window. A model without a window has
# its smoothing in the place of PUSH.
PUSH, FILL, STAGE = 1, 2, 3
FIRST = 1 << 15  # marks the sample that starts a stretch; the lower bits count
OUT_OF_STEP, WAITING, ANSWERS = 0, 1, 2  # results; answers count on from the last
NO_ANSWER = -(2**31)  # stands for an answer that came at the wrong sample, or never
BUSY_MARGIN = 5  # a timing repeats a call four times, and a simulator slows down with the computer
PATIENCE = 20  # rounds that answer no window


def busy_time(model: Model) -> float:
    """The seconds that the windows filled by one frame may take, on the slowest of boards.

    Most pushes are quick, so the link cannot learn this from the replies that it has had.
    """
    slowest = find_board(DEFAULT_BOARD)
    if not (model.window and (push := plan_push(model, slowest))):
        return 0
    samples = frames.LARGEST_FRAME // (2 + len(model.window.channels)) + 1
    calls = samples if model.window.running else samples // model.window.stride + 1
    return BUSY_MARGIN * calls * push.cycles / slowest.hertz


def ask_windows(
    link: Link,
    window: Window,
    x: np.ndarray,
    starts: np.ndarray,
    is_number: bool,
    on_progress: Callable[[int], None] = lambda done: None,
) -> np.ndarray:
    """The board's answer for the window at each of `starts`, which rise."""
    answers = np.full(len(starts), NO_ANSWER)
    left = np.arange(len(starts))
    idle = 0
    while len(left):
        rows, is_first, ends = _stream(window, starts[left])
        done = len(starts) - len(left)

        def show(sent: int, done: int = done, ends: np.ndarray = ends) -> None:
            on_progress(done + int(np.searchsorted(ends, sent)))

        results = link.ask(records(window, x[rows], is_first), PUSH, on_progress=show) % 2**32
        heard = results[ends]
        early = np.setdiff1d(np.flatnonzero(results >= ANSWERS), ends)
        found = _answers(heard, is_number)
        found[np.searchsorted(ends, early)] = NO_ANSWER
        answers[left] = found
        left = left[heard == OUT_OF_STEP]
        idle = idle + 1 if (heard == OUT_OF_STEP).all() else 0
        if idle == PATIENCE:
            raise DeviceError(
                f"The board on {link.port.name} keeps losing its place before a window is full. "
                "Check its cable and its power."
            )
    return answers


def ask_streams(link: Link, streams: list[np.ndarray], task: int, is_number: bool) -> np.ndarray:
    """What a trigger or smoothing gives at each step of each stream in turn; NO_ANSWER for waiting."""
    results = []
    for stream in streams:
        for _ in range(PATIENCE):
            heard = link.ask(_numbered(stream, np.arange(len(stream)) == 0), task) % 2**32
            if (heard != OUT_OF_STEP).all():
                break
        else:
            raise DeviceError(
                f"The board on {link.port.name} keeps losing its place. Check its cable and its power."
            )
        results.append(_answers(heard, is_number))
    return np.concatenate(results)


def _answers(results: np.ndarray, is_number: bool) -> np.ndarray:
    """Undo the sketch's shift, which moves the header's own value for waiting to WAITING."""
    own_waiting = NO_ANSWER if is_number else -1
    return np.where(results == WAITING, NO_ANSWER, results - WAITING + own_waiting)


def records(window: Window, x: np.ndarray, is_first: np.ndarray | bool = True) -> np.ndarray:
    return _numbered(np.ascontiguousarray(x, window.sample_type.dtype), is_first)


def _numbered(x: np.ndarray, is_first: np.ndarray | bool) -> np.ndarray:
    """Each row's bytes, and then its number."""
    numbers = (np.arange(len(x)) % FIRST + FIRST * is_first).astype("<u2")
    return np.c_[np.ascontiguousarray(x).view("u1"), numbers[:, None].view("u1")]


def _stream(window: Window, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The samples to send, which of them start a stretch, and which end a window."""
    goes_on = np.r_[False, np.diff(starts) == window.stride]
    lengths = np.where(goes_on, window.stride, window.size)
    ends = np.cumsum(lengths) - 1
    is_first = np.zeros(ends[-1] + 1, bool)
    is_first[ends[~goes_on] - window.size + 1] = True
    return np.arange(len(is_first)) + np.repeat(starts + window.size - 1 - ends, lengths), is_first, ends


def with_probes(window: Window, schema: Schema, samples: Table | None) -> Table:
    """The samples, then windows at the ends of their type, which would show an overflow."""
    kind = window.sample_type
    shape = (window.size, len(window.channels))
    ends = np.array([kind.low, kind.high], "f8")
    picks = [np.zeros(shape, int), np.ones(shape, int), np.indices(shape)[0] % 2]
    x = ends[np.concatenate([*picks, np.random.default_rng(0).integers(2, size=shape)])]
    ticks = np.arange(len(x)) + np.arange(len(x)) // window.size
    probes = Table(Schema(window.channels, schema.target), x, np.zeros(len(x), "i4"), ticks)
    if samples is None:
        return probes
    before = np.arange(len(samples)) if samples.ticks is None else samples.ticks
    return replace(
        probes,
        x=np.r_[samples.x, x],
        y=np.r_[samples.y, probes.y],
        ticks=np.r_[before, before[-1] + 2 + ticks],
    )
