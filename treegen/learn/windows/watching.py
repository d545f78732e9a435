"""Choosing the features that an anomaly detector watches, with no faults to say which ones matter.

Every candidate should have a chosen feature that moves with it. So each step takes the feature that stands in
for most of those that are still uncovered, for its cost. This is greedy facility location.
"""

from __future__ import annotations

import numpy as np

from treegen.data.derived import Price
from treegen.learn.options import Options
from treegen.learn.windows.choice import pricers, ranks, usable
from treegen.learn.windows.pool import Pool
from treegen.learn.windows.pricing import Pricer, is_within
from treegen.signals.windows import Window

MOST_FEATURES = 48
SHORTLIST = 12
COST_WEIGHT = 10  # a feature that takes a whole budget must cover this much more than a free one
DETECTOR = Price(flash=1150, ram=60, cycles=2500)  # roughly: the code of the distance
EACH_FEATURE = Price(flash=22, ram=6, cycles=1000)  # and a feature's axis, in a few prototypes


def watched_features(pool: Pool, options: Options) -> Window:
    """Return the window whose inputs best stand in for the whole pool, within the limits."""
    values = ranks(pool.rows.x)
    likeness = (values.T @ values) ** 2
    kinds = np.unique([feature.kind for feature in pool.features], return_inverse=True)[1]
    worth = 1 / np.bincount(kinds)[kinds] ** 0.5  # so that a kind does not count for its many candidates
    kept, running = pricers(pool, options)
    choices = [(*_cover(likeness, worth, pricer), pricer) for pricer in (kept, running)]
    _, inputs, pricer = max(choices, key=lambda choice: choice[0])
    if not inputs:
        raise kept.refuse(_with_detector(kept, [0]), pool.rows.schema.rate)
    return pricer.subset(inputs)


def _cover(likeness: np.ndarray, worth: np.ndarray, pricer: Pricer) -> tuple[float, list[int]]:
    """Return how much of the pool is covered, and by which features."""
    is_open = np.isin(np.arange(len(worth)), usable(pricer))
    covered = np.zeros(len(worth), "f4")
    chosen: list[int] = []
    before = np.zeros(3)
    while len(chosen) < MOST_FEATURES and is_open.any():
        gains = np.where(is_open, np.maximum(likeness - covered, 0) @ worth, -1)
        merits = {}
        for at in np.argsort(-gains, kind="stable")[: min(SHORTLIST, is_open.sum())].tolist():
            price = _with_detector(pricer, [*chosen, at])
            is_open[at] = is_within(price, pricer.allowed)
            if is_open[at]:
                share = ((price - before) / np.maximum(pricer.allowed, 1)).max()
                merits[at] = gains[at] / (1 + COST_WEIGHT * share)
        if merits:
            chosen.append(max(merits, key=merits.__getitem__))
            is_open[chosen[-1]] = False
            covered = np.maximum(covered, likeness[chosen[-1]])
            before = np.array(_with_detector(pricer, chosen))
    return float(covered @ worth), chosen


def _with_detector(pricer: Pricer, inputs: list[int]) -> Price:
    return Price(*np.add(pricer.price(inputs), DETECTOR) + np.multiply(EACH_FEATURE, len(inputs)))
