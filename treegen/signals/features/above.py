"""How many samples are above a level. A test on that is a test on a quantile, with no sorting."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from treegen.signals.features.arithmetic import Samples
from treegen.signals.features.base import Feature, Work
from treegen.signals.features.units import Survey, Units, short

QUANTILES = (0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95)
SURVEYED = 64  # windows


@dataclass(frozen=True)
class Above(Feature):
    level: int

    kind = "above"
    state = (("times", "count"),)
    c_add = "if (x[0] > level) s->times++;"
    c_end = "s->times"
    work = Work(flash=44, kept=18, running=40)

    @staticmethod
    def reference(samples: Samples, first: int, last: int, channel: int, level: int) -> int:
        times = 0
        for value in samples[channel][first:last]:
            times += int(value > level)
        return times

    @classmethod
    def candidates(cls, survey: Survey) -> Iterator[Feature]:
        seen = np.hstack([survey.any_window() for _ in range(SURVEYED)])
        for channel in survey.channels:
            for level in np.quantile(seen[channel], QUANTILES):
                yield cls(0, survey.size, channel, int(level))

    def title(self, units: Units) -> str:
        level = short(units.amount(self.level, self.channel), 4)
        return f"% of {units.names[self.channel]} above {level}"

    def reading(self, value: float, units: Units) -> float:
        return 100 * value / self.count
