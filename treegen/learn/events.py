"""Learning from recordings that each hold one event.

The model learns from what its own trigger cuts out of each recording, so it sees in training what it will see
in a stream. Each recording is also played a little faster or slower, stronger or weaker, noisier, and tilted.
Without the tilt, a model would tell the gestures apart by how the sensor was held while each was recorded.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.splits.stretches import runs
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.checks import Spell, check_whole
from treegen.progress import log
from treegen.signals.events.fitting import fit_trigger, noise_range
from treegen.signals.events.trigger import Trigger
from treegen.signals.smoothing import MAX_SMOOTH
from treegen.signals.windows import MAX_BYTE_SIZE, MAX_SIZE
from treegen.words import counted, listed

ENOUGH_EVENTS = 1000  # with fewer recordings, more variants make up the number
FEWEST_VARIANTS = 2  # of one recording, itself included
MOST_VARIANTS = 6
SPEED_CHANGE = 0.12
STRENGTH_CHANGE = 0.15
TILT = 0.1  # of a channel's swing in a strong event
IDLE_TILT = 3  # of the spread between recordings, for a channel that no event moves
NOISIER = 0.6  # of the further noise that the trigger would bear
ABRUPT = 1.5  # times
STILL_CLASS = 0.3  # a class of which fewer recordings move is stillness itself


def check_stream(events: bool, smooth: int | None, stride: int | None, spell: Spell) -> int | None:
    """Refuse options that do not go with events, and return how many answers to smooth over, if any."""
    for name, value in (("smooth", smooth), ("stride", stride)):
        if events and value is not None:
            raise InputError(f"{spell('events')} gives one answer for each gesture. Leave out {spell(name)}.")
    count = 1 if smooth is None else check_whole(spell("smooth"), smooth, 1, MAX_SMOOTH)
    return count if count > 1 else None


def event_recordings(samples: Table, sample_type: InputType) -> Table:
    """Return the samples with a recording for each event, and without any class that is only stillness."""
    found = runs(samples)
    numbers = np.repeat(np.arange(len(found)), np.diff(found).ravel())
    samples = replace(samples, recordings=numbers, ticks=np.arange(len(samples)) + numbers)
    labels = _labels(samples)
    names = samples.schema.classes or (samples.schema.target.name,)
    counts = np.bincount(labels, minlength=len(names))
    trigger, size = _fit(samples, sample_type)
    moved = np.bincount(labels, event_counts(trigger, samples, size, sample_type) > 0, len(names))
    is_still = moved < STILL_CLASS * counts
    if lone := [name for name, count in zip(names, counts * ~is_still) if count == 1]:
        raise InputError(
            f"There is only one recording of {listed(lone)}, and each recording is one gesture. "
            "Give each gesture a file, part them with blank lines, or use `treegen capture --events`."
        )
    if still := [name for name, flag in zip(names, is_still) if flag]:
        log.warning("Nothing moves in %s. Stillness gets no answer, so those are left out.", listed(still))
    return samples.take(~is_still[labels][numbers])


def event_counts(trigger: Trigger, samples: Table, size: int, sample_type: InputType) -> np.ndarray:
    """Count the events that the trigger finds in each recording."""
    streams = (trigger.settled(samples.x[start:end], size) for start, end in runs(samples))
    return np.array([len(trigger.find(stream, size, sample_type).ends) for stream in streams], int)


def events_to_learn(samples: Table, size: int | None, sample_type: InputType, seed: int) -> tuple[Table, int]:
    """Return the events as recordings of one length, with the trigger in their schema, and that length."""
    trigger, size = _fit(samples, sample_type, size)
    found = runs(samples)
    rng = np.random.default_rng(seed)
    recordings = [samples.x[start:end] for start, end in found]
    noise, bearable = noise_range(recordings, trigger)
    spare_noise = NOISIER * np.sqrt(bearable**2 - noise**2)
    tilts = _tilts(recordings, trigger)
    is_abrupt = _starts_abruptly(recordings)
    # A number to predict may be the very speed or strength.
    variants = (
        int(np.clip(ENOUGH_EVENTS / len(found), FEWEST_VARIANTS, MOST_VARIANTS))
        if samples.schema.classes
        else 1
    )
    events = []
    sources = []
    for recording, (_, end) in zip(recordings, found):
        for at, played in enumerate(_variants(recording, variants, tilts, rng)):
            stream = _in_stillness(played, trigger.lead, size, is_abrupt & bool(at % 2), noise, rng)
            stream += rng.normal(0, spare_noise * at / variants, stream.shape)
            stream = np.clip(
                stream if sample_type.is_float else stream.round(), sample_type.low, sample_type.high
            )
            cut = trigger.find(stream, size, sample_type)
            if len(cut.ends):
                events.append(stream[cut.samples[cut.active.argmax()]])
                sources.append(end - 1)
    if missed := len(found) - len(set(sources)):
        log.warning("Left out %s in which too little moves.", counted(missed, "recording"))
    if not events:
        raise InputError("No recording holds an event that fills a window. Leave out --window, or --events.")
    rows = np.repeat(sources, size)
    table = replace(
        samples.take(rows),
        schema=replace(samples.schema, trigger=trigger),
        x=np.concatenate(events),
        ticks=np.arange(len(rows)) + np.arange(len(rows)) // size,
    )
    return table, size


def _labels(samples: Table) -> np.ndarray:
    starts = runs(samples)[:, 0]
    return samples.y[starts] if samples.schema.classes else np.zeros(len(starts), int)


def _fit(samples: Table, sample_type: InputType, size: int | None = None) -> tuple[Trigger, int]:
    recordings = [samples.x[start:end] for start, end in runs(samples)]
    trigger, learned = fit_trigger(recordings, _labels(samples), sample_type)
    size = size or min(learned, MAX_BYTE_SIZE if sample_type.size == 1 else MAX_SIZE)
    lead = min(trigger.lead, size // 2)
    return replace(trigger, lead=lead, shortest=min(trigger.shortest, max(1, (size - lead) // 2))), size


def _tilts(recordings: list[np.ndarray], trigger: Trigger) -> np.ndarray:
    """Return by how much to shift each channel. It is too little to hide a posture that a gesture changes."""
    swings = np.quantile([np.ptp(recording, axis=0) for recording in recordings], 0.9, axis=0)
    spreads = np.std([recording.mean(axis=0) for recording in recordings], axis=0)
    is_watched = np.isin(np.arange(len(swings)), [watch.channel for watch in trigger.watched])
    return np.where(is_watched, TILT * swings, IDLE_TILT * spreads)


def _starts_abruptly(recordings: list[np.ndarray]) -> np.ndarray:
    """Say which channels start in mid-swing. Recordings then differ more at their start than on average."""
    firsts = np.std([recording[0] for recording in recordings], axis=0)
    return firsts > ABRUPT * np.std([recording.mean(axis=0) for recording in recordings], axis=0)


def _variants(x: np.ndarray, count: int, tilts: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    yield x
    for _ in range(count - 1):
        places = np.arange(0, len(x) - 0.5, np.exp(rng.uniform(-SPEED_CHANGE, SPEED_CHANGE)))
        # Taking the nearest sample, unlike interpolating, leaves the noise as strong as it was.
        played = x[places.round().astype(int)]
        yield rng.normal(x[0], tilts) + (played - x[0]) * np.exp(
            rng.uniform(-STRENGTH_CHANGE, STRENGTH_CHANGE)
        )


def _in_stillness(
    x: np.ndarray, before: int, after: int, at_mean: np.ndarray, noise: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Surround a recording, which may have been trimmed tightly, with what a still sensor would read.

    A channel rests where the recording starts and ends or, if it is `at_mean`, at its mean.
    """
    first, last = np.where(at_mean, x.mean(axis=0), x[[0, -1]])
    stream = np.vstack([np.tile(first, (before, 1)), x, np.tile(last, (after, 1))])
    hiss = rng.normal(0, 1, stream.shape) * noise
    hiss[before : before + len(x)] = 0
    return stream + hiss
