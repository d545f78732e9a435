"""The seeded splits of a table that an experiment tests on."""

from __future__ import annotations

from dataclasses import dataclass

from treegen.data.splits.folds import Split, folds_of
from treegen.data.splits.holdout import held_units
from treegen.data.splits.units import Units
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

    def __str__(self) -> str:
        if self.holdout is not None:
            return f"{counted(self.repeats, 'random split')}, testing on {self.holdout:.0%} of the rows"
        times = f", {self.repeats} times" if self.repeats > 1 else ""
        return f"{self.folds}-fold cross-validation{times}"

    def cut(self, name: str, units: Units) -> list[Split]:
        """Return the splits of one table. Few recordings or groups make fewer folds than were asked for."""
        found: list[Split] = []
        for repeat in range(self.repeats):
            if self.holdout is not None:
                found.append(held_units(units, self.holdout, self.seed, repeat))
            elif len(units.table) >= self.folds:
                found += folds_of(units, self.folds, self.seed, repeat)
        if not (found and all(len(test) for _, test in found)):
            raise InputError(
                f"{name!r} has {counted(len(units.table), 'row')}: too few for {self}, with "
                f"{units.description} to test on and every class to learn from. Add "
                "data, or ask for fewer folds."
            )
        return found
