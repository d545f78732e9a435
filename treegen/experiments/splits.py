"""The seeded splits of a table that an experiment tests on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from treegen.data.splits.holdout import hold_out
from treegen.data.splits.stretches import number_stretches
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.checks import Spell, check_whole
from treegen.words import counted

FOLDS = 10
RANDOM_SPLITS = 10
MAX_SPLITS = 10_000


@dataclass(frozen=True)
class Splits:
    """Repeated cross-validation or, when `holdout` is a share, repeated random splits."""

    folds: int
    repeats: int
    holdout: float | None
    seed: int
    window: int | None = None  # its size, if the rows are samples

    @classmethod
    def of(
        cls, folds: int | None, repeats: int | None, holdout: float | None, seed: int, spell: Spell
    ) -> Splits:
        if holdout is None:
            folds = check_whole(spell("folds"), FOLDS if folds is None else folds, 2, MAX_SPLITS)
        elif folds is not None:
            raise InputError(
                f"Give {spell('folds')} to cross-validate or {spell('holdout')} for random splits, not both."
            )
        elif not 0 < holdout < 1:
            raise InputError(
                f"{spell('holdout')} must be a share between 0 and 1, such as 0.3, not {holdout}."
            )
        if repeats is None:
            repeats = 1 if holdout is None else RANDOM_SPLITS
        folds = folds or 1
        return cls(folds, check_whole(spell("repeats"), repeats, 1, MAX_SPLITS // folds), holdout, seed)

    def __len__(self) -> int:
        return self.folds * self.repeats

    def __str__(self) -> str:
        if self.holdout is not None:
            return f"{counted(self.repeats, 'random split')}, testing on {self.holdout:.0%} of the rows"
        return f"{self.folds}-fold cross-validation" + f", {self.repeats} times" * (self.repeats > 1)

    def check(self, name: str, table: Table) -> None:
        if self.window and number_stretches(table, self.window, 0).max(initial=-1) + 1 < max(2, self.folds):
            raise InputError(
                f"{name!r} has too few stretches of {self.window:,} samples for {self}. Add recordings, or "
                "ask for fewer folds."
            )
        if len(table) < self.folds or not len(next(self.cut(table))[1]):
            raise InputError(
                f"{name!r} has {len(table)} rows: too few for {self}. Add rows, or ask for fewer folds."
            )

    def cut(self, table: Table) -> Iterator[tuple[Table, Table]]:
        """Rows to learn from and rows to test on, stratified by the target."""
        for repeat in range(self.repeats):
            seed = self.seed * MAX_SPLITS + repeat
            if self.holdout is not None:
                yield hold_out(table, self.holdout, seed=seed, window=self.window)
                continue
            # Dealing sorted rows round like cards also serves regression, and classes rarer than the folds.
            shuffled = np.random.default_rng([self.seed, repeat]).permutation(len(table))
            folds = np.lexsort((shuffled, table.y)).argsort() % self.folds
            if self.window:  # samples that fill no window land in the last fold, and count for nothing
                folds = number_stretches(table, self.window, seed) % self.folds
            for fold in range(self.folds):
                yield table.take(folds != fold), table.take(folds == fold)
