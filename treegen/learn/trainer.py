"""A learner with its checked options, ready to learn from any part of one table."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from treegen.data.input_types import choose_input_type, find_input_type
from treegen.data.table import Schema, Table
from treegen.errors import DoesNotFit
from treegen.learn.budget import Limits
from treegen.learn.checks import Spell, check_against, check_options, check_target, check_whole
from treegen.learn.events import event_recordings, events_to_learn
from treegen.learn.learners import LEARNERS
from treegen.learn.options import Options
from treegen.learn.windows import AUTO, check_window, learn_from_samples, usable_samples
from treegen.model.model import Model
from treegen.progress import log
from treegen.signals.windows import MAX_SIZE

SHORTEST_EVENT = 2  # samples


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
        if not limits.allow(model):  # an ID3 tree is never cut back, and is worth saving for a larger board
            return
        try:
            limits.check_ram(model)
        except DoesNotFit as error:
            if model.window or self.given.get("board") or options.flash:
                raise
            log.warning("%s", error)


@dataclass(frozen=True)
class EventTrainer(Trainer):
    """Learns a trigger too, and then from the events that it cuts out of the recordings."""

    size: int | None = None  # of the window; None to learn it

    @classmethod
    def for_events(
        cls, table: Table, kind: str, given: Mapping[str, Any], window: int | str | None, spell: Spell
    ) -> tuple[Trainer, Table]:
        size = None if window in (None, AUTO) else check_whole(spell("window"), window, 2, MAX_SIZE)
        plain, table = Trainer.for_table(table, kind, given, SHORTEST_EVENT, None, spell)
        table = event_recordings(table, find_input_type(plain.given["input_type"]))
        # To a split, each recording is one example, however long it is.
        return cls(kind, plain.given, (SHORTEST_EVENT, len(table)), spell, size), table

    def fit(self, table: Table) -> Fitted:
        sample_type = find_input_type(self.given["input_type"])
        events, size = events_to_learn(table, self.size, sample_type, self.given.get("seed") or 0)
        return Trainer(self.kind, self.given, (size, size), self.spell).fit(events)


def rows_for(model: Model, table: Table) -> Table:
    """Return the rows that a model answers: the table's own, or the windows of its samples."""
    return model.window.table(model.schema, table) if model.window else table
