"""Checking a trigger or smoothing: at every step of a stream, the board must answer as the host does."""

from __future__ import annotations

import numpy as np

from treegen.data.splits.stretches import runs
from treegen.data.table import Table
from treegen.device.link import streaming
from treegen.device.link.protocol import Link
from treegen.device.validate.result import Outcome
from treegen.model.model import Model
from treegen.model.streams import pushed
from treegen.signals.events.probes import probe_stream

PROBE_STREAMS = 4
MOST_SAMPLES = 8000  # of the user's
PIECE_WINDOWS = 12  # a stream that loses a sample is sent again whole, so long ones go in pieces


def check_stage(link: Link, model: Model, samples: Table | None, device: str) -> Outcome:
    if window := model.window:
        title = f"{model.name}_push"
        streams = sample_streams(model, samples)
        expected = [np.full(len(stream), streaming.NO_ANSWER) for stream in streams]
        for stream, results in zip(streams, expected):
            places, answers = pushed(model, stream)
            results[places] = answers
        sent = [stream.astype(window.sample_type.dtype) for stream in streams]
    else:
        title = f"{model.name}_smooth"
        streams = answer_streams(model)
        expected = [model.steadied(stream, np.arange(len(stream)) == 0) for stream in streams]
        sent = [stream.astype("<i4")[:, None] for stream in streams]
    wanted = np.concatenate(expected)
    task = streaming.STAGE if window else streaming.PUSH
    wrong = np.flatnonzero(streaming.ask_streams(link, sent, task, model.task.answer == "number") != wanted)
    example = None
    if len(wrong):
        is_waiting = wanted[wrong[0]] == streaming.NO_ANSWER
        should = "no answer" if is_waiting else model.task.short_text(model, wanted[wrong[0]])
        example = f"step {wrong[0] + 1:,} of the stream should give {should}"
    return Outcome(f"{title} over a stream", device, len(wanted), len(wrong), example)


def sample_streams(model: Model, samples: Table | None) -> list[np.ndarray]:
    """The user's recordings, joined so that one runs into the next, and then made-up streams."""
    window = model.window
    trigger = model.trigger
    assert window
    rng = np.random.default_rng(0)
    piece = PIECE_WINDOWS * window.size + 2 * (model.schema.smooth or 0) * window.stride
    if samples and trigger:
        recordings = [trigger.settled(samples.x[start:end], window.size) for start, end in runs(samples)]
    elif samples:  # short parts in a random order, so that the answer changes often
        recordings = np.array_split(samples.x, len(samples) // (2 * max(window.size, window.stride)) + 1)
    else:
        recordings = []
    streams = []
    if recordings:
        joined = np.concatenate([recordings[at] for at in rng.permutation(len(recordings))])[:MOST_SAMPLES]
        streams = np.split(joined, range(piece, len(joined), piece))
    if trigger:
        return streams + [probe_stream(trigger, window, seed) for seed in range(PROBE_STREAMS)]
    lows, highs = np.transpose([(channel.low or 0, channel.high or 1) for channel in window.channels])
    sizes = np.repeat(rng.random(piece) ** 2, window.size)[: min(piece, MOST_SAMPLES), None]
    noise = lows / 2 + highs / 2 + sizes * rng.uniform(-0.5, 0.5, (len(sizes), len(lows))) * (highs - lows)
    return [*streams, noise.astype(window.sample_type.dtype).astype("f8")]


def answer_streams(model: Model) -> list[np.ndarray]:
    """Runs of a few different answers, of lengths up to the smoothing's own."""
    rng = np.random.default_rng(0)
    count = model.schema.smooth or 1
    classes = len(model.schema.classes)
    streams = []
    for _ in range(PROBE_STREAMS):
        choices = rng.integers(classes, size=4) if classes else rng.integers(1 - 2**31, 2**31, 8)
        streams.append(np.repeat(rng.choice(choices, 30), rng.integers(1, count // 2 + 2, 30)))
    return streams
