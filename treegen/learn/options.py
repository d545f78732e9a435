"""What a user can ask of a learner. Every learner is `learn(table, options) -> Model`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from treegen.boards import DEFAULT_BOARD
from treegen.data.table import Label


@dataclass(frozen=True)
class Options:
    """None leaves the choice to the learner."""

    name: str = "model"
    seed: int = 0
    input_type: str | None = None
    jobs: int = -1  # as in joblib; the model is the same for any number

    board: str | None = DEFAULT_BOARD  # None lifts the board's limit on size
    flash: int | None = None
    max_cycles: int | None = None
    time: float | None = None  # seconds that a search may take
    pick: int | None = None  # the point of the search to ship, counted from 1
    class_weight: Mapping[Label, float] | str | None = None  # by label, or "balanced"

    features: Sequence[str] | str | None = None  # of a window: "auto", "basic" or the names of kinds
    false_alarms: float = 0.01  # the share of new normal rows that an anomaly detector may flag
    unknown: float | None = None  # the share of the known classes' new rows that may be called unknown

    ntree: int | None = None
    mtry: int | None = None
    max_depth: int | None = None
    max_leaves: int | None = None
    min_leaf: int | None = None
    prune: bool = True
    vote: str = "hard"
    learning_rate: float | None = None

    discretizer: str | None = None
    complete: str | None = None  # how rule learners fill missing values
    reducts: str | None = None
    matrix: str = "decision"
    missing: str = "distinct"
    alpha: float = 0.5  # the share of fields that a partial reduct may leave undiscerned
    shorten: bool = True  # False keeps every rule whole, voting with its counts
    beam: int | None = None  # candidate rules that AQ15 keeps at each step
