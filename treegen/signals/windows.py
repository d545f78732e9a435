"""Windows of samples, and the inputs made from them. `NAME_push` computes the same, bit for bit."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from treegen.data.input_types import InputType, check_fit
from treegen.data.size_limits import check_size
from treegen.data.splits.stretches import runs
from treegen.data.table import Column, Schema, Table
from treegen.errors import InputError
from treegen.signals.blend import Blend
from treegen.signals.compute import compute
from treegen.signals.features import AnyFeature, Feature
from treegen.signals.features.basic import BASIC
from treegen.signals.features.units import Units, short

MAX_SIZE = 4096
MAX_BYTE_SIZE = 256  # keeps a count of crossings within a byte
MAX_EXPONENT = 90
BLEND_WINDOWS = 4096  # at a time, so that its many terms take little memory


@dataclass(frozen=True)
class Window:
    """A model's inputs are the features in `inputs`, and then the blend's lead for each class."""

    size: int
    stride: int
    channels: tuple[Column, ...]
    sample_type: InputType
    feature_type: InputType
    exponents: tuple[int, ...]  # by channel: a sample counts as whole(sample * 2**exponent)
    inputs: tuple[AnyFeature, ...]
    recording: str | None = None  # the column that tells recordings apart
    blend: Blend | None = None
    running: bool = False  # the board takes in each sample as it arrives, and keeps no window

    @property
    def number_type(self) -> InputType:
        """The type in which the board keeps a sample."""
        return self.sample_type if self.sample_type.size == 1 else self.feature_type

    @property
    def width(self) -> int:
        """How many inputs the model has."""
        return len(self.inputs) + (len(self.blend.bias) if self.blend else 0)

    @property
    def is_wide(self) -> bool:
        return self.feature_type.size == 4

    def features_behind(self, inputs: Iterable[int]) -> tuple[dict[int, Feature], list[Feature]]:
        """What these inputs need: features that are inputs, by place, and those that only the blend reads."""
        places = set(inputs)
        terms = [term.feature for term in self.blend.terms] if self.blend else []
        if max(places, default=-1) < len(self.inputs):
            terms = []
        places |= {self.places[feature] for feature in terms if feature in self.places}
        shown: dict[int, Feature] = {at: self.inputs[at] for at in sorted(places) if at < len(self.inputs)}
        return shown, [feature for feature in terms if feature not in self.places]

    def channels_behind(self, inputs: Iterable[int]) -> list[int]:
        shown, hidden = self.features_behind(inputs)
        return sorted({channel for feature in (*shown.values(), *hidden) for channel in feature.sources})

    @functools.cached_property
    def places(self) -> dict[Feature, int]:
        return {feature: at for at, feature in enumerate(self.inputs)}

    def units(self, rate: float | None) -> Units:
        return Units(tuple(channel.name for channel in self.channels), self.exponents, rate)

    def title(self, feature: Feature, rate: float | None) -> str:
        """A feature's name in words, with the part of the window that it reads unless that is nearly all."""
        units = self.units(rate)
        first = feature.first - feature.reach
        if feature.last - first > 0.8 * self.size:
            return feature.title(units)
        return f"{feature.title(units)} in {units.part(first, feature.last)}"

    def threshold_text(self, at: int, threshold: float, rate: float | None) -> str:
        """A threshold on an input, in the user's units."""
        if at >= len(self.inputs):
            return str(int(threshold))
        return short(self.inputs[at].reading(threshold, self.units(rate)), 4)

    def schema(self, of_samples: Schema) -> Schema:
        """The schema of the table of windows."""
        titles = [self.title(feature, of_samples.rate) for feature in self.inputs]
        if self.blend:
            titles += [f"lead of {label}" for label in of_samples.classes]
        seen: Counter[str] = Counter()
        columns = []
        for title in titles:
            seen[title] += 1
            columns.append(Column(title if seen[title] == 1 else f"{title} ({seen[title]})", whole=True))
        return replace(of_samples, inputs=tuple(columns), window=self)

    def starts(self, samples: Table) -> np.ndarray:
        """The first sample of each window."""
        found = [np.arange(start, end - self.size + 1, self.stride) for start, end in runs(samples)]
        return np.concatenate([np.empty(0, int), *found])

    def as_seen(self, schema: Schema, samples: Table) -> Table:
        """The samples that reach the window: all of them, or the events that the schema's trigger finds."""
        if schema.trigger and not samples.schema.trigger:
            return schema.trigger.cut(samples, self.size, self.sample_type)
        return samples

    def table(self, schema: Schema, samples: Table) -> Table:
        """A row for each window, with the target, recording and group of its last sample."""
        samples = self.as_seen(schema, samples)
        starts = self.starts(samples)
        check_size("The table of windows", len(starts), len(schema.inputs))
        breaks = np.cumsum(np.diff(starts, prepend=0) != self.stride)
        x = self.features(samples.x, starts)
        return replace(
            samples.take(starts + self.size - 1), schema=schema, x=x, ticks=np.arange(len(x)) + breaks
        )

    def features(self, x: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The model's inputs for the windows at `starts`."""
        samples = self.whole(x)
        found = compute(self.inputs, samples, starts, self.feature_type)
        if self.blend:
            terms = [term.feature for term in self.blend.terms]
            blocks = np.array_split(starts, len(starts) // BLEND_WINDOWS + 1)
            leads = [self.blend.leads(compute(terms, samples, block, self.feature_type)) for block in blocks]
            found = np.hstack([found, np.concatenate(leads)])
        return np.ascontiguousarray(found, "f8")

    def whole(self, x: np.ndarray) -> np.ndarray:
        """Samples as the whole numbers that the board keeps, by channel.

        A float is cut toward zero, with NaN as the largest, and an integer is rounded down. Both saturate.
        """
        if self.sample_type != self.number_type:
            most = self.number_type.high
            factors = 2.0 ** np.array(self.exponents)
            scaled = x.astype("f4") * factors if self.sample_type.is_float else np.floor(x * factors)
            x = np.maximum(np.fmin(scaled, most), -most)
        return np.ascontiguousarray(x.T, "i8")

    def checked(self, samples: Table, source: str, must_fill: bool = True) -> Table:
        """The samples that have every reading. They must fit the type, and fill a window."""
        check_fit(samples.schema, samples.x, self.sample_type)
        samples = without_gaps(samples)
        if must_fill and not len(self.starts(samples)):
            longest = max((end - start for start, end in runs(samples)), default=0)
            raise InputError(
                f"{source} fills no window: that takes {self.size:,} samples in a row, with no gap and no "
                f"change of label or recording, and the most here is {longest:,}. Give longer recordings in "
                "time order, or learn with a smaller --window."
            )
        return samples


def basic_features(size: int, channels: int) -> tuple[AnyFeature, ...]:
    """The seven basic features of the first channel, then of the second, and so on."""
    return tuple(kind(0, size, channel) for channel in range(channels) for kind in BASIC)


def without_gaps(samples: Table) -> Table:
    return samples.timed().take(~np.isnan(samples.x).any(axis=1))
