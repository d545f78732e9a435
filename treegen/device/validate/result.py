"""What a validation found."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from treegen.boards import Board
from treegen.data.ranges import Outside
from treegen.data.table import Label
from treegen.model.model import Model
from treegen.model.tasks.figures import Evaluation, Quality


@dataclass(frozen=True)
class Mismatch:
    """A row on which the board and the host differ, in the user's terms."""

    row: int  # from 1, among the user's rows or among the probe rows
    is_probe: bool
    inputs: dict[str, Label | None]  # None is a missing value
    host: Label
    board: Label


@dataclass(frozen=True)
class Outcome:
    """How one of the header's other functions, or its constants, compared with the host."""

    title: str
    device: str | None = None  # what ran it; None if nothing could
    calls: int = 0
    mismatches: int = 0
    example: str | None = None  # what the first wrong call should have done


@dataclass(frozen=True, eq=False)
class Validation:
    model: Model
    board: Board  # as platformio.ini names it
    device: str  # what answered: "a simulated Arduino Uno", "the Arduino Uno on /dev/ttyACM0"
    simulated: bool
    rows: int  # the user's: held out, or given
    mismatches: int  # among those
    probe_rows: int  # made so that each leaf, and each side of each threshold, decides an answer
    probe_mismatches: int
    first_mismatches: tuple[Mismatch, ...]
    quality: Quality | None  # the board's answers against the labels; None without labelled rows
    optimize: str
    # In bytes, and None where the board's toolchain would have to say and has not.
    model_flash: int | None
    model_ram: int | None  # stack while predicting, and any window, which is also part of sketch_ram
    sketch_flash: int | None
    sketch_ram: int | None  # static data
    microseconds: float | None  # mean time of a prediction by the board's clock; None where it has none
    retries: int  # how often the link had to recover
    evaluation: Evaluation | None = None  # of the board's answers, where labelled rows were given
    outside: Outside | None = None  # the user's rows that are beyond the training range
    on_training_rows: bool = False  # none were held out, so `quality` flatters the model
    instructions: float | None = None  # the mean of a prediction, on a simulated 32-bit core
    compiler: str | None = None  # what built the model for its flash and RAM to be measured
    checks: tuple[Outcome, ...] = ()
    edited: tuple[str, ...] = ()  # the project's copies of the header that are not as they were generated

    @property
    def failed_checks(self) -> list[Outcome]:
        return [outcome for outcome in self.checks if outcome.mismatches]

    @property
    def passed(self) -> bool:
        return self.mismatches == self.probe_mismatches == 0 and not self.failed_checks

    @property
    def accuracy(self) -> float | None:
        return self.quality.accuracy if self.quality else None

    def to_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        result: dict[str, Any] = vars(self) | {
            "model": self.model.name,
            "board": self.board.id,
            "first_mismatches": [vars(mismatch) for mismatch in self.first_mismatches],
            "checks": [vars(outcome) for outcome in self.checks],
            "passed": self.passed,
            "accuracy": self.accuracy,
        }
        evaluation = result.pop("evaluation") or self.model.evaluation
        result["baseline"] = evaluation.baseline if evaluation else None
        result["evaluation"] = vars(evaluation) if evaluation else None
        outside = result.pop("outside")
        result["out_of_range"] = outside.rows if outside else 0
        result["out_of_range_columns"] = {c.name: n for c, n in outside.columns.items()} if outside else {}
        if quality := result.pop("quality"):
            result |= quality.to_json(self.model.schema.classes)
        return result
