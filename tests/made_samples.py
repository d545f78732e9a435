"""Seeded samples in time order, and random models that take them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tests.random_models import random_model
from treegen.data.input_types import INPUT_TYPES
from treegen.data.table import Column
from treegen.signals.windows import FEATURES, Window


def motion_frame(samples=300, takes=2, seed=0):
    """Two pins around one level, so that only a window tells the moves apart."""
    rng, time, parts = np.random.default_rng(seed), np.arange(samples), []
    for _ in range(takes):
        for label, size, period in (("still", 0, 1), ("sway", 120, 31), ("shake", 120, 5.3)):
            wave = 512 + size * np.sin(2 * np.pi * time / period + rng.random(2)[:, None] * 6)
            a, b = (wave + rng.normal(0, 4, wave.shape)).round().astype(int)
            parts.append(pd.DataFrame({"A0": a, "A1": b, "label": label}))
    return pd.concat(parts, ignore_index=True)


def random_window(rng):
    sample, feature = rng.choice(
        [
            *([name] * 2 for name in ("uint8", "int8", "int16", "int32")),
            ["float", "int16"],
            ["float", "int32"],
        ]
    )
    kind = INPUT_TYPES[sample]
    size = int(rng.choice([2, 3, 7, 16, 50, 255, 256, *[257, 300] * (kind.size > 1)]))
    stride = int(rng.choice([1, size // 2, size - 1, size, size + 1, 2 * size + 3]))
    count = int(rng.choice([1, 2] if size > 50 else [1, 3, 12]))
    channels = tuple(Column(f"c{at}", low=-5.0 * (kind.low < 0), high=100.0) for at in range(count))
    exponents = tuple(int(rng.choice([-90, -3, 0, 10, 25, 90])) * kind.is_float for _ in channels)
    return Window(size, stride, channels, kind, INPUT_TYPES[feature], exponents)


def random_window_model(seed, name="m"):
    """Random trees over the features of a random window."""
    rng = np.random.default_rng(seed)
    window = random_window(rng)
    width, leaves = len(window.channels) * len(FEATURES), int(rng.choice([2, 4, 40]))
    for attempt in range(seed * 1000, seed * 1000 + 1000):
        model = random_model(
            attempt, name, input_type=window.feature_type.name, width=width, leaves=leaves, trees=2
        )
        if not any(column.is_nominal or column.optional for column in model.schema.inputs):
            return replace(model, schema=window.schema(model.schema.target))
    raise AssertionError("no model had only plain inputs")


def random_samples(window, seed):
    """A few windows each of noise, of the ends of the type, of one end alone, and of small numbers."""
    rng, kind = np.random.default_rng(seed), window.sample_type
    shape = (window.size + min(2 * window.stride, window.size), len(window.channels))
    noise = np.frombuffer(rng.bytes(shape[0] * shape[1] * kind.size), kind.dtype).reshape(shape)
    ends, small = np.array([kind.low, kind.high], kind.dtype), rng.integers(-3 * (kind.low < 0), 4, shape)
    parts = [
        noise,
        rng.choice(ends, shape),
        np.resize(ends, shape[::-1]).T,
        *(np.full(shape, end) for end in ends),
    ]
    if kind.is_float:
        sizes = 2.0 ** (
            rng.integers(-2, 8 * window.feature_type.size + 1, shape) - np.array(window.exponents)
        )
        parts += [
            rng.normal(0, 1, shape) * sizes,
            small * sizes,
            rng.choice([np.nan, -np.nan, -0.0, 1e-45], shape),
        ]
    return np.concatenate([part.astype(kind.dtype) for part in (*parts, small)])
