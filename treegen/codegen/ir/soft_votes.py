"""Recognising soft votes: leaves whose scores are class shares, and so follow from small counts of rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from treegen.model.model import Model

MAX_ROWS = 2**15 - 1  # in a leaf, so that twice a remainder fits 16 bits
LEAST_UNITS = 2**16  # in a whole vote; with fewer, the scores are as short as the counts


class SoftVotes(NamedTuple):
    """Each score is `count * units / rows`, with halves rounded up."""

    units: int
    counts: list[np.ndarray]  # by tree: (leaves, classes), in lowest terms


def find_soft_votes(model: Model) -> SoftVotes | None:
    """The counts behind the scores, if they give every score exactly."""
    if len(model.trees) < 2 or any(model.bias) or not model.scale > 0:
        return None
    units = round(1 / (model.scale * len(model.trees)))
    if not LEAST_UNITS <= units < 2**31:
        return None
    tables = []
    for tree in model.trees:
        if tree.counts is None or (tree.counts[tree.leaves] % 1).any():
            return None
        counts = tree.counts[tree.leaves].astype("i8")
        counts //= np.maximum(1, np.gcd.reduce(counts, axis=1, keepdims=True))
        rows = counts.sum(axis=1, keepdims=True)
        if rows.min() < 1 or rows.max() > MAX_ROWS:
            return None
        if not np.array_equal((counts * units + rows // 2) // rows, tree.scores[tree.leaves]):
            return None
        tables.append(counts)
    return SoftVotes(units, tables)
