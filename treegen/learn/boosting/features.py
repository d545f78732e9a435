"""Cheap features: fixed-point floats and differences of inputs, on a grid of thresholds."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Column, Table
from treegen.learn.grow.bins import Binned, Binning, as_board_sees, bin_column
from treegen.model.sums import MAX_FLOAT_EXPONENT, TERM_LIMIT, Sum, Term, sum_values

Feature = int | Sum  # an input, by its place, or a float as fixed point, or a difference

OUTLIERS = 0.002  # the share of a column's values, at each end, that may saturate
FINEST = 8192  # steps of a fixed-point float in one standard deviation
COARSEST = 8
MAX_BINS = 2047
CLOSE = 0.3  # two inputs move together if their difference has under this share of their spread
MOST_DIFFERENCES = 60
GRID_ROWS = 8000  # enough to place a grid


def cheap_features(table: Table, input_type: InputType) -> list[Feature]:
    """Return a feature for each input. Floats become fixed point where they can, for short thresholds."""
    features: list[Feature] = list(range(len(table.schema.inputs)))
    for at, column in enumerate(table.schema.inputs if input_type.is_float else ()):
        values = as_board_sees(table.x[:, at], input_type)
        if column.is_nominal or column.optional or not np.isfinite(values).all() or np.ptp(values) == 0:
            continue
        low, high = np.quantile(values, [OUTLIERS, 1 - OUTLIERS])
        if low < high:
            values = np.clip(values, low, high)
        spread = values.std()
        exponent = math.floor(math.log2(min(TERM_LIMIT / np.abs(values).max(), FINEST / spread)))
        if spread * 2.0**exponent >= COARSEST and abs(exponent) <= MAX_FLOAT_EXPONENT:
            features[at] = (Term(at, 1, exponent),)
    return features


def differences(table: Table, input_type: InputType) -> list[Feature]:
    """Return the differences of inputs that move together, such as two sensors that share a drift.

    What tells them apart is too small for a test on either, and for a network's bytes.
    """
    terms = [
        feature[0] if isinstance(feature, tuple) else Term(at)
        for at, (column, feature) in enumerate(zip(table.schema.inputs, cheap_features(table, input_type)))
        if isinstance(feature, tuple) or not (input_type.size == 4 or column.is_nominal or column.optional)
    ]
    if len(terms) < 2:
        return []
    values = table.x[:: math.ceil(len(table) / GRID_ROWS), [term.column for term in terms]]
    covariance = np.cov(np.clip(values, *np.quantile(values, [OUTLIERS, 1 - OUTLIERS], axis=0)).T)
    variances = covariance.diagonal()
    left_over = (np.add.outer(variances, variances) - 2 * covariance) / np.maximum(variances, 1e-300)
    pairs = np.argwhere(np.triu((left_over < CLOSE**2) & (left_over > 0), 1))
    found: list[Feature] = []
    for first, second in pairs[np.argsort(left_over[tuple(pairs.T)], kind="stable")][:MOST_DIFFERENCES]:
        exponent = min(terms[first].exponent, terms[second].exponent)
        found.append((Term(terms[first].column, 1, exponent), Term(terms[second].column, -1, exponent)))
    return found


def bin_on_grids(table: Table, input_type: InputType, features: Sequence[Feature], bits: int) -> Binned:
    """Bin each feature with at most 2**bits thresholds."""
    binnings = []
    codes = np.empty((len(features), len(table)), "u2")
    for at, feature in enumerate(features):
        if isinstance(feature, int):
            column = table.schema.inputs[feature]
            values = as_board_sees(table.x[:, feature], input_type)
        else:
            column = Column("sum")
            values = sum_values(feature, table.x, input_type)
        if column.is_nominal or (input_type.is_float and isinstance(feature, int)):
            binning = bin_column(column, values, input_type, min(MAX_BINS, 2**bits))
        else:
            some = values[:: math.ceil(len(values) / GRID_ROWS)]
            binning = Binning(_grid(np.sort(some[~np.isnan(some)]), bits), optional=column.optional)
        binnings.append(binning)
        codes[at] = binning.encode(values)
    return Binned(binnings, codes)


def _grid(values: np.ndarray, bits: int) -> np.ndarray:
    """Return cuts between sorted whole numbers, drawn from 2**bits that are a power of two apart."""
    if not len(values) or values[0] == values[-1]:
        return np.zeros(0)
    steps = 2**bits
    tail = len(values) // (2 * steps)  # so few values at each end need no cut of their own
    if values[tail] == values[-1 - tail]:
        tail = 0
    low = values[tail]
    high = values[-1 - tail]
    step = 2.0 ** max(0, round(math.log2((high - low) / steps) + 0.2))
    slack = step * steps - (high - low)
    if slack >= 0:
        base = max(values[0], low - slack // 2)
    else:  # too short, so cover the bulk
        base = np.clip(values[len(values) // 2] - step * steps // 2, low, low - slack)
    gaps = np.flatnonzero(np.diff(values))
    if len(gaps) > MAX_BINS:
        gaps = gaps[np.arange(MAX_BINS) * len(gaps) // MAX_BINS]
    middles = (values[gaps] + values[gaps + 1] - 1) / 2
    places = np.rint((middles - base) / step - 1e-9)
    return base + step * np.unique(np.clip(places, 0, steps - 1))
