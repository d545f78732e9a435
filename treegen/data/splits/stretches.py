"""Runs and stretches: the unbroken parts of rows that are in time order."""

from __future__ import annotations

import numpy as np

from treegen.data.table import Table

MOST_HELD = 0.6  # a unit with more of its class than this is too much to hold out
PIECES = 20


def runs(samples: Table) -> np.ndarray:
    """Return where each run starts and ends. A run has one class, and no break in time."""
    breaks = np.diff(np.arange(len(samples)) if samples.ticks is None else samples.ticks) != 1
    if samples.schema.target.is_nominal:
        breaks |= np.diff(samples.y) != 0
    edges = np.r_[0, np.flatnonzero(breaks) + 1, len(samples)]
    return np.c_[edges[:-1], edges[1:]][: len(samples)]


def number_stretches(samples: Table, size: int) -> np.ndarray:
    """Give each sample the number of its stretch, or -1 where its run is shorter than `size`.

    A stretch is a whole run where the class has others to learn from, and else a piece of at least `size`.
    """
    found = runs(samples)
    lengths = found[:, 1] - found[:, 0]
    classes = samples.y[found[:, 0]] if samples.schema.target.is_nominal else np.zeros(len(found), int)
    is_long = lengths > MOST_HELD * np.bincount(classes, lengths * (lengths >= size))[classes]
    is_start = np.zeros(len(samples), bool)
    is_start[found[:, 0]] = True
    for start, length in zip(found[is_long, 0], lengths[is_long]):
        pieces = min(max(length // size, 1), PIECES)
        is_start[start + np.arange(pieces) * length // pieces] = True
    return np.where(np.repeat(lengths >= size, lengths), np.cumsum(is_start) - 1, -1)


def capped(samples: Table, size: int, most: int) -> Table:
    """Keep about `most` samples at most: the beginnings of evenly spaced runs that fill a window."""
    if len(samples) <= most:
        return samples
    found = runs(samples)
    found = found[found[:, 1] - found[:, 0] >= size]
    length = max(size, most // len(found))
    found = found[:: -(-len(found) * length // max(most, 1))]
    return samples.timed().take(np.concatenate([np.arange(start, end)[:length] for start, end in found]))
