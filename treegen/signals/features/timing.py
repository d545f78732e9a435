"""Features that see the direction of time: how a channel rises, and where its peak lies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from treegen.signals.features.arithmetic import Samples
from treegen.signals.features.base import Feature, Work
from treegen.signals.features.units import Survey, Units


@dataclass(frozen=True)
class Rise(Feature):
    """The mean of the second half of a part, less the mean of its first half."""

    half: int

    kind = "rise"
    c_add = "if (at < half) s->total -= x[0];\nelse s->total += x[0];"
    c_end = "NAME_divide_(s->total, count >> 1)"
    work = Work(flash=102, kept=32, running=65)

    @staticmethod
    def reference(samples: Samples, first: int, last: int, channel: int, half: int) -> int:
        x = samples[channel]
        total = 0
        for at in range(first + half, last):
            total += x[at] - x[at - half]
        return total // half

    @classmethod
    def candidates(cls, survey: Survey) -> Iterator[Feature]:
        for channel in survey.channels:
            for half in {survey.size // parts for parts in (2, 4, 8)} - {0}:
                for first in range(0, survey.size - 2 * half + 1, half):
                    yield cls(first, first + 2 * half, channel, half)

    def is_sound(self, is_wide: bool) -> bool:
        return self.count == 2 * self.half


@dataclass(frozen=True)
class Peak(Feature):
    """The place of the first highest sample, or of the first lowest."""

    upward: int

    kind = "peak"
    state = (("end", "number"), ("place", "count"))
    c_add = "if (!at || (upward ? x[0] > s->end : x[0] < s->end)) {\n  s->end = x[0];\n  s->place = at;\n}"
    c_end = "s->place"
    work = Work(flash=90, kept=28, running=50)

    @staticmethod
    def reference(samples: Samples, first: int, last: int, channel: int, upward: int) -> int:
        x = samples[channel]
        place = first
        for at in range(first, last):
            if x[at] > x[place] if upward else x[at] < x[place]:
                place = at
        return place - first

    @classmethod
    def candidates(cls, survey: Survey) -> Iterator[Feature]:
        for channel in survey.channels:
            yield cls(0, survey.size, channel, upward=1)
            yield cls(0, survey.size, channel, upward=0)

    def title(self, units: Units) -> str:
        time = "ms" if units.rate else "samples"
        return f"{time} to the {'peak' if self.upward else 'trough'} of {units.names[self.channel]}"

    def reading(self, value: float, units: Units) -> float:
        return 1000 * value / units.rate if units.rate else value

    def is_sound(self, is_wide: bool) -> bool:
        return self.upward in (0, 1)
