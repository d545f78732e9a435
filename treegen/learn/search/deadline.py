"""The time by which a task of the search must give up."""

from __future__ import annotations

import math
import time
from typing import NamedTuple


class OutOfTime(Exception):
    pass


class Deadline(NamedTuple):
    end: float = math.inf  # by the wall clock, which machines share

    def check(self) -> None:
        if time.time() > self.end:
            raise OutOfTime
