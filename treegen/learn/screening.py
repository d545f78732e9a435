"""What every learner needs of a table: inputs that the board can tell apart, and a target without spikes."""

from __future__ import annotations

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.grow.bins import bin_table
from treegen.learn.grow.grower import grow, rules_from
from treegen.learn.grow.kernel import NEWTON
from treegen.learn.options import Options
from treegen.progress import log
from treegen.words import counted, listing, number

ENOUGH_VALUES = 1000  # a column that keeps this many values as float32 is fine enough
MOSTLY = 0.95  # and so is one that keeps this share of them
FAR = 10  # a spike lies this many times the bulk's width beyond it, and as many times further than its like
LIKE_ROWS = (5, 25)  # the least and the most rows that must share a far target for it to be believed


def check_precision(table: Table, input_type: InputType) -> None:
    """Refuse a column, such as GPS coordinates, whose differences are too fine for a 32-bit float."""
    if not input_type.is_float:
        return
    for column, values in zip(table.schema.inputs, table.x.T):
        mantissas, exponents = np.frexp(np.unique(values[np.isfinite(values)]))
        distinct = np.unique(np.ldexp(mantissas.round(12), exponents))  # 0.1 + 0.2 is no other value than 0.3
        kept = len(np.unique(distinct.astype("f4")))
        if kept < min(ENOUGH_VALUES, MOSTLY * len(distinct)):
            middle = float(np.median(distinct))
            raise InputError(
                f"The column {column.name!r} has {len(distinct):,} different values near {middle:.10g}, and "
                f"the board's 32-bit floats can tell only {kept:,} apart. Subtract a constant such as "
                f"{middle:.6g} from it, here and in the sketch, or scale it to whole numbers, or --drop it."
            )


def without_spikes(table: Table, input_type: InputType) -> Table:
    """Leave out the rows whose target is far from the bulk, unless similar rows have such targets too.

    Squared error would let one faulty reading, such as 65535, outweigh all the other rows.
    """
    low, high = np.quantile(table.y, [0.1, 0.9])
    if low == high:
        return table
    with np.errstate(over="ignore"):
        beyond = (table.y - np.clip(table.y, low, high)) / (high - low)
    if not (far := np.count_nonzero(np.abs(beyond) > FAR)):
        return table
    sizes = np.sign(beyond) * np.log1p(np.minimum(np.abs(beyond), 1e300))
    binned = bin_table(table, input_type, 255)
    rules = rules_from(Options(), NEWTON, min_leaf=int(np.clip(far // 2, *LIKE_ROWS)))
    leaves = grow(binned, rules, np.c_[sizes, np.ones(len(table))]).leaves_reached(binned)
    is_spike = np.abs(beyond) > FAR
    for leaf in np.unique(leaves[is_spike]):
        like = leaves == leaf
        is_spike[like] &= np.abs(sizes[like] - np.median(sizes[like])) > np.log(FAR)
    if not is_spike.any():
        return table
    log.warning(
        f"Left out {counted(int(is_spike.sum()), 'row')} whose {table.schema.target.name!r} is far from "
        f"that of all similar rows: {listing([number(value) for value in np.unique(table.y[is_spike])], 3)}."
    )
    return table.take(np.flatnonzero(~is_spike))
