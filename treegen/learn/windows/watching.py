"""Choosing the features that an anomaly detector watches, with no faults to say which ones matter.

Every candidate should have a chosen feature that moves with it. So each step takes the feature that stands in
for most of those that are still uncovered, for its cost. This is greedy facility location.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from treegen.data.derived import Price
from treegen.learn.options import Options
from treegen.learn.prototypes.clusters import fisher_ratios
from treegen.learn.windows.choice import pricers, ranks, usable
from treegen.learn.windows.pool import Pool
from treegen.learn.windows.pricing import Pricer, is_within
from treegen.signals.windows import Window

MOST_FEATURES = 48
STEADY = 0.1  # no coefficient of variation counts as less than about this
SHORTLIST = 12
COST_WEIGHT = 5  # a feature that takes a whole budget must cover this much more than a free one
DETECTOR = Price(flash=1150, ram=100, cycles=2500)  # roughly: the code of the distance
FOR_ALARM = Price(flash=22, ram=2, cycles=1000)  # and a feature's axis, in a few prototypes
FOR_UNKNOWN = Price(flash=70, ram=3, cycles=4000)
UNKNOWN_SHARE = 0.8  # of the flash; the rest is for the classifier
ANYTHING = 0.4
MOST_WATCHED = 30
PATIENCE = 8  # shortlists of which nothing fits, before the choice ends


def watched_features(pool: Pool, options: Options) -> Window:
    """Return the window whose inputs best stand in for the whole pool, within the limits."""
    worth = _even_worth(pool)
    x = pool.rows.x
    variation = np.where(x.min(axis=0) > 0, x.std(axis=0) / np.maximum(x.mean(axis=0), 1), 1)
    worth /= variation + STEADY  # a change of some percent shows most in a feature that is usually steady
    cover = Cover(_likeness(pool), worth, FOR_ALARM, MOST_FEATURES)
    kept, running = pricers(pool, options)
    choices = [(*cover.choose(pricer, []), pricer) for pricer in (kept, running)]
    _, inputs, pricer = max(choices, key=lambda choice: choice[0])
    if not inputs:
        raise kept.refuse(cover.price(kept, [0]), pool.rows.schema.rate)
    return pricer.subset(inputs)


def with_watched(window: Window, pool: Pool, options: Options) -> Window:
    """Add features for --unknown. The few that tell the known classes apart may not show a new one."""
    pricer = pricers(pool, options)[window.running]
    if flash := pricer.limits.flash:
        pricer = replace(pricer, limits=pricer.limits.within(int(UNKNOWN_SHARE * flash)))
    # What tells the known classes apart is likeliest to show a new one, but anything else may too.
    telling = fisher_ratios(ranks(pool.rows.x), pool.rows.y)
    even = _even_worth(pool) ** 2
    worth = (1 - ANYTHING) * telling / telling.sum() + ANYTHING * even / even.sum()
    cover = Cover(_likeness(pool), worth, FOR_UNKNOWN, MOST_WATCHED)
    inputs = cover.choose(pricer, [pool.features.index(feature) for feature in window.inputs])[1]
    return pricer.subset(inputs) if len(inputs) > len(window.inputs) else window


def _even_worth(pool: Pool) -> np.ndarray:
    """Weigh the candidates so that a kind does not count for having many."""
    kinds = np.unique([feature.kind for feature in pool.features], return_inverse=True)[1]
    return 1 / np.bincount(kinds)[kinds] ** 0.5


def _likeness(pool: Pool) -> np.ndarray:
    values = ranks(pool.rows.x)
    return (values.T @ values) ** 2


@dataclass(frozen=True, eq=False)
class Cover:
    likeness: np.ndarray  # the squared rank correlation of each pair of candidates
    worth: np.ndarray  # of covering each candidate
    each: Price  # what the prototypes take for a feature
    most: int

    def choose(self, pricer: Pricer, given: list[int]) -> tuple[float, list[int]]:
        """Return how much of the pool is covered, and the `given` features with those that cover it."""
        is_open = np.isin(np.arange(len(self.worth)), usable(pricer))
        covered = np.zeros(len(self.worth), "f4")
        worth = self.worth.astype("f4")
        chosen: list[int] = []
        before = np.zeros(3)
        gains = self.likeness @ worth
        misses = 0
        while len(chosen) < self.most and is_open.any() and misses < (PATIENCE if chosen else len(worth)):
            prices = {}
            for at in np.argsort(-gains * is_open, kind="stable")[: min(SHORTLIST, is_open.sum())].tolist():
                price = self.price(pricer, [*chosen, at], given)
                if is_open[at] and is_within(price, pricer.allowed):
                    prices[at] = np.array(price)
                else:
                    is_open[at] = False
            if not prices:
                misses += 1
                continue
            shares = {
                at: ((price - before) / np.maximum(pricer.allowed, 1)).max() for at, price in prices.items()
            }
            chosen.append(max(shares, key=lambda at: gains[at] / (1 + COST_WEIGHT * shares[at])))
            is_open[chosen[-1]] = False
            covered = np.maximum(covered, self.likeness[chosen[-1]])
            before = prices[chosen[-1]]
            gains = np.maximum(self.likeness - covered, 0) @ worth + 1e-9
        return float(covered @ worth), list(dict.fromkeys([*given, *chosen]))

    def price(self, pricer: Pricer, inputs: list[int], given: Sequence[int] = ()) -> Price:
        features = list(dict.fromkeys([*given, *inputs]))
        widened_row = Price(0, len(features) * pricer.window.feature_type.size, 0)
        parts = (pricer.price(features), DETECTOR, widened_row, np.multiply(self.each, len(inputs)))
        return Price(*np.array(parts).sum(axis=0))
