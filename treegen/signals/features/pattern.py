"""How often a channel takes a shape: the share of samples at which a dilated kernel is over a level.

This is the feature of MiniRocket (Dempster, Schmidt and Webb, 2021), with four taps at any lags in place of
nine evenly spaced ones. That is as accurate for under half of the work.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from treegen.signals.features.arithmetic import Samples
from treegen.signals.features.base import Feature, Work
from treegen.signals.features.units import Survey, Units, short

LONGEST = 0.85  # of the window
TWO_CHANNELS = 1 / 3  # of the candidates
HALF_A_WINDOW = 1 / 4


@dataclass(frozen=True)
class Pattern(Feature):
    """It counts where `x[t] - x[t - lag] + y[t - plus_lag] - y[t - minus_lag]` is over `level`."""

    other: int
    lag: int
    plus_lag: int
    minus_lag: int
    level: int

    kind = "pattern"
    clarity = 0.8
    state = (("times", "count"),)
    c_add = "if ((NAME_total_t_)x[0] - x[-lag] + y[-plus_lag] - y[-minus_lag] > level) s->times++;"
    c_end = "s->times"
    work = Work(flash=286, kept=84, running=320)

    @staticmethod
    def reference(
        samples: Samples,
        first: int,
        last: int,
        channel: int,
        other: int,
        lag: int,
        plus_lag: int,
        minus_lag: int,
        level: int,
    ) -> int:
        x = samples[channel]
        y = samples[other]
        times = 0
        for at in range(first, last):
            times += int(x[at] - x[at - lag] + y[at - plus_lag] - y[at - minus_lag] > level)
        return times

    @classmethod
    def candidates(cls, survey: Survey) -> Iterator[Feature]:
        """Lags are drawn at every scale, and the level is a value of the kernel in a training window."""
        random = survey.random
        size = survey.size
        exponents = np.array(survey.units.exponents)
        for _ in range(survey.draws if size > 4 else 0):
            reach = int(np.exp(random.uniform(np.log(3), np.log(LONGEST * size))))
            inner = 1 + random.choice(reach - 1, 2)
            lag, plus_lag, minus_lag = random.permutation([*inner, reach]).tolist()
            channel = other = int(random.integers(len(exponents)))
            if random.random() < TWO_CHANNELS:
                other = int(random.choice(np.flatnonzero(exponents == exponents[channel])))
            first, last = reach, size
            if random.random() < HALF_A_WINDOW and last - first > 3:
                middle = (first + last) // 2
                first, last = (first, middle) if random.random() < 0.5 else (middle, last)
            x, y = survey.any_window()[[channel, other]]
            at = random.integers(first, last)
            level = int(x[at] - x[at - lag] + y[at - plus_lag] - y[at - minus_lag])
            if plus_lag != minus_lag and abs(level) <= survey.highest:
                yield cls(first, last, channel, other, lag, plus_lag, minus_lag, level)

    @property
    def reach(self) -> int:
        return max(self.lag, self.plus_lag, self.minus_lag)

    def title(self, units: Units) -> str:
        x = units.names[self.channel]
        y = units.names[self.other]
        kernel = f"{x}[t] - {x}[t-{self.lag}] + {y}[t-{self.plus_lag}] - {y}[t-{self.minus_lag}]"
        return f"% of ({kernel}) above {short(units.amount(self.level, self.channel), 4)}"

    def reading(self, value: float, units: Units) -> float:
        return 100 * value / self.count

    def is_sound(self, is_wide: bool) -> bool:
        return min(self.lag, self.plus_lag, self.minus_lag) >= 0
