"""Metric induction: putting each column on a common scale, from which the axes of a metric are made.

Numbers are standardised. Levels get the value difference metric (Stanfill and Waltz), in which two levels are
near when they go with the same classes.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from treegen.data.input_types import InputType
from treegen.data.table import Table
from treegen.model.prototypes.metric import FLOAT_LIMIT, GAIN_BITS, MAX_REACH, MAX_STEPS, MIDDLE, Axis

OUTLIERS = 0.005  # the share of a column's values, at each end, that its scale ignores
FINE_STEPS = 128  # in a standard deviation before the gain, so that a moved sensor stays in range
LOG_TOP = 4096  # the steps of a large value on a log curve
LOG_VARIATION = 0.1  # a positive column that varies by this share of its mean is compared by ratios
LEAST_WHOLE_SPREAD = 0.25  # so that a count that never changed may still be measured against something
LEAST_FLOAT_SPREAD = 1e-3  # the same for a float, as a share of its size
MOST_LEVEL_AXES = 3
RARITY = 1.5  # standard deviations for each factor of e by which a level is rarer than the commonest
UNSEEN = 16  # standard deviations


@dataclass(frozen=True)
class Scale:
    """An axis whose weight is still open. It gives standard scores, which learners work with as floats."""

    axis: Axis  # its gain and base are not yet set
    input_type: InputType
    centre: float = 0  # of the curved steps
    spread: float = 1
    levels: tuple[float, ...] = ()  # standard scores, and last that of any other value

    def standard(self, x: np.ndarray) -> np.ndarray:
        values = x[:, self.axis.column]
        if self.levels:
            is_known = (values >= 0) & (values < len(self.levels) - 1)
            return np.array(self.levels)[np.where(is_known, values, -1).astype(int)]
        scores = (self.axis.curved(values, self.input_type) - self.centre) / self.spread
        return np.where(np.isnan(values), 0, scores)

    def weighted(self, steps: float) -> Axis:
        """Return the axis on which a standard score of 1 lies `steps` from the middle."""
        if self.levels:
            places = np.clip(np.rint(MIDDLE + steps * np.array(self.levels)), 0, 255)
            return replace(self.axis, levels=tuple(places.astype(int).tolist()))
        most = min(MAX_STEPS, MAX_STEPS * 2**GAIN_BITS // max(self.centre, 1))
        gain = int(min(round(steps * 2**GAIN_BITS / self.spread), most))
        return replace(self.axis, gain=gain, base=round(self.centre * gain / 2**GAIN_BITS - 0.5) - MIDDLE)


def find_scales(table: Table, input_type: InputType, columns: Sequence[int], by_ratio: bool) -> list[Scale]:
    """With `by_ratio`, a window's energies and other positive, lopsided columns are put on a log curve."""
    scales = []
    for at in columns:
        if not table.schema.inputs[at].is_nominal:
            scales.append(_number_scale(table, at, input_type, by_ratio))
            continue
        find = _value_differences if np.ptp(table.y) else _rarities
        for levels in find(table, at):
            scales.append(Scale(Axis(at, "levels"), input_type, levels=tuple(levels.tolist())))
    return scales


def standard_scores(scales: Sequence[Scale], x: np.ndarray) -> np.ndarray:
    return np.stack([scale.standard(x) for scale in scales], axis=1)


def _number_scale(table: Table, at: int, input_type: InputType, by_ratio: bool) -> Scale:
    values = table.x[:, at]
    values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    low, high = np.quantile(values, [OUTLIERS, 1 - OUTLIERS], method="nearest")
    if low < high:
        values = np.clip(values, low, high)
    mean = float(values.mean())
    spread = float(values.std())
    axis = Axis(at, optional=table.schema.inputs[at].optional)
    varies_widely = by_ratio and low > 0 and spread > LOG_VARIATION * mean
    if varies_widely and (table.schema.window or _skewness(np.log(values)) < _skewness(values)):
        exponent = _exponent(LOG_TOP / high, input_type)
        least = -np.quantile(values, 0.25) / 8  # so that the noise in values near zero is not magnified
        axis = replace(axis, curve="log", exponent=exponent, least=_whole(least, exponent, input_type))
        steps = axis.curved(values, input_type)
        return Scale(axis, input_type, float(steps.mean()), max(float(steps.std()), 4))

    if input_type.is_float:
        spread = max(
            spread or LEAST_FLOAT_SPREAD * (abs(mean) or 1), 4 * FINE_STEPS * abs(mean) / FLOAT_LIMIT
        )
    else:
        spread = max(spread, LEAST_WHOLE_SPREAD)
    exponent = _exponent(FINE_STEPS / spread, input_type)
    least = mean - min(MAX_REACH * 2.0**-exponent, MAX_REACH * spread / FINE_STEPS)
    axis = replace(axis, exponent=exponent, least=_whole(least, exponent, input_type))
    return Scale(axis, input_type, float(axis.curved(values, input_type).mean()), spread * 2.0**exponent)


def _skewness(values: np.ndarray) -> float:
    return abs(float(np.mean(((values - values.mean()) / values.std()) ** 3)))


def _exponent(factor: float, input_type: InputType) -> int:
    low, high = (-100, 100) if input_type.is_float else (-31, 0)
    return max(low, min(math.floor(math.log2(factor)), high))


def _whole(value: float, exponent: int, input_type: InputType) -> int:
    scaled = value * 2.0**exponent if input_type.is_float else value
    return max(-(2**31), min(math.floor(scaled), 2**31 - 1))


def _codes(table: Table, at: int) -> tuple[np.ndarray, int]:
    """Return each row's level, with a gap as one level more, and how many levels that makes."""
    count = len(table.schema.inputs[at].levels or ())
    return np.where(np.isnan(table.x[:, at]), count, table.x[:, at]).astype(int), count + 1


def _value_differences(table: Table, at: int) -> Iterator[np.ndarray]:
    """Place each level by its class shares, along the few directions in which those differ most."""
    codes, count = _codes(table, at)
    counts = np.zeros((count, table.y.max() + 1))
    np.add.at(counts, (codes, table.y), 1)
    prior = counts.sum(axis=0) / len(table)
    rows = counts.sum(axis=1, keepdims=True)
    differences = ((counts + prior) / (rows + 1) - prior) / np.sqrt(prior + 1e-3)
    _, strengths, directions = np.linalg.svd(differences * np.sqrt(rows), full_matrices=False)
    for strength, direction in list(zip(strengths, directions))[:MOST_LEVEL_AXES]:
        if strength >= 0.15 * strengths[0]:
            places = differences @ direction
            yield places / max(places[codes].std(), 1e-9) * math.sqrt(strength / max(strengths[0], 1e-9))


def _rarities(table: Table, at: int) -> Iterator[np.ndarray]:
    """With one class, a level is placed by how rare it is, and the common ones also get an axis each."""
    codes, count = _codes(table, at)
    rows = np.bincount(codes, minlength=count)
    yield np.where(rows, RARITY * np.log(rows.max() / np.maximum(rows, 1)), UNSEEN)
    for level in np.argsort(-rows, kind="stable")[1 : 1 + MOST_LEVEL_AXES]:
        if rows[level] > 0.05 * len(table):
            yield 4.0 * (np.arange(count) == level)
