"""Learning afresh what is normal, in the same whole numbers as `NAME_relearn` on the board.

The first half of the rows says how far each axis has moved, which is then taken off every later row. The
second half sets the alarm level a little above the highest score among them.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from treegen.data.input_types import InputType
from treegen.errors import InputError
from treegen.model.prototypes.distance import Distance
from treegen.model.prototypes.metric import MIDDLE

FEWEST_ROWS = 2
MOST_ROWS = 65535
MARGIN_BITS = 3  # the level is an eighth above the highest score


@dataclass(frozen=True, eq=False)
class Normal:
    """What `NAME_normal_t` holds once it has been learned. Its methods take rows from `Model.encode`."""

    distance: Distance
    input_type: InputType
    shifts: np.ndarray  # by axis
    limit: int

    def scores(self, x: np.ndarray) -> np.ndarray:
        return self.distance.values(x, self.input_type, self.shifts)

    def answers(self, x: np.ndarray) -> np.ndarray:
        return (self.scores(x) > self.limit).astype(int)

    def blame(self, x: np.ndarray) -> np.ndarray:
        return self.distance.blame(x, self.input_type, self.shifts)


def relearn(distance: Distance, input_type: InputType, x: np.ndarray) -> Normal:
    if not FEWEST_ROWS <= len(x) <= MOST_ROWS:
        raise InputError(f"Relearning takes from {FEWEST_ROWS} to {MOST_ROWS:,} rows, not {len(x):,}.")
    metric = distance.prototypes.metric
    first, second = np.split(x, [len(x) // 2])
    sums = (metric.reaches(first, input_type) - MIDDLE).sum(axis=0)
    shifts = np.sign(sums) * (np.abs(sums) // len(first))  # C divides toward zero
    shifts[[axis.curve == "levels" for axis in metric.axes]] = 0
    highest = int(distance.values(second, input_type, shifts).max())
    return Normal(distance, input_type, shifts, max(distance.limit, highest + (highest >> MARGIN_BITS)))
