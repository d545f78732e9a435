"""Setting rows aside, so that a model is judged on rows that it did not learn from."""

from __future__ import annotations

from dataclasses import replace
from numbers import Integral, Real

import numpy as np

from treegen.data.splits.folds import Split
from treegen.data.splits.units import Units, find_units
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.words import counted, listed

SHARE = 0.2  # held out by default


def hold_out(
    table: Table,
    fraction: float = SHARE,
    leave_out: int | None = None,
    seed: int = 0,
    window: int | None = None,
) -> tuple[Table, Table]:
    """Return the rows to learn from, and the last `leave_out` rows or else a `fraction` of each class.

    Given the size of a `window`, the rows are samples.
    """
    if leave_out is None:
        return both_sides(table, held_units(find_units(table, window), fraction, seed))
    return both_sides(table, last_rows(table, leave_out))


def both_sides(table: Table, split: Split) -> tuple[Table, Table]:
    """Return a split's two tables, which share a schema whose ranges are those of the training rows."""
    train, test = split
    kept = with_ranges(table if len(train) == len(table) else table.take(train))
    return kept, replace(table.take(test), schema=kept.schema)


def held_units(units: Units, fraction: float, seed: int, repeat: int = 0) -> Split:
    """Hold out whole units that come as near as they can to a `fraction` of each class."""
    check_share(fraction, seed)
    if fraction == 0 or len(units) < 2:
        return np.arange(len(units.table)), np.arange(0)
    if units.kind == "rows":
        return units.sides(_stratified(units.table, fraction, seed + repeat * 2**32))
    return units.sides(units.share(fraction, seed, repeat))


def last_rows(table: Table, count: int) -> Split:
    """Hold out the last `count` rows, unless they include all the rows of a class."""
    if not (isinstance(count, Integral) and 0 <= count < len(table)):
        raise InputError(
            f"Cannot leave out {count!r} of {len(table):,} rows. "
            f"Give --leave-out a whole number from 0 to {len(table) - 1:,}."
        )
    train, test = np.split(np.arange(len(table)), [len(table) - count])
    classes = table.schema.classes
    if classes and (lost := [classes[code] for code in np.setdiff1d(table.y[test], table.y[train])]):
        raise InputError(
            f"The last {counted(count, 'row')} hold every row of the class {listed(lost)}, so the model "
            "could never learn it. Leave out fewer rows, or use --holdout to take a share of each class."
        )
    return train, test


def with_ranges(table: Table) -> Table:
    """Return the table with each numeric column's `low` and `high` taken from its own rows."""
    schema = table.schema
    lows = [*np.fmin.reduce(table.x, initial=np.inf), np.fmin.reduce(table.y, dtype="f8", initial=np.inf)]
    highs = [*np.fmax.reduce(table.x, initial=-np.inf), np.fmax.reduce(table.y, dtype="f8", initial=-np.inf)]
    *inputs, target = (
        replace(column, low=float(low), high=float(high))
        if low <= high and not column.is_nominal
        else replace(column, low=None, high=None)
        for column, low, high in zip((*schema.inputs, schema.target), lows, highs)
    )
    return replace(table, schema=replace(schema, inputs=tuple(inputs), target=target))


def check_share(fraction: float, seed: int) -> None:
    if not (isinstance(fraction, Real) and 0 <= fraction < 1):
        raise InputError(f"--holdout is {fraction!r}. Give a share from 0 up to 1, such as 0.2.")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise InputError(f"--seed is {seed!r}. Give a whole number, 0 or more.")


def _stratified(table: Table, fraction: float, seed: int) -> np.ndarray:
    """Mark each class's share of `fraction`. Every class keeps a row to learn from."""
    held = np.zeros(len(table), bool)
    rng = np.random.default_rng(seed)
    wanted = min(max(1, round(fraction * len(table))), len(table) - 1)
    order = rng.permutation(len(table))
    order = order[np.argsort(table.y[order], kind="stable")]
    if not table.schema.target.is_nominal:  # even steps through the sorted targets
        held[order[((np.arange(wanted) + rng.random()) * len(table) / wanted).astype(int)]] = True
        return held
    _, starts, sizes = np.unique(table.y[order], return_index=True, return_counts=True)
    quotas = np.minimum((sizes * fraction).astype(int), sizes - 1)
    neediest = np.lexsort((rng.random(len(sizes)), quotas - sizes * fraction))
    quotas[neediest[(quotas < sizes - 1)[neediest]][: max(0, wanted - quotas.sum())]] += 1
    for start, quota in zip(starts, quotas):
        held[order[start : start + quota]] = True
    return held
