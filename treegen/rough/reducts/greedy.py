"""Johnson and partial reducts: take the attribute in the most fields, repeat, then drop what is redundant."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.jit import kernel
from treegen.rough.counting import BlockCounter, ScanCounter, counter_for, signed_groupings, tally
from treegen.rough.masks import Reduct, Reducts, pack, shortest_first, words_for
from treegen.rough.objects import Objects, group_numbers
from treegen.rough.reducts.bounds import GLOBAL_LIMIT, Budget


def johnson_reduct(
    table: Table, matrix: str = "decision", missing: str = "distinct", *, transitive_closure: bool = False
) -> Reduct:
    """One reduct, found greedily. A tie goes to the leftmost column."""
    return partial_reduct(table, 0, matrix, missing, transitive_closure=transitive_closure)


def johnson_reducts(
    table: Table,
    matrix: str = "decision",
    missing: str = "distinct",
    *,
    transitive_closure: bool = False,
    limit: int = GLOBAL_LIMIT,
) -> Reducts:
    """The reducts that Johnson's method reaches by following every tie, shortest first."""
    objects = Objects(table, matrix, missing, transitive_closure)
    counter = counter_for(objects)
    budget = Budget(limit, GLOBAL_LIMIT, "Johnson reducts")
    pending: list[tuple[int, ...]] = [()] if counter.total else []
    seen = set()
    found = set()
    while pending:
        chosen = pending.pop()
        steps = counter.steps
        left = counter.left_after(chosen, range(objects.width))
        for attribute in np.flatnonzero(left == left.min()).tolist():
            if (grown := frozenset((*chosen, attribute))) in seen:
                continue
            seen.add(grown)
            if left[attribute]:
                pending.append((*chosen, attribute))
            else:
                found.add(frozenset(_without_redundant(counter, [*chosen, attribute], 0)))
        budget.spend(counter.steps - steps + 10_000 * int((left == left.min()).sum()))
        budget.check(len(found))
    members = np.array([[at in reduct for at in range(objects.width)] for reduct in found], bool)
    return Reducts(shortest_first(pack(members.reshape(-1, objects.width)), objects.width), objects.names)


def partial_reduct(
    table: Table,
    alpha: float = 0.5,
    matrix: str = "decision",
    missing: str = "distinct",
    *,
    transitive_closure: bool = False,
) -> Reduct:
    """A minimal set of columns that discerns at least 1 - alpha of the non-empty fields."""
    share = _share(alpha)
    objects = Objects(table, matrix, missing, transitive_closure)
    return tuple(objects.names[at] for at in greedy_reduct(objects, share))


def greedy_reduct(objects: Objects, share: Fraction = Fraction(0)) -> list[int]:
    """The attributes of Johnson's reduct, or of a partial one that leaves `share` of the fields."""
    counter = counter_for(objects)
    left = counter.total
    allowed = int(left * share)
    chosen: list[int] = []
    while left > allowed:
        others = [at for at in range(objects.width) if at not in chosen]
        left, best = min(zip(counter.left_after(chosen, others).tolist(), others))
        chosen.append(best)
    return sorted(_without_redundant(counter, chosen, allowed))


def partial_local_reducts(
    table: Table,
    alpha: float = 0.5,
    matrix: str = "decision",
    missing: str = "distinct",
    *,
    transitive_closure: bool = False,
) -> list[Reduct]:
    """Find for each row a minimal set of columns that discerns 1 - alpha of its non-empty fields."""
    share = _share(alpha)
    objects = Objects(table, matrix, missing, transitive_closure)
    masks = np.zeros((words_for(objects.width), len(objects)), "u4")
    if objects.is_partition:
        masks = pack(_single_attributes(objects, share))
    for at, fields, weights in objects.rows_of_matrix(np.flatnonzero(~masks.any(axis=0))):
        masks[:, at] = _cover(fields, weights, objects.width, share.numerator, share.denominator)
    _, first, which = np.unique(group_numbers(masks), return_index=True, return_inverse=True)
    distinct = list(Reducts(masks[:, first], objects.names))
    return [distinct[at] for at in which[objects.of_row].tolist()]


def _share(alpha: float) -> Fraction:
    """Turn alpha into a fraction, so that 0.29 of 100 fields is 29."""
    if not 0 <= alpha < 1:
        raise InputError(
            f"Alpha, the share of fields left undiscerned, must be from 0 to below 1, not {alpha}."
        )
    return Fraction(float(alpha)).limit_denominator(10**9)


def _without_redundant(counter: BlockCounter | ScanCounter, chosen: list[int], allowed: int) -> list[int]:
    """Drop attributes from left to right while at most `allowed` fields stay undiscerned."""
    for attribute in sorted(chosen):
        rest = [at for at in chosen if at != attribute]
        if rest and counter.left_after(rest[:-1], rest[-1:])[0] <= allowed:
            chosen = rest
    return chosen


def _single_attributes(objects: Objects, share: Fraction) -> np.ndarray:
    """(objects, attributes): the first greedy choice, where it is enough. Value counts alone tell."""
    groupings = signed_groupings(objects)

    def opponents_alike_in(column: np.ndarray) -> np.ndarray:
        total = np.zeros(len(objects), "i8")
        for sign, grouping in groupings:
            key = grouping * (int(column.max()) + 1) + column
            key = key if key.max() < 8 * len(key) else np.unique(key, return_inverse=True)[1]
            total += sign * np.bincount(key, objects.weights).astype("i8")[key]
        return total

    empty = opponents_alike_in(objects.look)
    total = opponents_alike_in(np.zeros(len(objects), "i8")) - empty
    left = np.array([opponents_alike_in(column) - empty for column in objects.codes])
    enough = (total > 0) & (left.min(axis=0) * share.denominator <= total * share.numerator)
    return enough[:, None] & (left.argmin(axis=0)[:, None] == np.arange(objects.width))


@kernel
def _cover(
    fields: np.ndarray, weights: np.ndarray, width: int, numerator: int, denominator: int
) -> np.ndarray:
    """The greedy partial reduct of one row of the matrix."""
    chosen = np.zeros(len(fields), np.uint32)
    counts = tally(fields, weights, chosen, width)
    allowed = counts[width] * numerator // denominator
    while counts[width] > allowed:
        best = 0
        for attribute in range(width):
            best = attribute if counts[attribute] > counts[best] else best
        chosen[best >> 5] |= 1 << (best & 31)
        counts = tally(fields, weights, chosen, width)
    for attribute in range(width):
        word = attribute >> 5
        bit = 1 << (attribute & 31)
        if chosen[word] & bit:
            chosen[word] ^= bit
            if tally(fields, weights, chosen, width)[width] > allowed:
                chosen[word] ^= bit
    return chosen
