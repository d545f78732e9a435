"""A learner with its checked options, ready to learn from any part of one table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from treegen.data.input_types import choose_input_type
from treegen.data.table import Schema, Table
from treegen.errors import DoesNotFit
from treegen.learn.budget import Limits
from treegen.learn.checks import Spell, check_against, check_options, check_target
from treegen.learn.learners import LEARNERS
from treegen.learn.options import Options
from treegen.learn.windows import check_window, learn_from_samples, usable_samples
from treegen.model.model import Model
from treegen.progress import log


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
        window: int | str | None,
        stride: int | None,
        spell: Spell,
    ) -> tuple[Trainer, Table]:
        """Return a trainer and the usable rows. Its input type holds them all, as the board must."""
        options = check_options(kind, given, spell)
        check_target(table)
        check_window(window, stride, spell, options.features)
        shape = None
        if window is not None:
            table, shape, input_type = usable_samples(table, window, stride, options)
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
        def checked(schema: Schema) -> Options:
            return check_against(schema, self.kind, self.given, self.spell)

        if self.shape:
            options = check_options(self.kind, self.given, self.spell)
            fitted = Fitted(*learn_from_samples(table, self.shape, self.kind, options, checked))
        else:
            options = checked(table.schema)
            fitted = Fitted(LEARNERS[self.kind].learn(table, options), table, options)
        self._check_ram(fitted.model, fitted.options)
        return fitted

    def _check_ram(self, model: Model, options: Options) -> None:
        """Refuse now what `generate` would. With no board named, a wide table may be meant for another."""
        limits = Limits.of(options)
        if options.board is None or not limits.is_short_of_ram(model):
            return
        try:
            limits.check_ram(model)
        except DoesNotFit as error:
            if model.window or self.given.get("board") or options.flash:
                raise
            log.warning("%s", error)


def rows_for(model: Model, table: Table) -> Table:
    """Return the rows that a model answers: the table's own, or the windows of its samples."""
    return model.window.table(model.schema, table) if model.window else table
