"""Quick tests of whether one column says anything about the target, with no learner."""

from __future__ import annotations

import numpy as np

from treegen.data.read.kinds import Coded

BEYOND_CHANCE = 2.4  # standard deviations: about one unrelated column in a hundred gets this far


def is_related(column: Coded, target: Coded) -> bool:
    """By a chi-square test. Numbers are cut in a few ways, since a small table bears only few groups."""
    for parts in (2, 3, 4):
        groups, answers = _groups(column, parts), _groups(target, parts)
        _, first, counts = np.unique(
            groups * (answers.max() + 1) + answers, return_index=True, return_counts=True
        )
        expected = np.bincount(groups)[groups[first]] / len(groups) * np.bincount(answers)[answers[first]]
        if freedom := groups.max() * answers.max():
            ratio, variance = max(0, (counts**2 / expected).sum() - len(groups)) / freedom, 2 / (9 * freedom)
            if ratio ** (1 / 3) - 1 + variance > BEYOND_CHANCE * variance**0.5:  # Wilson and Hilferty
                return True
    return False


def decides(column: Coded, target: Coded) -> bool:
    """Whether, in the column's order, the target changes at most half as often as it would by chance."""
    answers = _groups(target, 3)[np.argsort(column.values, kind="stable")]
    by_chance = 1 - ((np.bincount(answers) / len(answers)) ** 2).sum()
    return bool((np.diff(answers) != 0).mean() <= by_chance / 2)


def _groups(column: Coded, parts: int) -> np.ndarray:
    """Each row's level, or its part of the sorted numbers, numbered from 0. Gaps are a group too."""
    values = column.values
    if not column.column.is_nominal and not column.gaps.all():
        cuts = np.nanquantile(values, np.arange(1, parts) / parts)
        # A value on a cut is a group of its own if it recurs, as it does in a column of 0 and 1.
        on_cut = np.isin(values, cuts)
        values = 2 * np.searchsorted(cuts, values) + on_cut * (on_cut.sum() > parts)
    return np.unique(np.where(column.gaps, -1, values), return_inverse=True)[1]
