"""Facts about a table that limit what any model can learn from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from treegen.data.table import Table


@dataclass(frozen=True)
class Contradictions:
    """Rows with the same inputs and different targets."""

    groups: int
    rows: int
    unavoidable: int  # rows that even the best model gets wrong
    examples: list[list[int]]  # from each of the first groups, a row for each target


def contradictions(table: Table, examples: int = 5) -> Contradictions:
    x = np.ascontiguousarray(np.where(np.isnan(table.x), np.nan, table.x + 0.0))  # one NaN, one zero
    _, group = np.unique(x.view(f"V{8 * x.shape[1]}").ravel(), return_inverse=True)
    targets, target = np.unique(table.y, return_inverse=True)
    pairs, firsts, sizes = np.unique(group * len(targets) + target, return_index=True, return_counts=True)
    owner = pairs // len(targets)
    mixed = np.bincount(owner) > 1
    majority = np.zeros(len(mixed), int)
    np.maximum.at(majority, owner, sizes)
    rows = np.flatnonzero(mixed[group])
    shown = list(dict.fromkeys(group[rows[:10_000]].tolist()))[:examples]
    return Contradictions(
        int(mixed.sum()),
        len(rows),
        len(table) - int(majority.sum()),
        [sorted(firsts[owner == at].tolist()) for at in shown],
    )
