"""Windows of time-ordered samples, and their features. `NAME_push` computes the same, bit for bit."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from treegen.data.input_types import INPUT_TYPES, InputType, check_fit, choose_input_type
from treegen.data.size_limits import check_size
from treegen.data.splits.holdout import with_ranges
from treegen.data.splits.stretches import runs
from treegen.data.table import Column, Schema, Table
from treegen.errors import InputError

FEATURES = ("mean", "min", "max", "range", "spread", "change", "crossings")
BUILT_ON = {"spread": ("mean",), "crossings": ("mean",), "range": ("min", "max")}
MAX_SIZE, MAX_BYTE_SIZE = 4096, 256  # the second keeps a count of crossings within a byte
MAX_EXPONENT = 90
BLOCK_CELLS = 1 << 19


@dataclass(frozen=True)
class Window:
    """A model's inputs are `FEATURES` for the first channel, then for the second, and so on."""

    size: int
    stride: int
    channels: tuple[Column, ...]
    sample_type: InputType
    feature_type: InputType  # the same, unless samples are floats
    exponents: tuple[int, ...]  # by channel: a float sample counts as whole(sample * 2**exponent)
    recording: str | None = None  # the column that tells recordings apart

    def schema(self, target: Column) -> Schema:
        names = (
            f"{channel.name}_{feature}{_factor(exponent * (feature != 'crossings'))}"
            for channel, exponent in zip(self.channels, self.exponents)
            for feature in FEATURES
        )
        return Schema(tuple(Column(name, whole=True) for name in names), target, self)

    def starts(self, samples: Table) -> np.ndarray:
        """The first sample of each window."""
        found = [np.arange(start, end - self.size + 1, self.stride) for start, end in runs(samples)]
        return np.concatenate([np.empty(0, int), *found])

    def table(self, schema: Schema, samples: Table) -> Table:
        """A row for each window, with the target of its last sample."""
        starts = self.starts(samples)
        check_size("The table of windows", len(starts), len(schema.inputs))
        return Table(schema, self.features(samples.x, starts), samples.y[starts + self.size - 1])

    def features(self, x: np.ndarray, starts: np.ndarray) -> np.ndarray:
        values, found = self._whole(x).T.copy(), np.empty((len(starts), len(self.channels), len(FEATURES)))
        step = max(1, BLOCK_CELLS // (self.size * len(self.channels)))
        for at in range(0, len(starts), step):
            windows = values[:, starts[at : at + step, None] + np.arange(self.size)]
            mean, low, high = windows.sum(2) // self.size, windows.min(2), windows.max(2)
            offsets = windows - mean[..., None]
            spread = np.abs(offsets).sum(2) // self.size
            change = np.abs(np.diff(windows)).sum(2) // (self.size - 1)
            crossings = np.diff(offsets > 0).sum(2)
            found[at : at + step] = np.array([mean, low, high, high - low, spread, change, crossings]).T
        return np.minimum(found, self.feature_type.high).reshape(-1, len(self.channels) * len(FEATURES))

    def _whole(self, x: np.ndarray) -> np.ndarray:
        """Floats are cut toward zero and saturate, and NaN counts as the largest."""
        if self.sample_type.is_float:
            most = self.feature_type.high
            x = np.maximum(np.fmin(x.astype("f4") * 2.0 ** np.array(self.exponents), most), -most)
        return x.astype("i8")

    def checked(self, samples: Table, source: str) -> Table:
        """The samples that have every reading. They must fit the type, and fill a window."""
        check_fit(samples.schema, samples.x, self.sample_type)
        samples = without_gaps(samples)
        if not len(self.starts(samples)):
            longest = max((end - start for start, end in runs(samples)), default=0)
            raise InputError(
                f"{source} fills no window: that takes {self.size:,} samples in a row, with no gap and no "
                f"change of label or recording, and the most here is {longest:,}. Give longer recordings in "
                "time order, or learn with a smaller --window."
            )
        return samples


def building_blocks(features: Iterable[str]) -> set[str]:
    """The features that these are worked out from."""
    return {block for feature in features for block in BUILT_ON.get(feature, ())}


def without_gaps(samples: Table) -> Table:
    return samples.timed().take(~np.isnan(samples.x).any(axis=1))


def plan_window(samples: Table, size: int, stride: int, input_type: str | None) -> Window:
    """`input_type` is that of the samples, which have no gaps."""
    if nominal := [column.name for column in samples.schema.inputs if column.is_nominal]:
        raise InputError(
            f"Windows are made of numbers, and column {nominal[0]!r} holds levels. Leave it out with --drop "
            "or, if it tells recordings apart, name it in --recording."
        )
    channels = tuple(replace(column, optional=False) for column in with_ranges(samples).schema.inputs)
    kind = choose_input_type(replace(samples, schema=Schema(channels, samples.schema.target)), input_type)
    if kind.size == 1 and size > MAX_BYTE_SIZE:
        raise InputError(f"A window of {kind.name} holds at most {MAX_BYTE_SIZE} samples. Use int16.")
    feature_type, exponents = _scaling(samples.x) if kind.is_float else (kind, (0,) * len(channels))
    return Window(size, stride, channels, kind, feature_type, exponents, samples.recording)


def _scaling(x: np.ndarray) -> tuple[InputType, tuple[int, ...]]:
    """16 bits with room for readings twice those seen, or 32 if that would blur a channel's small steps."""
    x = np.where(np.isfinite(x), x, 0)
    sizes, steps = [], []
    for values in x.T:
        magnitudes, changes = np.abs(values[values != 0]), np.abs(np.diff(values))
        sizes.append(np.quantile(magnitudes, 0.999) if len(magnitudes) else 1)  # a rare spike saturates
        steps.append(np.quantile(changes[changes > 0], 0.25) if changes.any() else math.inf)

    def exponents(bits: int) -> np.ndarray:
        return np.clip(bits - 2 - np.frexp(sizes)[1], -MAX_EXPONENT, MAX_EXPONENT)

    is_fine = (np.array(steps) * 2.0 ** exponents(16) >= 2).all()
    return INPUT_TYPES["int16" if is_fine else "int32"], tuple(exponents(16 if is_fine else 28).tolist())


def _factor(exponent: int) -> str:
    """A feature's name says how it was scaled, so that every view of the model is true."""
    power = 2 ** abs(exponent) if abs(exponent) < 17 else f"2^{abs(exponent)}"
    return f"{'*' if exponent > 0 else '/'}{power}" if exponent else ""
