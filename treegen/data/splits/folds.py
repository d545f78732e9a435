"""Cross-validation folds that keep alike rows together, so that their scores hold for new data."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np

from treegen.data.splits.units import Units, find_units
from treegen.data.table import Table

END_SHARE = 0.2  # the least of a drifting log that is tested at each end
Split = tuple[np.ndarray, np.ndarray]  # the training rows and the test rows, each in the table's order


def folds(table: Table, count: int, seed: int = 0, window: int | None = None, repeat: int = 0) -> list[Split]:
    """Return up to `count` stratified splits that between them test each row at most once.

    There are fewer when the table has too few units, and every class has rows on every training side. Pass
    the whole table in its own order, since that is how time order is seen, and subsample afterwards.
    """
    return folds_of(find_units(table, window), count, seed, repeat)


def folds_of(units: Units, count: int, seed: int = 0, repeat: int = 0) -> list[Split]:
    if len(units) < 2:
        return []
    if units.drifts:  # a stretch in the middle lies between training rows, as no later reading will
        share = max(1 / count, END_SHARE)
        ends = [end.sides(end.share(share, seed)) for end in (units, replace(units, from_start=True))]
        return [(train, test) for train, test in ends if len(test)]
    deal = {"rows": _deal_rows, "groups": _deal_groups}.get(units.kind, _deal_queues)
    fold_of_unit = deal(units, count, seed, repeat)
    splits = [units.sides(fold_of_unit == fold) for fold in np.unique(fold_of_unit)]
    return [(train, test) for train, test in splits if len(test)]


def _deal_rows(units: Units, count: int, seed: int, repeat: int) -> np.ndarray:
    """Dealing sorted rows round like cards also serves regression, and classes rarer than the folds."""
    shuffled = np.random.default_rng([seed, repeat]).permutation(len(units))
    return np.lexsort((shuffled, units.table.y)).argsort() % count


def _deal_groups(units: Units, count: int, seed: int, repeat: int) -> np.ndarray:
    from sklearn.model_selection import StratifiedGroupKFold

    table = units.table
    if len(units) <= count or not table.schema.target.is_nominal or np.bincount(table.y).max() < count:
        return _deal_queues(units, count, seed, repeat)
    in_unit = units.numbers >= 0
    numbers = units.numbers[in_unit]
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=(seed + repeat * 2**16) % 2**32)
    fold_of_unit = np.zeros(len(units), int)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        for fold, (_, test) in enumerate(splitter.split(numbers, table.y[in_unit], numbers)):
            fold_of_unit[numbers[test]] = fold
    return fold_of_unit


def _deal_queues(units: Units, count: int, seed: int, repeat: int) -> np.ndarray:
    """Cut each class's queue of units into parts with about equally many rows."""
    fold_of_unit = np.zeros(len(units), int)
    sizes = units.sizes
    for queue in units.queues(seed, repeat):
        if len(queue) <= count:
            fold_of_unit[queue] = np.arange(len(queue))
        else:
            middles = np.cumsum(sizes[queue]) - sizes[queue] / 2
            fold_of_unit[queue] = middles * count / sizes[queue].sum()
    return fold_of_unit
