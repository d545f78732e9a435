"""What a task of the search has spent, and when it must give up."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass


class OutOfTime(Exception):
    pass


@dataclass
class Clock:
    deadline: float = math.inf  # by the wall clock, which machines share
    work: float = 0.0  # in rough nanoseconds; counted, so that a search can be repeated

    def check(self) -> None:
        if time.time() > self.deadline:
            raise OutOfTime
