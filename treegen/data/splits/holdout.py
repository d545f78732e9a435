"""Setting rows aside, so that a model is judged on rows that it did not learn from."""

from __future__ import annotations

from dataclasses import replace
from numbers import Integral, Real

import numpy as np

from treegen.data.splits.stretches import held_stretches
from treegen.data.table import Table
from treegen.errors import InputError


def hold_out(
    table: Table,
    fraction: float = 0.2,
    leave_out: int | None = None,
    seed: int = 0,
    window: int | None = None,
) -> tuple[Table, Table]:
    """The rows to learn from, and the rest: the last `leave_out`, or else a stratified `fraction`.

    Both keep the table's row order, and share a schema whose ranges are those of the training rows.
    Given the size of a `window`, the rows are samples, and the fraction is made of stretches of time.
    """
    if leave_out is None:
        _check_share(fraction, seed)
        held = held_stretches(table, window, fraction, seed) if window else _stratified(table, fraction, seed)
    elif isinstance(leave_out, Integral) and 0 <= leave_out < len(table):
        held = np.arange(len(table)) >= len(table) - leave_out
    else:
        raise InputError(
            f"Cannot leave out {leave_out!r} of {len(table):,} rows. "
            f"Give --leave-out a whole number from 0 to {len(table) - 1:,}."
        )
    train = with_ranges(table.take(~held) if held.any() else table)
    return train, replace(table.take(held), schema=train.schema)


def with_ranges(table: Table) -> Table:
    """The table, with each numeric column's `low` and `high` taken from its own rows."""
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


def _check_share(fraction: float, seed: int) -> None:
    if not (isinstance(fraction, Real) and 0 <= fraction < 1):
        raise InputError(f"--holdout is {fraction!r}. Give a share from 0 up to 1, such as 0.2.")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise InputError(f"--seed is {seed!r}. Give a whole number, 0 or more.")


def _stratified(table: Table, fraction: float, seed: int) -> np.ndarray:
    """A mask with each class's share of `fraction`. Every class keeps a row to learn from."""
    held = np.zeros(len(table), bool)
    if fraction == 0 or len(table) < 2:
        return held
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
