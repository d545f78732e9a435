"""Seeded samples in time order, and random models that take them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tests.random_models import random_model
from treegen.data.input_types import INPUT_TYPES
from treegen.data.table import Column
from treegen.signals.blend import Blend, Term
from treegen.signals.checks import is_sound
from treegen.signals.features import KINDS
from treegen.signals.features.units import Survey
from treegen.signals.windows import Window, basic_features


def motion_frame(samples=300, takes=2, seed=0):
    """Two pins around one level, so that only a window tells the moves apart."""
    rng, time, parts = np.random.default_rng(seed), np.arange(samples), []
    for _ in range(takes):
        for label, size, period in (("still", 0, 1), ("sway", 120, 31), ("shake", 120, 5.3)):
            wave = 512 + size * np.sin(2 * np.pi * time / period + rng.random(2)[:, None] * 6)
            a, b = (wave + rng.normal(0, 4, wave.shape)).round().astype(int)
            parts.append(pd.DataFrame({"A0": a, "A1": b, "label": label}))
    return pd.concat(parts, ignore_index=True)


TYPES = [  # of a sample and of a feature
    *((name, name) for name in ("uint8", "int8", "int16", "int32")),
    ("float", "int16"),
    ("float", "int32"),
]
POOL_TYPES = [("uint8", "int16"), ("int8", "int16"), ("int32", "int16"), *TYPES[2:]]
STYLES = ("basic", "kept", "running", "kept blend", "running blend", "spread blend")


def random_window(rng, style="basic"):
    """A window with the basic features, of any size and type."""
    sample, feature = rng.choice(TYPES if style == "basic" else POOL_TYPES)
    kind = INPUT_TYPES[sample]
    sizes = [2, 3, 7, 16, 50, 255, 256] if style == "basic" else [8, 16, 50, 130, 256]
    size = int(rng.choice(sizes if kind.size == 1 else [*sizes, 257, 300]))
    shortest = max(1, size // 5) if "running" in style else 1
    stride = int(rng.choice([shortest, size // 2, size - 1, size, size + 1, 2 * size + 3]))
    count = int(rng.choice([1, 2] if size > 50 else [1, 3, 12])) if style == "basic" else 3
    if size > 130 and feature == "int32" and style != "basic":
        count = 1
    channels = tuple(Column(f"c{at}", low=-5.0 * (kind.low < 0), high=100.0) for at in range(count))
    exponents = tuple(int(rng.choice([-90, -3, 0, 10, 25, 90])) * kind.is_float for _ in channels)
    if style != "basic" and (kind.is_float or (sample, feature) == ("int32", "int16")):
        exponents = (int(rng.choice([-16, -3, 0])),) * count
    inputs = basic_features(size, count)
    return Window(size, stride, channels, kind, INPUT_TYPES[feature], exponents, inputs)


def candidates_by_kind(window, rng):
    """Each kind's candidates, with levels from anywhere in the type."""
    with np.errstate(invalid="ignore"):  # some of the NaNs signal
        samples = window.whole(random_samples(window, 0).astype("f8"))
    starts = np.arange(samples.shape[1] - window.size)
    survey = Survey(window.units(None), window.size, samples, starts, int(window.feature_type.high), rng, 40)
    found = {kind: list(dict.fromkeys(kind.candidates(survey))) for kind in KINDS.values()}
    return {kind: [f for f in features if is_sound(f, window)] for kind, features in found.items()}


def with_pool(window, rng, style, classes):
    """The window with features of a few kinds or of all, and in some styles a blend of more."""
    window = replace(window, running="running" in style)
    surveyed = replace(window, size=window.size - 2) if style == "spread blend" else window
    share = rng.choice([0.25, 1])
    drawn = [
        features[at]
        for features in candidates_by_kind(surveyed, rng).values()
        if features and (rng.random() < share or features[0].kind == "difference")
        for at in rng.permutation(len(features))[: rng.integers(1, 4)]
    ]
    if "blend" not in style:
        return replace(window, inputs=tuple(drawn))
    highest = int(window.feature_type.high)
    terms = tuple(
        Term(
            feature,
            int(rng.choice([0, -16, -17, 207, 208, -3840, -3841, 4095, 4096, highest, -highest])),
            int(rng.choice([0, 4, 8, 14, 31])),
            tuple((rng.choice([-127, 127, -1, 0, 30], classes) << rng.integers(6)).tolist()),
        )
        for feature in drawn
    )
    blend = Blend(terms, tuple(rng.choice([0, 5, -300], classes).tolist()), int(rng.choice([0, 5, 14])))
    if style == "spread blend":
        return replace(window, inputs=(), blend=replace(blend, pushes=min(3, window.stride)))
    return replace(window, inputs=tuple(drawn if window.running else drawn[::3]), blend=blend)


def random_window_model(seed, name="m", style="basic"):
    """Random trees over the inputs of a random window."""
    rng = np.random.default_rng(seed)
    window = random_window(rng, style)
    leaves = int(rng.choice([2, 4, 40])) if style == "basic" else 60
    classes = int(rng.choice([2, 3, 9]))
    if style != "basic":
        window = with_pool(window, rng, style, classes)
    target = Column("label", tuple(range(classes)))
    for attempt in range(seed * 1000, seed * 1000 + 1000):
        model = random_model(
            attempt, name, input_type=window.feature_type.name, width=window.width, leaves=leaves, trees=2
        )
        if any(column.is_nominal or column.optional for column in model.schema.inputs):
            continue
        if not window.blend:
            return replace(model, schema=window.schema(model.schema))
        trees = tuple(
            replace(tree, scores=rng.integers(9, size=(len(tree), classes), dtype="i4"), counts=None)
            for tree in model.trees
        )
        schema = window.schema(replace(model.schema, target=target))
        return replace(model, schema=schema, trees=trees, bias=(0,) * classes)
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
