"""The star of Michalski's AQ: a beam search for a rule that covers a seed row and no negative row.

It starts from the rule that covers everything. Each step takes the covered negative that is nearest to the
seed, and adds a descriptor that holds for the seed and not for that negative. A descriptor is a row of four
numbers: a column, the first of a range of its codes, the end of that range, and 1 if it means all but these.
"""

from __future__ import annotations

import numpy as np

from treegen.jit import kernel
from treegen.rough.masks import count_bits, lowest_bit
from treegen.rough.rules.row_sets import RowIndex, select

NEGATIVE, POSITIVE, UNCOVERED = range(3)  # the sets of rows that a rule is judged on
COVERED_WORTH = 0.1  # what any positive row counts for, beside 1 for being still uncovered


@kernel
def best_rule(
    index: RowIndex, nominal: np.ndarray, seed: int, groups: np.ndarray, distance: np.ndarray, beam: int
) -> np.ndarray:
    """The descriptors of the most promising consistent rule. `groups` holds the three sets of rows."""
    words = groups.shape[1]
    choices = 2 * len(nominal)
    rows = np.full((beam, words), ~np.uint64(0))  # what each rule of the star covers
    rules = np.zeros((beam, 0, 4), np.int64)
    start = _merit(rows[0], groups)[1]
    best = rules[0]
    best_promise = -np.inf
    descriptors = np.zeros((beam, choices, 4), np.int64)
    trial = np.zeros(words, np.uint64)
    alive = 1
    while alive:
        promises = np.full(alive * choices, -np.inf)
        for parent in range(alive):
            negative = _nearest(rows[parent], groups[NEGATIVE], distance)
            for at in range(_describe(index, nominal, seed, negative, descriptors[parent])):
                select(index, descriptors[parent, at], rows[parent], trial)
                worth, purity = _merit(trial, groups)
                promises[parent * choices + at] = worth * (purity - start)  # FOIL's gain

        depth = rules.shape[1]
        next_rows = np.zeros((beam, words), np.uint64)
        next_rules = np.zeros((beam, depth + 1, 4), np.int64)
        seen = np.zeros((beam, words), np.uint64)
        taken = alive = 0
        while taken < beam and promises.max() > -np.inf:
            parent, at = divmod(int(promises.argmax()), choices)
            promises[parent * choices + at] = -np.inf
            select(index, descriptors[parent, at], rows[parent], seen[taken])
            if _repeats(seen, taken):
                continue
            for part in range(4):
                for step in range(depth):
                    next_rules[alive, step, part] = rules[parent, step, part]
                next_rules[alive, depth, part] = descriptors[parent, at, part]
            select(index, descriptors[parent, at], rows[parent], next_rows[alive])
            taken += 1
            if _shared(next_rows[alive], groups[NEGATIVE]):
                alive += 1
                continue
            rule = _trimmed(index, next_rules[alive], groups[NEGATIVE], trial)
            promise = -start * _merit(trial, groups)[0]
            if promise > best_promise or (promise == best_promise and len(rule) < len(best)):
                best = rule
                best_promise = promise
        rows = next_rows
        rules = next_rules
    return best


@kernel
def distances(places: np.ndarray, nominal: np.ndarray, seed: int) -> np.ndarray:
    """The city-block distance of each row from the seed. `places` is (columns, rows)."""
    total = np.zeros(places.shape[1], np.float32)
    for column in range(len(places)):
        own = places[column, seed]
        least = np.float32(1 if nominal[column] else 0)  # any two levels are a whole unit apart
        for row in range(len(total)):
            apart = abs(places[column, row] - own)
            total[row] += max(apart, least) if apart > 0 else np.float32(0)
    return total


@kernel
def _describe(index: RowIndex, nominal: np.ndarray, seed: int, negative: int, found: np.ndarray) -> int:
    """Fill `found` with the descriptors that part the seed from a negative row, and count them."""
    count = 0
    for column in range(len(nominal)):
        own = index.codes[column, seed]
        other = index.codes[column, negative]
        gap = index.gap[column]
        if own == other:
            continue
        low, end = 0, gap  # every known value, which is the range if either one is missing
        if nominal[column] and own != gap:
            low, end = own, own + 1
        elif gap != own and gap != other:
            middle = index.values[column, own] / 2 + index.values[column, other] / 2
            cut = min(own, other) + 1
            cut += np.searchsorted(index.values[column, cut : max(own, other)], middle, side="right")
            low, end = (0, cut) if own < other else (cut, gap)
        count = _put(found, count, column, low, end, own == gap)
        if nominal[column]:
            low, end = (0, gap) if other == gap else (other, other + 1)
            count = _put(found, count, column, low, end, other != gap)
    return count


@kernel
def _put(found: np.ndarray, count: int, column: int, low: int, end: int, outside: bool) -> int:
    found[count, 0] = column
    found[count, 1] = low
    found[count, 2] = end
    found[count, 3] = outside
    return count + 1


@kernel
def _trimmed(index: RowIndex, rule: np.ndarray, negatives: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """The rule without the descriptors that later ones made needless. Its rows go in `covered`."""
    later = np.full((len(rule) + 1, len(covered)), ~np.uint64(0))  # the rows that meet the rest
    for at in range(len(rule) - 1, -1, -1):
        select(index, rule[at], later[at + 1], later[at])
    kept = np.zeros((len(rule), 4), np.int64)
    count = 0
    covered[:] = ~np.uint64(0)
    for at in range(len(rule)):
        let_in = np.uint64(0)
        for word in range(len(covered)):
            let_in |= covered[word] & later[at + 1, word] & negatives[word]
        if let_in:
            select(index, rule[at], covered.copy(), covered)
            count = _put(kept, count, rule[at, 0], rule[at, 1], rule[at, 2], rule[at, 3] != 0)
    return kept[:count]


@kernel
def _merit(rows: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """The worth of the positive rows among these, and the logarithm of their share."""
    worth = _shared(rows, groups[UNCOVERED]) + COVERED_WORTH * _shared(rows, groups[POSITIVE])
    return worth, np.log(worth / (worth + _shared(rows, groups[NEGATIVE])))


@kernel
def _shared(first: np.ndarray, second: np.ndarray) -> int:
    count = 0
    for word in range(len(first)):
        count += count_bits(first[word] & second[word])
    return count


@kernel
def _nearest(rows: np.ndarray, negatives: np.ndarray, distance: np.ndarray) -> int:
    best = 0
    least = np.inf
    for word in range(len(rows)):
        left = rows[word] & negatives[word]
        while left:
            row = np.uint32(64 * word + lowest_bit(left))
            if distance[row] < least:
                best = int(row)
                least = distance[row]
            left &= left - np.uint64(1)
    return best


@kernel
def _repeats(sets: np.ndarray, last: int) -> bool:
    """Whether the set at `last` equals one before it."""
    for earlier in range(last):
        differs = np.uint64(0)
        for word in range(sets.shape[1]):
            differs |= sets[earlier, word] ^ sets[last, word]
        if not differs:
            return True
    return False
