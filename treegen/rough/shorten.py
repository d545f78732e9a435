"""Shortening a rule: dropping and widening its conditions while that makes it more useful."""

from __future__ import annotations

import numpy as np

from treegen.jit import kernel
from treegen.rough.objects import GAP

# The columns of a row's statistics. The first two are the loss's slope and curvature in the rule's weight.
SLOPE, CURVE, RIGHT, ROWS = range(4)
RIDGE = 1.0
PER_TEST = 1.03  # one test fewer is worth this factor of gain
MIN_PRECISION = 0.8


@kernel
def shorten(
    codes: np.ndarray, attributes: np.ndarray, allowed: np.ndarray, tops: np.ndarray, stats: np.ndarray
) -> tuple[float, np.ndarray]:
    """Improve a rule in place, a best move at a time. Returns its gain, and which rows it covers.

    `allowed` is (conditions, codes); a dropped condition allows all. `tops` is the highest code of
    each numeric attribute, whose allowed codes stay neighbours, and 0 for a nominal one.
    """
    count, (conditions, span) = codes.shape[1], allowed.shape
    # By row: how many conditions it fails and, if that is one, which.
    fails, culprit = np.zeros(count, np.int32), np.zeros(count, np.int32)
    for at in range(conditions):
        column = codes[attributes[at]]
        for row in range(count):
            out = np.int32(not allowed[at, np.uint32(column[row])])
            fails[row] += out
            culprit[row] += out * at
    inside, near, trial = np.zeros(4), np.zeros((conditions, span, 4)), np.zeros(4)
    live, alive, freed = np.ones(conditions, np.bool_), conditions, np.zeros(span, np.bool_)
    for row in range(count):
        if fails[row] == 0:
            _add(inside, stats[row])
        elif fails[row] == 1:
            _add(near[culprit[row], codes[attributes[culprit[row]], row]], stats[row])

    while True:
        floor = min(MIN_PRECISION, inside[RIGHT] / inside[ROWS])
        best, move = _gain(inside, 0.0), (-1, 0, 0)  # a move allows a condition the codes from .. up to
        for at in range(conditions):
            if not live[at]:
                continue
            top, low, high = tops[attributes[at]], span, 0
            for code in range(1, span):
                if allowed[at, code]:
                    low, high = min(low, code), code
            _copy(trial, inside)
            for code in range(span):
                _add(trial, near[at, code])
            saved = 1 + (1 < low <= high < top)
            gain = _gain(trial, floor) * PER_TEST**saved
            if alive > 1 and gain >= best:
                best, move = gain, (at, 0, span)
            for code in range(GAP + 1 if top else span):
                _copy(trial, inside)
                _add(trial, near[at, code])
                gain = _gain(trial, floor)
                if gain > best * 1.000001:
                    best, move = gain, (at, code, code + 1)
            if top and high:
                for start, stop, step in ((low - 1, 0, -1), (high + 1, top + 1, 1)):
                    _copy(trial, inside)
                    for code in range(start, stop, step):
                        _add(trial, near[at, code])
                        gain = _gain(trial, floor) * (PER_TEST if code + step == stop else 1.0)
                        if gain > best * 1.000001:
                            best, move = gain, (at, min(code, start), max(code, start) + 1)
        at, first, last = move
        if at < 0:
            return _gain(inside, 0.0), fails == 0

        if last - first == span:
            live[at], alive = False, alive - 1
        for code in range(span):
            freed[code] = first <= code < last and not allowed[at, code]
            if freed[code]:
                allowed[at, code] = True
                _add(inside, near[at, code])
                near[at, code] = 0
        column = codes[attributes[at]]
        for row in range(count):
            change = np.int32(freed[np.uint32(column[row])])
            fails[row] -= change
            culprit[row] -= change * at
            if change & (fails[row] == 1):
                _add(near[culprit[row], codes[attributes[culprit[row]], row]], stats[row])


@kernel
def _gain(sums: np.ndarray, min_precision: float) -> float:
    """Twice the fall in loss that a vote for these rows would bring."""
    if sums[RIGHT] < min_precision * sums[ROWS] - 1e-9:
        return -1.0
    return max(sums[SLOPE], 0.0) ** 2 / (sums[CURVE] + RIDGE)


@kernel
def _add(sums: np.ndarray, more: np.ndarray) -> None:
    for at in range(4):
        sums[at] += more[at]


@kernel
def _copy(sums: np.ndarray, source: np.ndarray) -> None:
    for at in range(4):
        sums[at] = source[at]
