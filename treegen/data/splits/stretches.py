"""Splitting samples by stretches of time, so that no sample is on both sides of a split."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from treegen.data.table import Table

GOLDEN = (5**0.5 - 1) / 2
LONG_RUN = 0.4  # a class with this share of its samples in one run has too few runs to hold out whole ones
FEW_PIECES, MANY_PIECES, WINDOWS_A_PIECE = 5, 50, 8


def runs(samples: Table) -> np.ndarray:
    """(runs, 2): where each starts and ends. A run has one class, and no break in time."""
    breaks = np.diff(np.arange(len(samples)) if samples.ticks is None else samples.ticks) != 1
    if samples.schema.target.is_nominal:
        breaks |= np.diff(samples.y) != 0
    edges = np.r_[0, np.flatnonzero(breaks) + 1, len(samples)]
    return np.c_[edges[:-1], edges[1:]][: len(samples)]


def held_stretches(samples: Table, size: int, fraction: float, seed: int) -> np.ndarray:
    """A mask with about `fraction` of each class. Every class keeps a stretch to learn from."""
    held = np.zeros(len(samples), bool)
    for stretches in _stretches_by_class(samples, size, seed):
        totals = np.cumsum(stretches[:, 1] - stretches[:, 0])
        count = min(int(np.abs(totals - fraction * totals[-1]).argmin()) + 1, len(totals) - 1)
        for start, end in stretches[: count * (fraction > 0)]:
            held[start:end] = True
    return held


def number_stretches(samples: Table, size: int, seed: int, least: int = 1) -> np.ndarray:
    """Each sample's stretch, or -1. Classes are numbered in turn, so dealing them out is stratified.

    A class with fewer runs than `least` has them cut.
    """
    numbers = np.full(len(samples), -1)
    found = (
        stretch for stretches in _stretches_by_class(samples, size, seed, least) for stretch in stretches
    )
    for number, (start, end) in enumerate(found):
        numbers[start:end] = number
    return numbers


def _stretches_by_class(samples: Table, size: int, seed: int, least: int = 1) -> Iterator[np.ndarray]:
    """Whole runs where a class has enough, and else pieces of them. Each fills a window.

    They come in a seeded order in which the first few are spread evenly through time.
    """
    rng, found = np.random.default_rng(seed), runs(samples)
    found = found[found[:, 1] - found[:, 0] >= size]
    classes = samples.y[found[:, 0]] * samples.schema.target.is_nominal
    for label in np.unique(classes):
        stretches = found[classes == label]
        lengths = stretches[:, 1] - stretches[:, 0]
        if lengths.max() > LONG_RUN * lengths.sum() or len(lengths) < least:
            stretches = np.concatenate([_pieces(start, end, size) for start, end in stretches])
        yield stretches[np.argsort((rng.random() + GOLDEN * np.arange(len(stretches))) % 1)]


def _pieces(start: int, end: int, size: int) -> np.ndarray:
    windows = (end - start) // size
    count = max(min(windows, FEW_PIECES), min(windows // WINDOWS_A_PIECE, MANY_PIECES))
    edges = start + np.arange(count + 1) * (end - start) // count
    return np.c_[edges[:-1], edges[1:]]


def capped(samples: Table, size: int, most: int) -> Table:
    """About `most` samples at most: the beginnings of evenly spaced runs that fill a window."""
    if len(samples) <= most:
        return samples
    found = runs(samples)
    found = found[found[:, 1] - found[:, 0] >= size]
    length = max(size, most // len(found))
    found = found[:: -(-len(found) * length // max(most, 1))]
    return samples.timed().take(np.concatenate([np.arange(start, end)[:length] for start, end in found]))
