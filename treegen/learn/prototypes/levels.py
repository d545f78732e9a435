"""Setting the level above which a score raises an alarm, from rows that were not learned from."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.splits.folds import folds_of
from treegen.data.splits.units import find_units
from treegen.data.table import Table
from treegen.learn.prototypes.clusters import thinned
from treegen.model.prototypes.centres import Prototypes
from treegen.model.prototypes.distance import Distance
from treegen.model.row_input import highest_computed

FOLDS = 5
CAUTION = 2.5  # the fewer the recordings or rows, the less they show of what new ones will do
MOST_CAUTION = 0.35
TAIL_ROWS = 10
HEADROOM = 3  # scores can be told apart up to this many times the level

Scorer = Callable[[Table, np.ndarray], np.ndarray]  # learns from a table, and scores coded rows


def alarm_level(table: Table, scorer: Scorer, share: float, seed: int) -> int:
    """Return the score that at most a `share` of new rows should exceed, judged on honest folds."""
    units = find_units(table)
    share *= 1 - min(MOST_CAUTION, CAUTION / math.sqrt(len(units) or 1))
    splits = folds_of(units, FOLDS, seed) or [(np.arange(len(table)),) * 2]
    scores = [scorer(table.take(train), thinned(table.take(test), 20_000).x) for train, test in splits]
    return math.ceil(upper_quantile(np.concatenate(scores), share))


def upper_quantile(scores: np.ndarray, share: float) -> float:
    """Return the split-conformal quantile. If rows are too few to reach it, assume an exponential tail."""
    falling = np.sort(scores)[::-1]
    if (above := math.floor(share * (len(scores) + 1))) >= 1:
        return float(falling[min(above, len(scores)) - 1])
    count = min(TAIL_ROWS, len(scores) // 2)
    decay = falling[:count].mean() - falling[count] if count else falling[0]
    return float(falling[0] + decay * math.log(1 / (share * (len(scores) + 1))))


def distances(prototypes: Prototypes, x: np.ndarray, input_type: InputType) -> np.ndarray:
    return prototypes.nearest(prototypes.metric.points(x, input_type))[1]


def with_level(prototypes: Prototypes, level: int, input_type: InputType) -> Distance:
    """Return the derived input, with low bits dropped if that is needed to fit the inputs' type."""
    shift = (HEADROOM * level // highest_computed(input_type)).bit_length()
    return Distance(prototypes, max(1, level >> shift), shift)
