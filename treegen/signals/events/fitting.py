"""Learning a trigger, and the length of an event, from recordings that each hold one.

The levels lie between the sensor's noise and the weakest event. The pause that ends an event is longer than
the pauses within one, and the window is a little longer than the longest.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from treegen.data.input_types import InputType
from treegen.errors import InputError
from treegen.signals.events.trigger import (
    LIMIT,
    MAX_COUNT,
    MAX_EXPONENT,
    MAX_SHIFT,
    PACE,
    UNIT,
    Trigger,
    Watch,
    as_whole,
    movement,
)

# The least levels, in standard deviations of the noise.
START_SIGMAS = 5.5
STOP_SIGMAS = 3.7
# The usual levels, as shares of a weak event's peak.
START_SHARE = 0.35
STOP_SHARE = 0.2
STANDING_OUT = 1.3  # times above the noise
SAFE = 3  # times above the noise
LOUD = 0.25  # of the strongest channel's peak
CLEAR = 4  # times above the noise; once a weak event is, a slower filter only adds delay
WEAK = 0.05  # the quantile of the recordings that counts as a weak or a short one
SPARE_LENGTH = 1.1
SHORTEST_WINDOW = 8
JUDGED = 400  # recordings; more would not move the quantiles


@dataclass(frozen=True)
class _Noise:
    spread: np.ndarray  # by channel: the standard deviation
    flicker: np.ndarray  # the least step of a reading


@dataclass(frozen=True)
class _Levels:
    fast: int
    slow: int
    start: np.ndarray  # by channel
    stop: np.ndarray
    clearance: float  # how far a weak event stands above the noise


def fit_trigger(
    recordings: Sequence[np.ndarray], labels: np.ndarray, sample_type: InputType
) -> tuple[Trigger, int]:
    """Return a trigger and a window size for recordings of (samples, channels) readings."""
    chosen = np.random.default_rng(0).permutation(len(recordings))[:JUDGED]
    exponents = _exponents(np.concatenate([recordings[at] for at in chosen]), sample_type)
    recordings = [as_whole(recordings[at], exponents, sample_type) for at in chosen]
    labels = labels[chosen]
    noise = _Noise(_noise_of(recordings), _least_steps(recordings))

    levels = _levels(recordings, noise, 1, 3)
    typical = np.median([span for span, _, _ in _shapes(recordings, levels, MAX_COUNT) if span] or [0])
    # A slower mean sees slower gestures, but would still be catching up long after a short one.
    slowest = int(np.clip(np.log2(max(typical, 1) / 3), 2, MAX_SHIFT))
    filters = [
        (fast, slow)
        for slow in range(max(2, slowest - 2), slowest + 1)
        for fast in sorted({0, slow - 2, slow - 1})
    ]
    tried = [_levels(recordings, noise, *pair) for pair in filters]
    enough = min(CLEAR, 0.9 * max(one.clearance for one in tried))
    levels = next(one for one in tried if one.clearance >= enough)

    pauses = np.array([pause for _, pause, _ in _shapes(recordings, levels, MAX_COUNT)])
    usual, longest = np.max(
        [np.quantile(pauses[labels == one], [0.75, 1]) for one in np.unique(labels)], axis=0
    )
    # The longest pause may be one before a stray movement, such as reaching for a button.
    pause = np.clip(1.15 * longest, 1.4 * usual, 2 * usual)
    gap = int(np.clip(max(pause + 2, typical / 4), 4, MAX_COUNT))
    shapes = np.array([shape for shape in _shapes(recordings, levels, gap) if shape[0]])
    if not len(shapes):
        raise InputError(
            "Nothing moves in these recordings, so there is no event to learn. Leave out --events."
        )
    lead = int(np.clip(np.median(shapes[:, 0]) / 8, 2, PACE - 1))
    size = max(SHORTEST_WINDOW, lead + math.ceil(SPARE_LENGTH * np.quantile(shapes[:, 0], 0.97)))
    peaks = np.max([movement(one, levels.fast, levels.slow).max(axis=0) for one in recordings], axis=0)
    watched = [
        Watch(at, int(exponents[at]), int(levels.start[at]), int(min(levels.stop[at], levels.start[at])))
        for at in np.flatnonzero(peaks > levels.start).tolist()
    ]
    trigger = Trigger(
        tuple(watched),
        levels.fast,
        levels.slow,
        lead,
        gap,
        rest=min(gap, max(4, size // 5)),
        shortest=int(np.clip(0.45 * np.quantile(shapes[:, 2], WEAK), 1, MAX_COUNT)),
    )
    return trigger, size


def _exponents(x: np.ndarray, sample_type: InputType) -> np.ndarray:
    """Scale each channel so that readings four times those seen still fit."""
    largest = np.abs(np.where(np.isfinite(x), x, 0)).max(axis=0)
    exponents = np.clip(-np.frexp(4 * largest / LIMIT)[1], -MAX_EXPONENT, MAX_EXPONENT)
    return exponents if sample_type.is_float else np.minimum(exponents, 0)


def _least_steps(recordings: Sequence[np.ndarray]) -> np.ndarray:
    """Return by how much each channel's reading may flicker: its last digit, where that shows."""
    steps = np.abs(np.concatenate([np.diff(recording, axis=0) for recording in recordings]))
    least = np.min(steps, axis=0, where=steps > 0, initial=LIMIT)
    # A channel that only ever jumps is a switch or a made-up signal, and its jumps are no flicker.
    is_switch = least > np.max([np.abs(one).max(axis=0) for one in recordings], axis=0) / 4
    return np.where(is_switch, 1, least)


def noise_range(recordings: Sequence[np.ndarray], trigger: Trigger) -> tuple[np.ndarray, np.ndarray]:
    """Return the noise of the sensor at rest, in its own units, and the most that the trigger would bear."""
    noise = _noise_of(recordings[:JUDGED])
    most = noise.copy()
    gain = _noise_gain(trigger.fast, trigger.slow)
    for channel, exponent, _, stop in trigger.watched:
        most[channel] = stop / UNIT / 2.0**exponent / gain / STOP_SIGMAS
    return np.minimum(noise, most), most


def _noise_of(recordings: Sequence[np.ndarray]) -> np.ndarray:
    """Estimate each channel's white noise from second differences, which a smooth gesture hardly touches."""
    blocks = [
        np.sqrt(np.mean(np.square(block, dtype="f8"), axis=0) / 6)
        for recording in recordings
        if len(recording) > 2
        for block in np.array_split(np.diff(recording, 2, axis=0), max(1, len(recording) // 12))
    ]
    # Blocks this short scatter widely: the lower quartile of pure noise is about 0.8 of its true level.
    return np.quantile(blocks, 0.25, axis=0) / 0.8 if blocks else np.zeros(recordings[0].shape[1])


def _levels(recordings: Sequence[np.ndarray], noise: _Noise, fast: int, slow: int) -> _Levels:
    moved = [movement(recording, fast, slow) for recording in recordings]
    peaks = np.array([one.max(axis=0) for one in moved], "f8")
    # Rounding alone leaves a mean up to 2**slow short, and a reading may flicker.
    floor = 2**slow + 1.5 * UNIT * noise.flicker
    sigma = UNIT * noise.spread * _noise_gain(fast, slow)
    hiss = START_SIGMAS * sigma + floor
    above_noise = (peaks / hiss).max(axis=1)
    if np.quantile(above_noise, 0.7) < STANDING_OUT:
        # What seemed noise is the events themselves: bursts of vibration, trimmed tightly.
        scale = np.maximum(np.quantile(peaks, 0.9, axis=0), floor)
        weak = scale * np.quantile((peaks / scale).max(axis=1), WEAK)
        is_loud = scale >= LOUD * scale.max()
        start = np.where(is_loud, np.maximum(START_SHARE * weak, floor), hiss)
        return _Levels(fast, slow, start, np.maximum(start / 2, floor), clearance=0)
    peaks = peaks[above_noise > 1]  # the others hold no event
    scale = np.maximum(np.quantile(peaks, 0.9, axis=0), 2 * hiss)
    weak = scale * np.quantile((peaks / scale).max(axis=1), WEAK)
    # A hand that holds still trembles, which is not white noise. It shows in a recording's quietest part.
    tremor = np.median([_quietest(one) for one in moved], axis=0)
    start = np.maximum(hiss, np.clip(4 * tremor, START_SHARE * weak, 0.5 * weak))
    stop = np.maximum(STOP_SIGMAS * sigma + floor, np.clip(2.5 * tremor, STOP_SHARE * weak, 0.3 * weak))
    # A level near the noise is the first to fire by mistake, so lift those that no event needs.
    for channel in np.argsort(start / hiss):
        lift = np.ones(len(start))
        lift[channel] = max(1, SAFE * hiss[channel] / start[channel])
        strengths = (peaks / start).max(axis=1)
        if ((peaks / (start * lift)).max(axis=1) >= np.minimum(strengths, 1 / START_SHARE)).all():
            start = start * lift
            stop = stop * lift
    return _Levels(fast, slow, start, stop, clearance=float(np.quantile(above_noise, WEAK)))


def _noise_gain(fast: int, slow: int) -> float:
    """Return the standard deviation of the movement of white noise of standard deviation 1."""
    ages = np.arange(2 ** (slow + 3))
    quick, steady = (2.0**-shift * (1 - 2.0**-shift) ** ages for shift in (fast, slow))
    return float(np.linalg.norm(quick - steady))


def _quietest(moved: np.ndarray) -> np.ndarray:
    """Return each channel's greatest movement in the quietest eighth, not counting the means' first steps."""
    parts = np.array_split(moved, min(8, len(moved)))
    return np.min([part.max(axis=0) for part in parts[1:] or parts], axis=0)


def _shapes(recordings: Sequence[np.ndarray], levels: _Levels, gap: int) -> list[tuple[int, int, int]]:
    """Measure each recording's main event: its length, its longest pause, and its moving samples."""
    found = []
    for recording in recordings:
        settled = np.pad(recording, ((0, 4 * 2**levels.slow), (0, 0)), "edge")
        moved = movement(settled, levels.fast, levels.slow)
        starting = np.flatnonzero((moved > levels.start).any(axis=1))
        moving = np.flatnonzero((moved > levels.stop).any(axis=1))
        shapes = [(0, 0, 0)]
        for burst in np.split(moving, np.flatnonzero(np.diff(moving) > gap) + 1):
            if len(strong := np.intersect1d(burst, starting)):
                event = burst[burst >= strong[0]]
                pause = np.diff(event[event <= strong[-1]]).max(initial=1) - 1
                shapes.append((int(event[-1] - event[0] + 1), int(pause), len(event)))
        found.append(max(shapes, key=lambda shape: shape[2]))
    return found
