"""Shortening a rule: dropping its conditions and moving their bounds while that makes it more useful.

This is steepest-ascent hill climbing on the gain of a Newton step, gradient squared over hessian.
"""

from __future__ import annotations

import numpy as np

from treegen.jit import kernel
from treegen.rough.objects import GAP

# A row's statistics. The first two are the loss's negative gradient and its hessian.
GRADIENT, HESSIAN, RIGHT, ROWS = range(4)
RIDGE = 1.0
PER_TEST = 1.03  # one test fewer is worth this factor of gain
MIN_PRECISION = 0.8
MAX_MOVES = 200


@kernel
def shorten(
    codes: np.ndarray,
    seed: int,
    attributes: np.ndarray,
    allowed: np.ndarray,
    tops: np.ndarray,
    stats: np.ndarray,
) -> tuple[float, np.ndarray]:
    """Improve a seed row's rule in place. Returns its gain, and the conditions that each row fails.

    `allowed` is (conditions, codes); a dropped condition allows all. `tops` is the highest code of
    each numeric attribute, whose allowed codes stay neighbours, and 0 for a nominal one.
    """
    count = codes.shape[1]
    conditions, span = allowed.shape
    # By row: how many conditions it fails and, if that is one, which.
    fails = np.zeros(count, np.int32)
    culprit = np.zeros(count, np.int32)
    change = np.zeros(span, np.int32)
    proposal = np.zeros(span, np.bool_)
    for at in range(conditions):
        for code in range(span):
            change[code] = not allowed[at, code]
        _recount(codes[attributes[at]], change, at, fails, culprit)
    close = np.zeros(count, np.uint32)
    chosen = np.zeros(span, np.bool_)

    for moves in range(MAX_MOVES + 1):
        # By condition and code: the rows that meet all the other conditions.
        inside = np.zeros(4)
        near = np.zeros((conditions, span, 4))
        total = 0
        for row in range(count):
            close[total] = row
            total += fails[row] < 2
        for row in close[:total]:
            first, last = (culprit[row], culprit[row] + 1) if fails[row] else (0, conditions)
            for part in range(4):
                inside[part] += 0.0 if fails[row] else stats[row, part]
            for at in range(first, last):
                code = codes[attributes[at], row]
                for part in range(4):
                    near[at, code, part] += stats[row, part]

        floor = min(MIN_PRECISION, inside[RIGHT] / inside[ROWS])
        gain = _gain(inside, 0.0)
        best = gain * 1.000001
        moved = -1
        for at in range(conditions):
            own = codes[attributes[at], seed]
            top = tops[attributes[at]]
            score = _best_move(near[at], allowed[at], own, top, inside, floor, proposal)
            if score > best:
                best = score
                moved = at
                chosen, proposal = proposal, chosen
        if moved < 0 or moves == MAX_MOVES:
            break
        for code in range(span):
            change[code] = np.int32(allowed[moved, code]) - np.int32(chosen[code])
            allowed[moved, code] = chosen[code]
        _recount(codes[attributes[moved]], change, moved, fails, culprit)
    return gain, fails


@kernel
def _recount(column: np.ndarray, change: np.ndarray, at: int, fails: np.ndarray, culprit: np.ndarray) -> None:
    for row in range(len(column)):
        step = change[np.uint32(column[row])]
        fails[row] += step
        culprit[row] += step * at


@kernel
def _best_move(
    near: np.ndarray,
    allowed: np.ndarray,
    own: int,
    top: int,
    inside: np.ndarray,
    floor: float,
    result: np.ndarray,
) -> float:
    """The best way to change one condition and still allow `own`: drop it, flip a code, or move a bound."""
    span = len(allowed)
    trial = np.zeros(4)
    low = span
    high = 0
    is_dropped = True
    for code in range(span):
        _add(trial, near[code], 1.0)
        is_dropped &= allowed[code]
        if allowed[code] and code != GAP:
            low, high = min(low, code), code
    high = min(high, top)
    # A move sets the codes from `first` to `last` to `value`.
    best = _gain(trial, floor) * PER_TEST ** (0 if is_dropped else 1 + (1 < low <= high < top))
    first = 0
    last = span - 1
    value = True
    per_test = PER_TEST if is_dropped else 1.0

    for code in range(GAP + 1 if top else span):
        _restart(trial, inside)
        _add(trial, near[code], -1.0 if allowed[code] else 1.0)
        score = _gain(trial, floor) / per_test
        if code != own and score > best:
            best = score
            first = code
            last = code
            value = not allowed[code]
    for side in range(2 if top and own != GAP else 0):
        bound, end, outward = (high, top, 1) if side else (low, 1, -1)
        for widen in range(2):
            _restart(trial, inside)
            start, step = (bound + outward, outward) if widen else (bound, -outward)
            for code in range(start, end + outward if widen else own, step):
                _add(trial, near[code], 1.0 if widen else -1.0)
                score = _gain(trial, floor)
                if widen and code == end:
                    score *= PER_TEST
                elif not widen and bound == end:
                    score /= PER_TEST
                if score > best:
                    best = score
                    first = min(start, code)
                    last = max(start, code)
                    value = widen == 1
    for code in range(span):
        result[code] = value if first <= code <= last else allowed[code]
    return best


@kernel
def _gain(sums: np.ndarray, min_precision: float) -> float:
    """Twice the fall in loss that a vote for these rows would bring."""
    if sums[RIGHT] < min_precision * sums[ROWS] - 1e-9:
        return -1.0
    return max(sums[GRADIENT], 0.0) ** 2 / (sums[HESSIAN] + RIDGE)


@kernel
def _add(sums: np.ndarray, more: np.ndarray, sign: float) -> None:
    for part in range(4):
        sums[part] += sign * more[part]


@kernel
def _restart(sums: np.ndarray, source: np.ndarray) -> None:
    for part in range(4):
        sums[part] = source[part]
