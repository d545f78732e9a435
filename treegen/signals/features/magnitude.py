"""The magnitude of an x, y, z triple, which is the same however the sensor is turned."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from treegen.signals.features.arithmetic import Samples, largest_total, logarithm
from treegen.signals.features.base import Feature, Work
from treegen.signals.features.units import Survey, Units

STATISTICS = ("mean", "min", "max", "max/min")
HIGHEST = 32767  # the squares of wider numbers would overflow


@dataclass(frozen=True)
class Magnitude(Feature):
    """A statistic of the logarithm of the sum of squares, so no square root is needed."""

    other: int
    third: int
    statistic: int  # a place in STATISTICS

    kind = "magnitude"
    state = (("total", "total"), ("low", "count"), ("high", "count"))
    c_add = """\
int16_t size = NAME_logarithm_(NAME_square_(x[0]) + NAME_square_(y[0]) + NAME_square_(z[0]));
if (!at || size < s->low) s->low = size;
if (size > s->high) s->high = size;
s->total += size;"""
    c_end = """\
statistic == 0 ? NAME_divide_(s->total, count)
    : statistic == 1 ? s->low : statistic == 2 ? s->high : s->high - s->low"""
    work = Work(flash=380, kept=380, running=520)

    @staticmethod
    def reference(
        samples: Samples, first: int, last: int, channel: int, other: int, third: int, statistic: int
    ) -> int:
        x = samples[channel]
        y = samples[other]
        z = samples[third]
        total = high = 0
        low = 32767
        for at in range(first, last):
            size = logarithm(x[at] * x[at] + y[at] * y[at] + z[at] * z[at])
            low = min(low, size)
            high = max(high, size)
            total += size
        return (total // (last - first), low, high, high - low)[statistic]

    @classmethod
    def candidates(cls, survey: Survey) -> Iterator[Feature]:
        for x, y, z in survey.triples() if survey.highest <= HIGHEST else ():
            if len({survey.units.exponents[axis] for axis in (x, y, z)}) == 1:
                for statistic in range(len(STATISTICS)):
                    yield cls(0, survey.size, x, y, z, statistic)

    def title(self, units: Units) -> str:
        axes = ", ".join(units.names[channel] for channel in self.sources)
        return f"{STATISTICS[self.statistic]} magnitude of ({axes})"

    def reading(self, value: float, units: Units) -> float:
        if STATISTICS[self.statistic] == "max/min":
            return 2 ** (min(value, 1024) / 64)
        return units.amount(max(0, largest_total(value)) ** 0.5, self.channel)

    def is_sound(self, is_wide: bool) -> bool:
        return not is_wide and 0 <= self.statistic < len(STATISTICS)
