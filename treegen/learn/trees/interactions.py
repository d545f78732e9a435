"""Finding columns that tell the answer together and not alone, as in XOR. Greedy splitting cannot see those.

Each column is reduced to three square waves over its quartiles (Walsh functions). Two or three columns
interact when the product of their waves follows the target far better than any of them does alone.
"""

from __future__ import annotations

import math

import numpy as np

from treegen.data.table import Table
from treegen.learn.grow.bins import Binned

WAVES = np.array([[1, 1, -1, -1], [1, -1, -1, 1], [1, -1, 1, -1]], "f4")
FEW_ROWS = 24
MOST_ROWS = 3000  # larger tables are sampled
MOST_CLASSES = 3  # the commonest classes are looked at
PAIR_COLUMNS = 300  # wider tables are not searched for pairs
TRIPLE_COLUMNS = 40
MARGIN = 1.0  # standard deviations, above the best score that chance would give
MOST_FOUND = 6


def interacting_columns(table: Table, binned: Binned) -> list[int]:
    """Return the columns of the strongest interactions, those of the strongest first."""
    width = len(binned.features)
    if len(table) < FEW_ROWS or not 1 < width <= PAIR_COLUMNS:
        return []
    rows = np.random.default_rng(0).permutation(len(table))[:MOST_ROWS]
    waves = _standardised(np.concatenate([WAVES[:, _quartiles(codes[rows])] for codes in binned.codes]))
    halves = waves[:: len(WAVES)]
    y = table.y[rows]
    if table.schema.classes:
        commonest = np.argsort(-np.bincount(y), kind="stable")
        targets = y == commonest[: min(MOST_CLASSES, len(commonest) - 1), None]
    else:
        targets = y[None] / (np.abs(y).max() or 1)

    found: list[tuple[float, list[int]]] = []
    for target in _standardised(targets) / np.float32(math.sqrt(len(rows))):  # so that products are z-scores
        alone = np.abs(waves @ target).reshape(width, -1)[:, 0]
        pairs = np.abs((waves * target) @ waves.T).reshape(width, len(WAVES), width, -1).max(axis=(1, 3))
        found += _outstanding(pairs, alone, len(waves) ** 2)
        if width <= TRIPLE_COLUMNS:
            triples = np.abs([(halves * (half * target)) @ halves.T for half in halves])
            found += _outstanding(triples, alone, width**3)
    found.sort(reverse=True)
    strong = (column for score, columns in found if score > found[0][0] / 2 for column in columns)
    return list(dict.fromkeys(strong))[:MOST_FOUND]


def _quartiles(codes: np.ndarray) -> np.ndarray:
    counts = np.bincount(codes)
    middles = np.cumsum(counts) - counts / 2
    return np.minimum(3, 4 * middles // len(codes)).astype(int)[codes]


def _standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=1, keepdims=True)
    return (centred / np.maximum(centred.std(axis=1, keepdims=True), 1e-30)).astype("f4")


def _outstanding(scores: np.ndarray, alone: np.ndarray, tests: int) -> list[tuple[float, list[int]]]:
    """List the sets of columns whose score is beyond chance, and twice that of each column alone."""
    sets = np.argwhere(scores > math.sqrt(2 * math.log(tests)) + MARGIN)
    sets = sets[(np.diff(sets, axis=1) > 0).all(axis=1)]
    own = scores[tuple(sets.T)]
    is_joint = own > 2 * alone[sets].max(axis=1, initial=0)
    return list(zip(own[is_joint].tolist(), sets[is_joint].tolist()))
