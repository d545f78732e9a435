"""The grower's inner loops: greedy top-down splitting over histograms of binned features, as in LightGBM.

For each node and feature, the rows are added up by bin, and every cut between bins is scored. A node's totals
are its weight in each class. For NEWTON they are each output's gradient and hessian, in turn.

Read it from the end: `grow` asks `_choose` for each node's split, which has `_try` score each feature, and
`_apply` parts the rows. All working arrays come in one `Scratch`, called `s`, so that nothing is allocated.
A node's `width` is how many of its totals the histograms hold.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from treegen.jit import helper, kernel

GINI, ENTROPY, GAIN_RATIO, MANY_WAY, NEWTON = range(5)
FEATURE, CUT, MISSING_LEFT, CHILD, START, SIZE, LEFT_SIZE, DEPTH = range(8)  # the columns of `nodes`
WHOLE, LEFT, RIGHT = range(3)  # the rows of `Scratch.sums`
MAX_ORDERINGS = 12  # a nominal column's levels are sorted by this many classes at most
MAX_OUTPUTS = 4  # a NEWTON split looks at this many outputs at most
HALVING_GAIN = 12  # in bits or in variances; chance alone can give a split less than this
HALVING_DEPTH = 8
TINY = 1e-9
MULTIPLIER = 48271  # Park and Miller's generator, the same compiled or not
MODULUS = 2**31 - 1


class Rules(NamedTuple):
    criterion: int
    mtry: int  # how many features each node tries, as in a random forest
    max_depth: int
    max_leaves: int
    min_leaf: int
    ridge: float  # added to each hessian
    one_level: bool = False  # a nominal split parts one level from the rest, which needs no bit mask


class Examples(NamedTuple):
    codes: np.ndarray  # (features, rows)
    bins: np.ndarray  # by feature; a missing value has this code
    nominal: np.ndarray
    usual: np.ndarray  # see Binned.bitmaps
    bitmaps: np.ndarray
    labels: np.ndarray
    amounts: np.ndarray  # (rows, 1): each row's weight. For NEWTON, what it adds to each total
    halving: np.ndarray  # features to cut in the middle when no split gains much, as happens with XOR


class Scratch(NamedTuple):
    histogram: np.ndarray  # (bins, totals); all zero between uses, as is `sizes`
    sizes: np.ndarray  # by bin: its rows
    order: np.ndarray  # the bins that hold rows
    keys: np.ndarray  # by bin: what to sort on
    best: np.ndarray  # the best split yet: how many bins go left, how many hold rows, then their order
    sums: np.ndarray  # the totals of the node, and of each side of the cut in hand
    slots: np.ndarray  # by class: its place in the node's histograms
    row_slots: np.ndarray  # by row of the node: its class's slot
    spare: np.ndarray  # by row
    row_amounts: np.ndarray  # the node's own amounts, in the order of its rows and slots
    offers: np.ndarray  # by feature tried: its gain and its gain ratio


@helper
def _xlogx(value: float) -> float:
    return value * math.log2(value) if value > TINY else 0.0


@helper
def _merit(totals: np.ndarray, at: int, width: int, rules: Rules) -> float:
    """Return how good a leaf `totals[at]` makes. A split gains its children's merit less its own."""
    merit = 0.0
    if rules.criterion == NEWTON:
        largest = 0.0
        for k in range(width // 2):
            drop = totals[at, 2 * k] * totals[at, 2 * k] / (totals[at, 2 * k + 1] + rules.ridge)
            merit += drop
            largest = max(largest, drop)
        return (merit + 2 * largest) / 3  # a leaf moves one output; later splits may move the others
    weight = 0.0
    if rules.criterion == GINI:
        for k in range(width):
            weight += totals[at, k]
            merit += totals[at, k] * totals[at, k]
        return merit / (weight + 1e-300)
    for k in range(width):
        weight += totals[at, k]
        merit += _xlogx(totals[at, k])
    return merit - _xlogx(weight)


@helper
def _gather_gradients(data: Examples, rows: np.ndarray, totals: np.ndarray, s: Scratch) -> int:
    """Add up a node's totals, pick the outputs with the largest gradients, and return the width in use."""
    strength = s.sums[LEFT]
    width = 0
    strongest = 0.0
    for k in range(len(totals)):
        strength[k] = 0.0
    for row in rows:
        for k in range(len(totals)):
            totals[k] += data.amounts[row, k]
            strength[k] += abs(data.amounts[row, k])
    for _ in range(MAX_OUTPUTS if len(totals) > 4 else 1):  # two classes mirror each other
        best = 0
        for k in range(0, len(totals), 2):
            best = k if strength[k] > strength[best] else best
        if strength[best] <= strongest / 10:
            break
        strongest = max(strongest, strength[best])
        strength[best] = 0.0
        for k in range(2):
            s.sums[WHOLE, width + k] = totals[best + k]
            for at in range(len(rows)):
                s.row_amounts[width + k, at] = data.amounts[rows[at], best + k]
        width += 2
    return width


@helper
def _gather_classes(data: Examples, rows: np.ndarray, totals: np.ndarray, s: Scratch) -> int:
    """Add up a node's totals. Returns the width of its histograms, or 0 if it is pure."""
    for row in rows:
        totals[data.labels[row]] += data.amounts[row, 0]
    width = 0
    for k in range(len(totals)):  # deep nodes hold few classes, so their histograms can be narrow
        s.slots[k] = width
        s.sums[WHOLE, width] = totals[k]
        width += int(totals[k] > 0)
    for at in range(len(rows)):
        s.row_slots[at] = s.slots[data.labels[rows[at]]]
        s.row_amounts[0, at] = data.amounts[rows[at], 0]
    return width if width > 1 else 0


@helper
def _sort(order: np.ndarray, found: int, keys: np.ndarray) -> None:
    """Sort the first `found` bins of `order` by their keys. Insertion sort is stable and needs no room."""
    for at in range(1, found):
        code = order[at]
        place = at
        while place and keys[order[place - 1]] > keys[code]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = code


@helper
def _fill_binary(bitmap: np.ndarray, usual: int, rows: np.ndarray, width: int, s: Scratch) -> int:
    """Add up the rows that have the rarer value; the others are what is left."""
    count = np.uint64(0)
    for at in range(len(rows)):
        s.spare[count] = at
        count += bitmap[rows[at] >> np.uint32(6)] >> np.uint64(rows[at] & np.uint32(63)) & np.uint64(1)
    if count == 0 or count == len(rows):
        return 0
    for at in s.spare[:count]:
        s.histogram[1 - usual, s.row_slots[at]] += s.row_amounts[0, at]
    for k in range(width):
        s.histogram[usual, k] = s.sums[WHOLE, k] - s.histogram[1 - usual, k]
    s.sizes[1 - usual] = count
    s.sizes[usual] = len(rows) - int(count)
    s.order[0] = 0
    s.order[1] = 1
    return 2


@helper
def _fill(data: Examples, feature: int, rows: np.ndarray, width: int, rules: Rules, s: Scratch) -> int:
    """Add up the rows by bin, list the bins that hold any, and return how many do."""
    column = data.codes[feature]
    found = 0
    if rules.criterion == NEWTON:
        for at in range(len(rows)):
            code = column[rows[at]]
            s.sizes[code] += 1
            for k in range(0, 2 * MAX_OUTPUTS, 2):  # a fixed length, so that it is unrolled
                if k < width:
                    s.histogram[code, k] += s.row_amounts[k, at]
                    s.histogram[code, k + 1] += s.row_amounts[k + 1, at]
    elif data.usual[feature] >= 0:
        return _fill_binary(data.bitmaps[feature], data.usual[feature], rows, width, s)
    else:
        for at in range(len(rows)):
            code = column[rows[at]]
            s.sizes[code] += 1
            s.histogram[code, s.row_slots[at]] += s.row_amounts[0, at]
    if len(rows) * len(rows) > data.bins[feature]:
        for code in range(data.bins[feature] + 1):
            s.order[found] = code
            found += int(s.sizes[code] > 0)
        return found
    for row in rows:  # a few rows are quicker to sort than the bins are to visit
        s.keys[column[row]] = -1
    for row in rows:
        code = column[row]
        s.order[found] = code
        found += int(s.keys[code] < 0)
        s.keys[code] = code
    _sort(s.order, found, s.keys)
    return found


@helper
def _reorder(ordering: int, nominal: bool, found: int, width: int, rules: Rules, s: Scratch) -> None:
    """Sort levels by one class's share or one output's step; or put missing numbers first."""
    for at in range(found):
        code = s.order[at]
        weight = 1e-300
        if not nominal:
            s.keys[code] = at < found - 1
        elif rules.criterion == NEWTON:
            s.keys[code] = s.histogram[code, 2 * ordering] / (
                s.histogram[code, 2 * ordering + 1] + rules.ridge
            )
        else:
            for k in range(width):
                weight += s.histogram[code, k]
            s.keys[code] = s.histogram[code, ordering] / weight
    _sort(s.order, found, s.keys)


@helper
def _scan(
    found: int, width: int, size: int, least: int, ends: bool, rules: Rules, s: Scratch
) -> tuple[float, int, int]:
    """Return the merit of the best cut of the listed bins, and the bins and rows to its left.

    With `ends`, only the first bin or the last may be cut off.
    """
    best = -math.inf
    best_bins = 0
    best_size = 0
    left_size = 0
    if rules.criterion == MANY_WAY:
        best = 0.0
        for at in range(found):
            best += _merit(s.histogram, s.order[at], width, rules)
        return best, 1, s.sizes[s.order[0]]
    for k in range(width):
        s.sums[LEFT, k] = 0.0
    for at in range(found - 1):
        code = s.order[at]
        left_size += s.sizes[code]
        for k in range(width):
            s.sums[LEFT, k] += s.histogram[code, k]
            s.sums[RIGHT, k] = s.sums[WHOLE, k] - s.sums[LEFT, k]
        if least <= left_size <= size - least and not (ends and 0 < at < found - 2):
            merit = _merit(s.sums, LEFT, width, rules) + _merit(s.sums, RIGHT, width, rules)
            if merit > best + TINY:
                best = merit
                best_bins = at + 1
                best_size = left_size
    return best, best_bins, best_size


@helper
def _try(
    data: Examples,
    feature: int,
    rows: np.ndarray,
    width: int,
    to_beat: float,
    least: int,
    rules: Rules,
    s: Scratch,
) -> tuple[float, int, int]:
    """Return a feature's best merit, the rows then on the left, and the bins in use.

    Each side gets at least `least` rows. A split whose merit is above `to_beat` is kept in `s.best`.
    """
    found = _fill(data, feature, rows, width, rules, s)
    nominal = data.nominal[feature]
    # A numeric feature is scanned with its missing values last and then, if there are any, first.
    orderings = 1 + int(s.sizes[data.bins[feature]] > 0)
    if nominal and rules.criterion == NEWTON:
        orderings = width // 2
    elif nominal:
        orderings = width if width > 2 else 1  # for two classes one order holds the best cut (Breiman)
    elif rules.criterion == GAIN_RATIO:  # as in C4.5: the ratio favours slivers, so refuse them
        least = max(least, min(25, len(rows) // (10 * len(s.slots))))
    best = -math.inf
    best_size = 0
    for ordering in range(min(orderings, MAX_ORDERINGS) if found > 1 else 0):
        if nominal or ordering:
            _reorder(ordering, nominal, found, width, rules, s)
        merit, left_bins, left_size = _scan(
            found, width, len(rows), least, nominal and rules.one_level, rules, s
        )
        if merit > best + TINY:
            best = merit
            best_size = left_size
            if merit > to_beat:
                s.best[0] = left_bins
                s.best[1] = found
                for at in range(found):
                    s.best[2 + at] = s.order[at]
    for at in range(found):
        code = s.order[at]
        s.sizes[code] = 0
        for k in range(width):
            s.histogram[code, k] = 0.0
    return best, best_size, found


@helper
def _choose(
    data: Examples, features: np.ndarray, rows: np.ndarray, width: int, state: int, rules: Rules, s: Scratch
) -> tuple[int, float, int]:
    """Try `mtry` random features, and more if none of them splits the rows.

    Return the best feature or -1, its gain, and the random generator's next state.
    """
    own = _merit(s.sums, WHOLE, width, rules)
    chosen = -1
    best = -math.inf
    noise = TINY * (1 + abs(own) * 1e-3)
    for at in range(len(features)):
        if rules.mtry < len(features):
            state = state * MULTIPLIER % MODULUS
            other = at + (state * (len(features) - at) >> 31)
            features[at], features[other] = features[other], features[at]
        merit, left_size, found = _try(
            data, features[at], rows, width, best + noise, rules.min_leaf, rules, s
        )
        if merit > best + noise:
            chosen = features[at]
            best = merit
        if rules.criterion == GAIN_RATIO:  # naming one threshold of many costs information too
            gain = merit - own - (0.0 if data.nominal[features[at]] else math.log2(max(1, found - 1)))
            spread = _xlogx(1.0 * len(rows)) - _xlogx(1.0 * left_size) - _xlogx(1.0 * len(rows) - left_size)
            s.offers[at, 0] = gain
            s.offers[at, 1] = gain / (spread + TINY)
        if at + 1 >= rules.mtry and chosen >= 0:
            break
    if rules.criterion == GAIN_RATIO:
        chosen = _best_ratio(s.offers, noise)
        if chosen >= 0:
            best = _try(data, features[chosen], rows, width, -math.inf, rules.min_leaf, rules, s)[0]
    if rules.criterion == NEWTON and best - own <= noise:
        chosen = -1
    return chosen, best - own, state


@helper
def _halve(data: Examples, rows: np.ndarray, width: int, rules: Rules, s: Scratch) -> tuple[int, float]:
    """Split the widest-ranging of the halving features near its middle. Return it or -1, and the gain."""
    chosen = -1
    gain = 0.0
    widest = 0.0
    for feature in data.halving:
        lowest = highest = data.codes[feature, rows[0]]
        for row in rows:
            lowest = min(lowest, data.codes[feature, row])
            highest = max(highest, data.codes[feature, row])
        span = (highest - lowest) / max(1, data.bins[feature] - 1)
        if span > 1.3 * widest:
            share = 0.45 if data.bins[feature] > 16 else 0.2  # a few values may have no middle
            least = max(rules.min_leaf, int(share * len(rows)))
            merit = _try(data, feature, rows, width, -math.inf, least, rules, s)[0]
            if merit > -math.inf:
                chosen = feature
                gain = merit - _merit(s.sums, WHOLE, width, rules)
                widest = span
    return chosen, gain


@helper
def _best_ratio(offers: np.ndarray, noise: float) -> int:
    """Return the highest gain ratio's place among the offers of at least average gain, as C4.5 does."""
    total = 0.0
    count = 0
    chosen = -1
    for at in range(len(offers)):
        if offers[at, 0] > -noise:
            total = total + offers[at, 0]
            count = count + 1
    for at in range(len(offers) if count else 0):
        if offers[at, 0] >= total / count - noise and (
            chosen < 0 or offers[at, 1] > offers[chosen, 1] + TINY
        ):
            chosen = at
    return chosen


@helper
def _apply(data: Examples, node: np.ndarray, rows: np.ndarray, members: np.ndarray, s: Scratch) -> None:
    """Write the best split into the node, and move its left rows to the front."""
    feature = node[FEATURE]
    left_bins = s.best[0]
    found = s.best[1]
    missing = data.bins[feature]
    size = 0
    # By bin, the keys now say 1 for left and 0 for right. The missing bin stays -1 if it has no rows.
    s.keys[missing] = -1
    for at in range(found):
        s.keys[s.best[2 + at]] = at < left_bins
    below = s.best[1 + left_bins]
    above = s.best[2 + left_bins]
    if below == missing:  # only the missing values go left
        node[CUT] = -1
    elif above == missing:  # only they go right
        node[CUT] = missing - 1
    else:
        node[CUT] = (below + above - 1) // 2
    if data.nominal[feature]:
        for at in range(found):
            members[s.best[2 + at]] = 1 + int(at >= left_bins)
    for at in range(len(rows)):
        row = rows[at]
        rows[size] = row  # writing it to both places spares a branch
        s.spare[at - size] = row
        size += int(s.keys[data.codes[feature, row]] > 0)
    for at in range(len(rows) - size):
        rows[size + at] = s.spare[at]
    node[LEFT_SIZE] = size
    # With no missing value to learn from, a later one takes the larger side.
    node[MISSING_LEFT] = s.keys[missing] > 0 if s.keys[missing] >= 0 else 2 * size > len(rows)


@kernel
def grow(
    data: Examples,
    features: np.ndarray,
    all_rows: np.ndarray,
    rules: Rules,
    state: int,
    s: Scratch,
    nodes: np.ndarray,
    gains: np.ndarray,
    totals: np.ndarray,
    members: np.ndarray,
    waiting: np.ndarray,
) -> int:
    """Grow a tree into `nodes`, `gains`, `totals` and `members`, and return its number of nodes.

    A split's children are CHILD and CHILD + 1. Its CUT is the last bin on the left. A nominal split
    has a row of `members` instead: by bin, 1 for left, 2 for right, and 0 where no row came.
    """
    nodes[0, SIZE] = len(all_rows)
    made = 1
    done = 0  # the nodes before this one have been scored
    waits = 0  # how many nodes in `waiting` have a split but no children yet
    while True:
        for at in range(done, made):
            node = nodes[at]
            rows = all_rows[node[START] : node[START] + node[SIZE]]
            if rules.criterion == NEWTON:
                width = _gather_gradients(data, rows, totals[at], s)
            else:
                width = _gather_classes(data, rows, totals[at], s)
            has_room = node[DEPTH] < rules.max_depth and made < 2 * rules.max_leaves - 1
            if width and has_room and len(rows) >= 2 * rules.min_leaf:
                node[FEATURE], gains[at], state = _choose(data, features, rows, width, state, rules, s)
                if node[DEPTH] < HALVING_DEPTH and (node[FEATURE] < 0 or gains[at] < HALVING_GAIN):
                    halved, gain = _halve(data, rows, width, rules, s)
                    if halved >= 0:
                        node[FEATURE] = halved
                        gains[at] = gain
                if node[FEATURE] >= 0:
                    _apply(data, node, rows, members[at], s)
                    waiting[waits] = at
                    waits += 1
        if waits == 0 or made >= 2 * rules.max_leaves - 1:
            return made
        waits -= 1
        if rules.max_leaves < len(all_rows):  # best first; else depth first, which stays in the cache
            for at in range(waits):
                if gains[waiting[at]] > gains[waiting[waits]]:
                    waiting[at], waiting[waits] = waiting[waits], waiting[at]
        node = nodes[waiting[waits]]
        nodes[made, START] = node[START]
        nodes[made, SIZE] = node[LEFT_SIZE]
        nodes[made + 1, START] = node[START] + node[LEFT_SIZE]
        nodes[made + 1, SIZE] = node[SIZE] - node[LEFT_SIZE]
        nodes[made, DEPTH] = nodes[made + 1, DEPTH] = node[DEPTH] + 1
        node[CHILD] = made
        done = made
        made += 2
