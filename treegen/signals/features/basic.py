"""The seven basic features: mean, min, max, range, spread, change and crossings."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from treegen.signals.features.arithmetic import Samples
from treegen.signals.features.base import Feature, Work
from treegen.signals.features.units import Survey, Units

LOWEST = "if (!at || x[0] < s->low) s->low = x[0];"
HIGHEST = "if (!at || x[0] > s->high) s->high = x[0];"


@dataclass(frozen=True)
class Basic(Feature):
    cuts: ClassVar[tuple[int, ...]] = (1,)  # it is offered on each of so many equal parts of the window

    @classmethod
    def candidates(cls, survey: Survey) -> Iterator[Feature]:
        for channel in survey.channels:
            for first, last in survey.parts(cls.cuts):
                yield cls(first, last, channel)


@dataclass(frozen=True)
class Mean(Basic):
    kind = "mean"
    cuts = (1, 2, 4, 8)
    c_add = "s->total += x[0];"
    c_end = "NAME_divide_(s->total, count)"
    work = Work(flash=72, kept=23, running=55)

    @staticmethod
    def reference(samples: Samples, first: int, last: int, channel: int) -> int:
        total = 0
        for value in samples[channel][first:last]:
            total += value
        return total // (last - first)


@dataclass(frozen=True)
class Min(Basic):
    kind = "min"
    cuts = (1, 2, 4)
    state = (("low", "number"),)
    c_add = LOWEST
    c_end = "s->low"
    work = Work(flash=54, kept=23, running=40)

    @staticmethod
    def reference(samples: Samples, first: int, last: int, channel: int) -> int:
        return min(samples[channel][first:last])


@dataclass(frozen=True)
class Max(Basic):
    kind = "max"
    cuts = (1, 2, 4)
    state = (("high", "number"),)
    c_add = HIGHEST
    c_end = "s->high"
    work = Work(flash=54, kept=23, running=40)

    @staticmethod
    def reference(samples: Samples, first: int, last: int, channel: int) -> int:
        return max(samples[channel][first:last])


@dataclass(frozen=True)
class Range(Basic):
    kind = "range"
    cuts = (1, 2, 4)
    state = (("low", "number"), ("high", "number"))
    c_add = f"{LOWEST}\n{HIGHEST}"
    c_end = "NAME_limit_((NAME_total_t_)s->high - s->low)"
    work = Work(flash=126, kept=28, running=60)

    @staticmethod
    def reference(samples: Samples, first: int, last: int, channel: int) -> int:
        part = samples[channel][first:last]
        return max(part) - min(part)


@dataclass(frozen=True)
class Spread(Basic):
    """The mean distance from the mean."""

    kind = "spread"
    needs_mean = True
    c_add = "s->total += NAME_distance_(x[0], mean);"
    c_end = "NAME_divide_(s->total, count)"
    work = Work(flash=94, kept=50, running=0)

    @staticmethod
    def reference(samples: Samples, first: int, last: int, channel: int) -> int:
        part = samples[channel][first:last]
        total = 0
        for value in part:
            total += value
        mean = total // len(part)
        total = 0
        for value in part:
            total += abs(value - mean)
        return total // len(part)


@dataclass(frozen=True)
class Change(Basic):
    """The mean distance between neighbours."""

    kind = "change"
    state = (("total", "total"), ("before", "number"))
    c_add = "if (at) s->total += NAME_distance_(x[0], s->before);\ns->before = x[0];"
    c_end = "NAME_divide_(s->total, count - 1)"
    work = Work(flash=102, kept=34, running=65)

    @staticmethod
    def reference(samples: Samples, first: int, last: int, channel: int) -> int:
        x = samples[channel]
        total = 0
        for at in range(first + 1, last):
            total += abs(x[at] - x[at - 1])
        return total // (last - first - 1)

    def is_sound(self, is_wide: bool) -> bool:
        return self.count > 1


@dataclass(frozen=True)
class Crossings(Basic):
    """How often one of two neighbours is above the mean and the other is not."""

    kind = "crossings"
    needs_mean = True
    state = (("times", "count"),)
    c_add = "if (at && (x[0] > mean) != (x[-1] > mean)) s->times++;"
    c_end = "NAME_limit_(s->times)"
    work = Work(flash=100, kept=58, running=0)

    @staticmethod
    def reference(samples: Samples, first: int, last: int, channel: int) -> int:
        x = samples[channel]
        total = 0
        for at in range(first, last):
            total += x[at]
        mean = total // (last - first)
        times = 0
        for at in range(first + 1, last):
            if (x[at] > mean) != (x[at - 1] > mean):
                times += 1
        return times

    def reading(self, value: float, units: Units) -> float:
        return value


BASIC = (Mean, Min, Max, Range, Spread, Change, Crossings)
