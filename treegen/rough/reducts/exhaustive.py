"""All reducts: the prime implicants of the discernibility matrix, or of one row of it."""

from __future__ import annotations

import numpy as np

from treegen.data.table import Table
from treegen.rough.masks import Reducts, absorb, shortest_first, unpack, words_for
from treegen.rough.objects import Objects
from treegen.rough.partitions import check_sets, partition_by, scratch_for
from treegen.rough.reducts.bounds import GLOBAL_LIMIT, LOCAL_LIMIT, Budget
from treegen.rough.reducts.hitting import hitting_sets

SEED_ROWS = 8  # rows of the matrix that the search for global reducts starts from
PILOT_ROWS = 32
FAILURES = 512  # sets that may fail before the candidates are drawn anew


def global_reducts(
    table: Table,
    matrix: str = "decision",
    missing: str = "distinct",
    *,
    transitive_closure: bool = False,
    limit: int = GLOBAL_LIMIT,
) -> Reducts:
    """Every minimal set of columns that discerns what all columns do, shortest first.

    The list is empty when there is nothing to discern. Raises TooManyReducts past `limit`.
    """
    objects = Objects(table, matrix, missing, transitive_closure)
    return Reducts(_all_global(objects, limit), objects.names)


def local_reducts(
    table: Table,
    matrix: str = "decision",
    missing: str = "distinct",
    *,
    transitive_closure: bool = False,
    limit: int | None = None,
) -> list[Reducts]:
    """Find for each row every minimal set of columns that discerns it from the rows that all columns do.

    A row with nothing to discern has an empty list. Raises TooManyReducts past `limit` in all,
    which by default is what fits 200 MB.
    """
    objects = Objects(table, matrix, missing, transitive_closure)
    default = LOCAL_LIMIT // words_for(objects.width)
    budget = Budget(default if limit is None else limit, default // 2, "local reducts")
    _refuse_if_hopeless(objects, budget)
    found = {}
    total = 0
    for at, fields, _ in objects.rows_of_matrix():
        masks = hitting_sets(absorb(fields), budget.limit - total + 1, budget)
        total += masks.shape[1]
        budget.check(total)
        found[at] = Reducts(masks, objects.names)
    return [found[at] for at in objects.of_row.tolist()]


def _all_global(objects: Objects, limit: int) -> np.ndarray:
    budget = Budget(limit, GLOBAL_LIMIT, "global reducts")
    if objects.is_partition:
        masks = _from_partitions(objects, budget)
    else:
        masks = hitting_sets(_clauses(objects, np.arange(len(objects))), budget.limit + 1, budget)
    budget.check(masks.shape[1])
    return shortest_first(masks, objects.width)


def _refuse_if_hopeless(objects: Objects, budget: Budget) -> None:
    """Spare the wait for the limit, when nearly all rows of a sample have over twice their share of it."""
    if len(objects) < 16 * PILOT_ROWS:
        return
    too_many = 2 * budget.limit // len(objects) + 1
    pilot = np.linspace(0, len(objects) - 1, PILOT_ROWS)
    modest = 0
    for _, fields, _ in objects.rows_of_matrix(pilot.astype(int)):
        modest += hitting_sets(absorb(fields), too_many, budget).shape[1] < too_many
        if modest > PILOT_ROWS // 8:
            return
    raise budget.refusal(f"By a sample of the rows, there are more than {budget.limit:,} {budget.what}")


def _clauses(objects: Objects, subjects: np.ndarray) -> np.ndarray:
    """The absorbed fields of some rows of the matrix."""
    parts = []
    for _, fields, _ in objects.rows_of_matrix(subjects):
        parts.append(absorb(fields))
        if len(parts) > 256:
            parts = [absorb(np.hstack(parts))]
    return absorb(np.hstack(parts))


def _from_partitions(objects: Objects, budget: Budget) -> np.ndarray:
    """Find the few fields that matter without visiting the rest.

    A minimal hitting set of some fields is a reduct if it leaves no pair undiscerned. If it leaves
    one, that pair's field joins the others. Once every set passes, there is no other reduct.
    """
    label = objects.merged_label
    scratch = scratch_for(objects.codes)
    whole = partition_by(np.zeros(len(objects), "u1"))
    order = np.argsort([np.square(np.bincount(column)).sum() for column in objects.codes], kind="stable")
    clauses = _clauses(objects, np.linspace(0, len(objects) - 1, SEED_ROWS).astype(int))
    proven = clauses[:, :0]
    while True:
        sets = hitting_sets(clauses, budget.limit + 1, budget)
        fresh = sets[:, ~np.isin(_keys(sets), _keys(proven))]
        fresh = fresh.take(np.lexsort(unpack(fresh, objects.width).T[order[::-1]]), axis=1)
        passed, missed, steps = check_sets(
            fresh, order, whole, objects.codes, label, scratch, FAILURES, budget.steps
        )
        budget.spend(steps + 500 * sets.shape[1])
        if passed.all():
            return sets
        proven = np.hstack((proven, fresh[:, passed]))
        budget.check(proven.shape[1])
        clauses = np.hstack((clauses, missed))
        budget.spend(clauses.size * clauses.shape[1] // 2)
        clauses = absorb(clauses)


def _keys(masks: np.ndarray) -> np.ndarray:
    return masks[0] if len(masks) == 1 else masks.T.copy().view(f"V{4 * len(masks)}")[:, 0]
