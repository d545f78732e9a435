"""What a check is: some C for the sketch, records to call it with, and the results that it must give."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from treegen.data.input_types import to_board
from treegen.model.model import Model

MULTIPLIER = 16777619  # odd, so that a change to any one value changes the digest


@dataclass(frozen=True)
class Check:
    title: str
    body: str  # C statements that read `record` and return a number; see templates/project/checks.ino.j2
    records: np.ndarray  # a row for each call, as the board takes it
    expected: np.ndarray
    describe: Callable[[int], str]  # says what a call, given by number, should have done
    stack: int = 0  # bytes that the body takes

    @property
    def record_size(self) -> int:
        return self.records[0].nbytes


@dataclass(frozen=True)
class Subject:
    """The subject is the header under test, with its model and the rows to try it on."""

    model: Model
    words: frozenset[str]  # those in the header, which need not offer everything that another does
    probes: np.ndarray  # coded rows that reach every leaf and lie on every threshold
    close_calls: np.ndarray  # coded rows on which a small change alters the answer

    def offers(self, function: str) -> bool:
        return f"{self.model.name}_{function}" in self.words

    def records(self, x: np.ndarray) -> np.ndarray:
        return to_board(self.model.schema, x, self.model.input_type)


def digest(values: np.ndarray) -> np.ndarray:
    """Fold each row of whole numbers into one, as the sketch does."""
    result = np.zeros(len(values), "u4")
    for column in values.astype("i8").astype("u4").T:
        result = result * np.uint32(MULTIPLIER) + column
    return result
