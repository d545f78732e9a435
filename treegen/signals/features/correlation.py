"""Whether two channels move together, at once or one after the other. That tells which way a circle turns.

The steps u and v of two channels are alike when |u + v| is larger than |u - v|, so nothing is multiplied.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from treegen.signals.features.arithmetic import Samples, logarithm
from treegen.signals.features.base import Feature, Work
from treegen.signals.features.units import Survey, Units, ladder

MOST_PAIRS = 24


@dataclass(frozen=True)
class Correlation(Feature):
    """It compares the steps of `channel` over `lag` samples with those of `other`, `delay` samples before."""

    other: int
    lag: int
    delay: int

    kind = "correlation"
    state = (("alike", "total"), ("unlike", "total"))
    c_add = """\
NAME_total_t_ u = (NAME_total_t_)x[0] - x[-lag];
NAME_total_t_ v = (NAME_total_t_)y[-delay] - y[-delay - lag];
s->alike += NAME_size_(u + v);
s->unlike += NAME_size_(u - v);"""
    c_end = "NAME_logarithm_(s->alike) - NAME_logarithm_(s->unlike)"
    work = Work(flash=385, kept=106, running=305)

    @staticmethod
    def reference(
        samples: Samples, first: int, last: int, channel: int, other: int, lag: int, delay: int
    ) -> int:
        x = samples[channel]
        y = samples[other]
        alike = unlike = 0
        for at in range(first, last):
            u = x[at] - x[at - lag]
            v = y[at - delay] - y[at - delay - lag]
            alike += abs(u + v)
            unlike += abs(u - v)
        return logarithm(alike) - logarithm(unlike)

    @classmethod
    def candidates(cls, survey: Survey) -> Iterator[Feature]:
        pairs = [(a, b) for a in survey.channels for b in range(a)]
        pairs.sort(key=lambda pair: pair[0] - pair[1])  # neighbours are most often one sensor's axes
        for a, b in pairs[: max(MOST_PAIRS, 2 * len(survey.channels))]:
            for lag in ladder(survey.size // 4, 3):
                yield cls(lag, survey.size, b, a, lag, 0)
                yield cls(2 * lag, survey.size, a, b, lag, lag)
                yield cls(2 * lag, survey.size, b, a, lag, lag)

    @property
    def reach(self) -> int:
        return self.lag + self.delay

    def title(self, units: Units) -> str:
        x = units.names[self.channel]
        y = units.names[self.other]
        if self.delay:
            return f"correlation of {x} with {y} {units.duration(self.delay)} before"
        return f"correlation of {x} with {y} over {units.duration(self.lag)}"

    def reading(self, value: float, units: Units) -> float:
        """For channels that move equally far, this is the usual coefficient from -1 to 1."""
        return float(np.tanh(value / 32 * np.log(2)))

    def is_sound(self, is_wide: bool) -> bool:
        return self.lag > 0 and self.delay >= 0
