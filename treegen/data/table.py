"""A table of examples, and the schema that says what its numbers mean."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

Label = str | int | float | bool
NORMAL_NAMES = ("normal", "healthy", "ok", "good")  # labels that say a row is no fault
UNNAMED_TARGET = "target"  # where the model's source does not name it
BY_ROW = ("x", "y", "ticks", "recordings", "groups")  # the fields of a table with a value a row


def target_name(wanted: str, inputs: Container[str]) -> str:
    """`wanted`, or something like it if an input is called so."""
    while wanted in inputs:
        wanted += "_"
    return wanted


@dataclass(frozen=True)
class Column:
    name: str
    levels: tuple[Label, ...] | None = None  # None for a numeric column
    whole: bool = False  # numeric, and every value is a whole number
    optional: bool = False  # cells may be missing
    low: float | None = None  # the range seen in training, where known
    high: float | None = None
    normal: Label | None = None  # of an anomaly detector's target: what the data call a normal row

    @property
    def is_nominal(self) -> bool:
        return self.levels is not None


class Windowing(Protocol):
    """How samples become rows, as far as readers and splitters need to know. `signals` has the class."""

    @property
    def size(self) -> int: ...

    @property
    def stride(self) -> int: ...

    @property
    def channels(self) -> tuple[Column, ...]: ...

    @property
    def recording(self) -> str | None: ...

    def checked(self, samples: Table, source: str, must_fill: bool = True) -> Table: ...

    def table(self, schema: Schema, samples: Table) -> Table: ...


class Triggering(Protocol):
    """What a table needs to know of `signals.events.trigger.Trigger`."""

    def cut(self, samples: Table, size: int, sample_type: Any) -> Table: ...


@dataclass(frozen=True)
class Schema:
    inputs: tuple[Column, ...]
    target: Column  # numeric for regression
    window: Windowing | None = None  # how the inputs are made from samples, if they are
    rate: float | None = None  # samples a second, where known
    trigger: Triggering | None = None  # what cuts a stream into events. In a table of samples, it has done so
    smooth: int | None = None  # the answers of a stream are steadied over this many
    task: str | None = None  # a key of `model.tasks.TASKS`; None is the usual one for the target

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.inputs]

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.target.levels or ()


@dataclass(frozen=True, eq=False)
class Table:
    schema: Schema
    x: np.ndarray  # float64 (rows, inputs): numbers, level codes, and NaN for missing
    y: np.ndarray  # int32 class codes, or float64 for regression
    ticks: np.ndarray | None = None  # by row: any step but 1 is a break in time. None when there is none
    recording: str | None = None  # the column, no longer here, whose changes are among those breaks
    recordings: np.ndarray | None = None  # by row: the number of its recording. None unless there are several
    groups: np.ndarray | None = None  # by row: the number of its person or machine. None without `group`
    group: str | None = None  # the column, no longer here, that gave `groups`
    labelled: bool = True  # False when the source has no target: `y` is then all 0, of the class "normal"

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: np.ndarray | slice) -> Table:
        by_row = {name: getattr(self, name) for name in BY_ROW}
        return replace(self, **{name: values[rows] for name, values in by_row.items() if values is not None})

    def timed(self) -> Table:
        """Return the table with `ticks`, so that leaving rows out makes breaks."""
        return replace(self, ticks=np.arange(len(self))) if self.ticks is None else self
