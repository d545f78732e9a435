"""How far a channel moves over a lag. It dips at the period of a signal, as autocorrelation peaks there.

This is the average magnitude difference function (Ross and others, 1974), which needs no multiplication.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from treegen.signals.features.arithmetic import Samples, largest_total, logarithm
from treegen.signals.features.base import Feature, Work
from treegen.signals.features.units import Survey, Units, ladder


@dataclass(frozen=True)
class Difference(Feature):
    lag: int

    kind = "difference"
    c_add = "s->total += NAME_distance_(x[0], x[-lag]);"
    c_end = "NAME_logarithm_(s->total)"
    work = Work(flash=104, kept=31, running=90)

    @staticmethod
    def reference(samples: Samples, first: int, last: int, channel: int, lag: int) -> int:
        x = samples[channel]
        total = 0
        for at in range(first, last):
            total += abs(x[at] - x[at - lag])
        return logarithm(total)

    @classmethod
    def candidates(cls, survey: Survey) -> Iterator[Feature]:
        for channel in survey.channels:
            for lag in ladder(survey.size // 2, 2**0.5):
                yield cls(lag, survey.size, channel, lag)
            for first, last in survey.parts((2, 4, 8), least=3):
                yield cls(first + 1, last, channel, 1)

    @property
    def reach(self) -> int:
        return self.lag

    def title(self, units: Units) -> str:
        return f"movement of {units.names[self.channel]} over {units.duration(self.lag)}"

    def reading(self, value: float, units: Units) -> float:
        return units.amount(largest_total(value) / self.count, self.channel)

    def is_sound(self, is_wide: bool) -> bool:
        return self.lag > 0
