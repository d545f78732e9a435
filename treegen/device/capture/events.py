"""Cutting a stream of rows into one recording for each gesture.

No model exists yet, so the levels come from the first rows, during which the sensor must lie still. Each
recording keeps some stillness on both sides, from which training learns the real trigger.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from treegen.device.capture.recording import Recording
from treegen.device.project.sketches import USUAL_RATE
from treegen.progress import log
from treegen.signals.events.trigger import LIMIT, UNIT, movement
from treegen.words import counted

# The shifts of the two running means.
FAST = 1
SLOW = 3
# The levels, in standard deviations of the still sensor's movement.
START = 9
STOP = 5
STILL_SECONDS = 1.0  # to measure the noise
GAP_SECONDS = 0.6  # of stillness, which end a gesture
BUMP_SECONDS = 0.08  # a movement that is no longer is not kept
LEAST_ROWS = 12

Row = Sequence[str]


class EventRecording(Recording):
    """Writes each gesture among the rows as a recording of its own, and drops the stillness between."""

    def __init__(
        self, path: Path, label: str, columns: Sequence[str] | None, rate: float | None, most: int | None
    ) -> None:
        super().__init__(path, label, columns, rate)
        self.events = 0
        self._most = most
        self._waiting: list[Row] = []
        self._scale = 1.0
        self._noise = np.empty(0)

    @property
    def is_complete(self) -> bool:
        return self.events == self._most

    def append(self, rows: Sequence[Row], names: list[str] | None) -> None:
        self.rows += len(rows)
        self._waiting += rows
        still = max(2 * LEAST_ROWS, self._rows_in(STILL_SECONDS))
        if not len(self._noise) and len(self._waiting) >= still:
            self._calibrate(self._waiting[:still])
            log.info("Ready. Make the gesture, hold still, and repeat.")
        while len(self._noise) and not self.is_complete and (gesture := self._take_gesture()) is not None:
            if gesture:
                Recording(self.path, self.label, self._columns, self.rate).append(gesture, names)
                self.stated_rate = self.stated_rate or self.rate
                self.events += 1
                log.info("Gesture %s: %s rows.", self.events, len(gesture))

    def state_rate(self, rate: float) -> None:
        if self.events:
            super().state_rate(rate)

    def safe_rows(self) -> str:
        return f"{self.path} safely holds {counted(self.events, 'new gesture')}."

    def _rows_in(self, seconds: float) -> int:
        return round((self.rate or USUAL_RATE) * seconds)

    def _calibrate(self, rows: list[Row]) -> None:
        values = np.nan_to_num(np.array(rows, "f8"))
        self._scale = LIMIT / 1024 / max(np.abs(values).max(), 1e-9)
        # A sensor so quiet that its reading never changed may still flicker by its last digit.
        digit = np.array(
            [min(10.0 ** -len(cell.partition(".")[2]) for cell in column) for column in zip(*rows)]
        )
        spread = np.median(self._movement(rows), axis=0) / 0.6745
        self._noise = np.maximum(spread, 0.3 * UNIT * np.maximum(digit * self._scale, 1))

    def _movement(self, rows: list[Row]) -> np.ndarray:
        values = np.clip(np.nan_to_num(np.array(rows, "f8")) * self._scale, -LIMIT, LIMIT)
        return movement(values.astype("i8"), FAST, SLOW)

    def _take_gesture(self) -> list[Row] | None:
        """Remove and return the next finished gesture: no rows for a bump, and None if there is none yet."""
        gap = max(LEAST_ROWS, self._rows_in(GAP_SECONDS))
        level = (self._movement(self._waiting) / self._noise).max(axis=1)
        if level.max() <= START:
            del self._waiting[:-gap]
            return None
        first = int((level > START).argmax())
        moving = first + np.flatnonzero(level[first:] > STOP)
        ends = moving[np.diff(moving, append=len(level)) > gap]
        if not len(ends):
            return None
        last = int(ends[0])
        gesture = self._waiting[max(0, first - gap // 2) : last + gap // 2]
        del self._waiting[: last + gap // 2]
        # The means go on settling after even one odd reading, so only the strongest part is counted.
        strong = (level[first : last + 1] > max(START, level[first : last + 1].max() / 2)).sum()
        return gesture if strong > max(2, self._rows_in(BUMP_SECONDS)) else []
