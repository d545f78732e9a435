"""The trigger that finds events in a stream. The generated `NAME_push` does the same, bit for bit.

A channel's movement is the distance between a fast and a slow running mean of it. That is a band-pass
filter, so neither gravity nor drift counts. An event starts when any channel's movement passes its `start`
level, and lasts until all have stayed under their lower `stop` level for a while: a Schmitt trigger with a
hangover, as in the endpoint detection of speech.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.splits.stretches import runs
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.jit import job_of, kernel

UNIT = 16  # a running mean counts in sixteenths
LIMIT = 2**24 - 1  # readings are held within this, so that the means fit 32 bits
PACE = 8  # the most samples that one push gives the window
MAX_SHIFT = 8
MAX_COUNT = 4096
MAX_EXPONENT = 90
STEPS_PER_CELL = 5
WAITING, READY, TAKING, PADDING = range(4)  # for stillness; for a start; an event; the rest of its window


class Watch(NamedTuple):
    """A channel that can start an event. The levels are of its movement, in sixteenths."""

    channel: int
    exponent: int  # a reading counts as whole(reading * 2**exponent)
    start: int
    stop: int


class Events(NamedTuple):
    ends: np.ndarray  # by event: the sample at which it is answered
    samples: np.ndarray  # (events, size): the samples that fill its window
    active: np.ndarray  # by event: how many of its samples moved


@dataclass(frozen=True)
class Trigger:
    watched: tuple[Watch, ...]
    fast: int  # a mean moves 1 / 2**this of the way to each reading
    slow: int
    lead: int  # samples from before the start that go into the window
    gap: int  # still samples that end an event
    rest: int  # still samples that must pass before the next, if one outlasts its window
    shortest: int  # an event with fewer moving samples is a bump, and gets no answer

    def check(self, channels: int, size: int, sample_type: InputType) -> None:
        """Refuse a trigger, such as one from a damaged file, that the generated code could not run."""
        least = -MAX_EXPONENT if sample_type.is_float else -16 if sample_type.size == 4 else 0
        most = MAX_EXPONENT if sample_type.is_float else 0
        are_sound = [
            0 <= self.fast < self.slow <= MAX_SHIFT,
            0 < self.lead < min(PACE, size),
            0 < self.rest <= self.gap <= MAX_COUNT,
            0 < self.shortest <= MAX_COUNT,
            len(self.watched) > 0,
        ]
        for channel, exponent, start, stop in self.watched:
            are_sound.append(
                0 <= channel < channels and least <= exponent <= most and 0 <= stop <= start < 2**31
            )
        if not all(are_sound):
            raise InputError("its trigger is out of range")

    def settled(self, x: np.ndarray, size: int) -> np.ndarray:
        """Extend a recording with its last sample, for as long as an event that has begun can take."""
        return np.pad(x, ((0, size), (0, 0)), "edge")

    def cut(self, samples: Table, size: int, sample_type: InputType) -> Table:
        """Return the events of each recording, each as a recording of `size` samples."""
        places = [np.empty((0, size), int)]
        for start, end in runs(samples):
            found = self.find(self.settled(samples.x[start:end], size), size, sample_type)
            places.append(np.minimum(start + found.samples, end - 1))
        rows = np.concatenate(places).ravel()
        ticks = np.arange(len(rows)) + np.arange(len(rows)) // size
        return replace(samples.take(rows), schema=replace(samples.schema, trigger=self), ticks=ticks)

    def find(self, x: np.ndarray, size: int, sample_type: InputType) -> Events:
        """Find the events in a stream of (samples, channels) readings, from a reset on."""
        channels, exponents, starts, stops = np.array(self.watched).T
        whole = as_whole(x[:, channels], exponents, sample_type)
        moved = movement(whole, self.fast, self.slow)
        starting = (moved > starts).any(axis=1)
        moving = (moved > stops).any(axis=1)
        with job_of(len(whole) * STEPS_PER_CELL):
            found = _segment(starting, moving, size - self.lead, self.gap, self.rest)
        first, padded, ends, active = found[found[:, 3] >= self.shortest].T
        # Each sample goes in once until the event is over, and then PACE times.
        places = first[:, None] - self.lead + np.arange(size)
        places = np.where(
            places < padded[:, None], places, padded[:, None] + (places - padded[:, None]) // PACE
        )
        return Events(ends, np.maximum(places, 0), active)


@np.errstate(all="ignore")
def as_whole(x: np.ndarray, exponents: np.ndarray, sample_type: InputType) -> np.ndarray:
    """Scale readings by channel. Floats are cut toward zero and integers rounded down. Both saturate."""
    scaled = x.astype("f4") * 2.0**exponents if sample_type.is_float else np.floor(x * 2.0**exponents)
    return np.maximum(np.fmin(scaled, LIMIT), -LIMIT).astype("i8")


def movement(whole: np.ndarray, fast: int, slow: int) -> np.ndarray:
    """Return each channel's movement at each sample."""
    with job_of(whole.size * STEPS_PER_CELL):
        return _band_pass(np.ascontiguousarray(whole * UNIT, "i8"), fast, slow)


@kernel
def _band_pass(values: np.ndarray, fast: int, slow: int) -> np.ndarray:
    moved = np.zeros(values.shape, np.int64)
    for channel in range(values.shape[1] if len(values) else 0):
        quick = steady = values[0, channel]
        for at in range(len(values)):
            quick += (values[at, channel] - quick) >> fast
            steady += (values[at, channel] - steady) >> slow
            moved[at, channel] = abs(quick - steady)
    return moved


@kernel
def _segment(starting: np.ndarray, moving: np.ndarray, room: int, gap: int, rest: int) -> np.ndarray:
    """Return, for each event, its first sample, the first that pads it, its last, and how many moved."""
    found = np.zeros((len(moving) // 2 + 1, 4), np.int64)
    count = still = left = 0
    phase = READY
    for at in range(len(moving)):
        still = 0 if moving[at] else min(still + 1, gap)
        if phase == READY and starting[at]:
            phase = TAKING
            left = room
            found[count, 0] = at
        if phase == TAKING and still == gap:
            phase = PADDING
        if phase == TAKING:
            found[count, 1] = at + 1
            found[count, 3] += moving[at]
        if phase >= TAKING:
            left -= 1 if phase == TAKING else PACE
            if left <= 0:
                found[count, 2] = at
                count += 1
                phase = WAITING if phase == TAKING else READY
        if phase == WAITING and still >= rest:
            phase = READY
    return found[:count]
