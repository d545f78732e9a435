"""What `NAME_push` has to keep and compute for the inputs that a model uses."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import dataclass

from treegen.signals.blend import Blend, Term
from treegen.signals.features import KINDS, Feature
from treegen.signals.features.basic import Basic, Mean
from treegen.signals.windows import Window

COUNT_BYTES = 2
SCORE_BYTES = 4


@dataclass(frozen=True, eq=False)
class Needs:
    window: Window
    shown: dict[int, Feature]  # by its place among the model's inputs
    hidden: list[Feature]  # those that only the blend reads
    blend: Blend | None

    @classmethod
    def of(cls, window: Window, used: Iterable[int]) -> Needs:
        inputs = list(used)
        blend = window.blend if max(inputs, default=-1) >= len(window.inputs) else None
        return cls(window, *window.features_behind(inputs), blend)

    @property
    def features(self) -> list[Feature]:
        return [*self.shown.values(), *self.hidden]

    @functools.cached_property
    def kinds(self) -> list[type[Feature]]:
        """The kinds that need a function, each after any that it calls."""
        used = {type(feature) for feature in self.features}
        if any(kind.needs_mean for kind in used):
            used.add(Mean)
        return [kind for kind in KINDS.values() if kind in used]

    @property
    def is_basic(self) -> bool:
        """Whether it takes only basic features of whole windows, and narrows no integer sample."""
        window = self.window
        return (
            not (window.running or self.blend)
            and (window.sample_type.is_float or window.sample_type == window.feature_type)
            and all(isinstance(feature, Basic) and feature.count == window.size for feature in self.features)
        )

    @functools.cached_property
    def lengths(self) -> dict[int, int]:
        """How many samples are kept of each channel in use."""
        lengths: dict[int, int] = {}
        for feature in self.features:
            for channel in feature.sources:
                length = feature.reach + 1 if self.window.running else self.window.size
                lengths[channel] = max(length, lengths.get(channel, 0))
        return dict(sorted(lengths.items()))

    @property
    def kept(self) -> int:
        return sum(self.lengths.values()) or self.window.size

    @functools.cached_property
    def shares(self) -> list[list[Term]]:
        """The blend's terms for each of its pushes, dealt out so that they take about equally long."""
        if not self.blend:
            return []
        terms = sorted(self.blend.terms, key=lambda term: -term.feature.work.kept * term.feature.count)
        shares: list[list[Term]] = [[] for _ in range(self.blend.pushes)]
        for at, term in enumerate(terms):
            turn, place = divmod(at, len(shares))
            shares[~place if turn % 2 else place].append(term)
        return shares

    def offset(self, channel: int) -> int:
        return sum(length for other, length in self.lengths.items() if other < channel)

    @property
    def lanes(self) -> int:
        """How many windows are open at once. In a running window, each has totals of its own."""
        return -(-self.window.size // self.window.stride) if self.window.running else 0

    def state_bytes(self, kind: type[Feature]) -> int:
        """The totals of one feature, padded as a 32-bit chip would."""
        sizes = {"total": 8 if self.window.is_wide else 4, "number": self.window.number_type.size, "count": 2}
        widest = max(sizes[type_name] for _, type_name in kind.state)
        return -(-sum(sizes[type_name] for _, type_name in kind.state) // widest) * widest

    @property
    def lane_bytes(self) -> int:
        return sum(self.state_bytes(type(feature)) for feature in self.shown.values())

    @property
    def ram(self) -> int:
        """The static bytes: a count, the model's inputs, the samples kept, and any running totals."""
        window = self.window
        size = window.feature_type.size
        totals = self.lanes * self.lane_bytes + COUNT_BYTES if window.running else 0
        if self.blend and self.blend.pushes > 1:
            totals += SCORE_BYTES * len(self.blend.bias) + COUNT_BYTES
        return max(COUNT_BYTES, size) + window.width * size + self.kept * window.number_type.size + totals
