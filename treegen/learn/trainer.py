"""A learner with its checked options, ready to learn from any part of one table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from treegen.data.input_types import choose_input_type
from treegen.data.table import Table
from treegen.learn.checks import Spell, check_against, check_options, check_target
from treegen.learn.learners import LEARNERS
from treegen.learn.options import Options
from treegen.learn.windows import check_window, usable_samples, windows_to_learn
from treegen.model.model import Model
from treegen.signals.windows import Window


class Fitted(NamedTuple):
    model: Model
    rows: Table  # what the learner was given: with a window, a row for each
    options: Options


@dataclass(frozen=True)
class Trainer:
    kind: str
    given: Mapping[str, Any]
    shape: tuple[int, int] | None  # a window's size and stride
    spell: Spell

    @classmethod
    def for_table(
        cls,
        table: Table,
        kind: str,
        given: Mapping[str, Any],
        window: int | None,
        stride: int | None,
        spell: Spell,
    ) -> tuple[Trainer, Table]:
        """Return a trainer and the usable rows. Its input type holds them all, as the board must."""
        options = check_options(kind, given, spell)
        check_target(table)
        if shape := check_window(window, stride, spell):
            table, input_type = usable_samples(table, *shape, options)
        else:
            check_against(table.schema, kind, given, spell)
            input_type = choose_input_type(table, options.input_type)
        return cls(kind, {**given, "input_type": input_type.name}, shape, spell), table

    @property
    def window(self) -> int | None:
        return self.shape[0] if self.shape else None

    def changed(self, **options: Any) -> Trainer:
        return replace(self, given={**self.given, **options})

    def fit(self, table: Table) -> Fitted:
        if self.shape:
            table = windows_to_learn(table, *self.shape, check_options(self.kind, self.given, self.spell))
        options = check_against(table.schema, self.kind, self.given, self.spell)
        if isinstance(window := table.schema.window, Window):
            options = replace(options, input_type=window.feature_type.name)
        return Fitted(LEARNERS[self.kind].learn(table, options), table, options)


def rows_for(model: Model, table: Table) -> Table:
    """Return the rows that a model answers: the table's own, or the windows of its samples."""
    return model.window.table(model.schema, table) if model.window else table
