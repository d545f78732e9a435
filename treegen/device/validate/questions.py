"""The rows that a board is asked about, and the asking."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from treegen.data.input_types import to_board
from treegen.data.table import Table
from treegen.device.link import streaming
from treegen.device.link.protocol import PREDICT, Link
from treegen.device.validate.figures import mean_time
from treegen.model.model import Model
from treegen.progress import log, progress_bar


class RowQuestions:
    """The user's rows and then the probe rows, for `NAME_predict`."""

    def __init__(self, model: Model, own: np.ndarray, probes: np.ndarray) -> None:
        self.model = model
        self.own_count = len(own)
        self.x = np.concatenate([own, probes])
        self.records = to_board(model.schema, self.x, model.input_type)
        self.typical = self.records[: self.own_count or None]  # what the model is measured on

    def ask(self, link: Link) -> np.ndarray:
        """The board's answer for each row of `x`."""
        probe_count = len(self.x) - self.own_count
        log.info("Sending %s rows and %s probe rows.", f"{self.own_count:,}", f"{probe_count:,}")
        with progress_bar("Validating", len(self.x)) as advance:
            first = self._stream(link, advance)
            rest = link.ask(self.records[len(first) :], on_progress=lambda done: advance(len(first) + done))
        return np.r_[first, rest]

    def microseconds(self, link: Link) -> float:
        return mean_time(link, self.typical, PREDICT)

    def _stream(self, link: Link, advance: Callable[[int], None]) -> np.ndarray:
        """The answers for those first rows that are not sent as they are."""
        return np.empty(0, int)


class WindowQuestions(RowQuestions):
    """The user's windows and some extreme ones go sample by sample through `NAME_push`."""

    def __init__(self, model: Model, given: Table | None, own_count: int, probes: np.ndarray) -> None:
        assert model.window
        self.window = model.window
        seen = self.window.as_seen(model.schema, given) if given else None
        samples = streaming.with_probes(self.window, model.schema, seen or None)
        self.samples = samples.x
        self.starts = self.window.starts(samples)
        windows = self.window.features(self.samples, self.starts)
        super().__init__(model, windows[:own_count], np.concatenate([windows[own_count:], probes]))
        self.typical = self.samples.astype(self.window.sample_type.dtype)

    def microseconds(self, link: Link) -> float:
        return mean_time(link, streaming.records(self.window, self.samples[self.starts]), streaming.FILL)

    def _stream(self, link: Link, advance: Callable[[int], None]) -> np.ndarray:
        is_number = self.model.task.answer == "number"
        return streaming.ask_windows(link, self.window, self.samples, self.starts, is_number, advance)
