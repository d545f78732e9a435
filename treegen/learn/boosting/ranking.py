"""Finding the features that are worth their bytes.

Short runs of boosting show where classes are still confused. Each such place suggests a sum
of inputs, and the features that the next run makes least use of are dropped.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from treegen.data.table import Table
from treegen.learn.boosting.advisor import Advisor
from treegen.learn.boosting.booster import Booster, Style
from treegen.learn.boosting.features import Feature, Inputs
from treegen.learn.grow.bins import Binned
from treegen.learn.search.clock import Clock

ROUNDS = 3  # of runs that suggest sums
RUN_SPLITS, RUN_BITS = 400, 6
FEWEST = 8  # features; the last run ranks about this many


def rank_features(
    table: Table,
    inputs: Inputs,
    weights: np.ndarray,
    terms: int,
    wanted: int,
    seed: int,
    clock: Clock,
    hints: Sequence[Feature] = (),
) -> list[Feature]:
    """Inputs, and sums of up to `terms` of them, best first. About `wanted` will be used."""
    random = np.random.default_rng(seed)
    advisor = Advisor(table, inputs, terms, random) if terms > 1 and len(inputs.summable) > 1 else None
    leaves = int(6 * max(2, len(table.schema.classes)) ** 0.5)
    style = Style(leaves, 0.7, 1.4, weight_bits=6, sample=min(1500, len(table) // 2), mtry=48)
    trees = max(4, min(RUN_SPLITS, len(table)) // leaves)
    suggestions = min(max(32, wanted) * 3 // 2, len(table) // 4)
    bin_one = functools.lru_cache(1024)(lambda feature: inputs.bin([feature], RUN_BITS))

    def run(
        pool: list[Feature], advisor: Advisor | None, grows: bool = True
    ) -> tuple[list[Feature], list[Feature]]:
        """The pool, most used first, and the advisor's suggestions along the way."""
        pool = list(dict.fromkeys(pool))
        parts = [bin_one(feature) for feature in pool]
        binned = Binned([part.features[0] for part in parts], np.concatenate([part.codes for part in parts]))
        booster = Booster(binned, table, weights, style, int(random.integers(2**31)))
        use, fresh = np.zeros(len(pool)), list[Feature]()
        for number in range(trees):
            if grows and not booster.add_tree():
                break
            if advisor:
                fresh += advisor.suggest(
                    booster, suggestions * (number + 1) // trees - suggestions * number // trees
                )
            clock.check()
        for member in booster.members:
            splits = member.grown.child > 0
            np.add.at(use, member.grown.feature[splits], member.grown.gain[splits] * member.unrest**0.5)
        clock.work += booster.work + len(fresh) * (6e5 + 30 * len(table) * terms)
        return [pool[at] for at in np.argsort(-use, kind="stable")], fresh

    pool, dropped = [*inputs.singles(), *hints], list[Feature]()
    if advisor:
        pool += run(pool, advisor, grows=False)[1]
        for _ in range(ROUNDS):
            pool, fresh = run(pool, advisor)
            keep = max(wanted * 3 // 2, len(pool) // 2)
            pool, dropped = pool[:keep] + fresh, pool[keep:] + dropped
    while True:  # features that stand in for each other share their use, so drop only some at a time
        pool = run(pool, None)[0]
        if (keep := len(pool) * 3 // 5) < FEWEST:
            return list(dict.fromkeys(pool + dropped))
        pool, dropped = pool[:keep], pool[keep:] + dropped
