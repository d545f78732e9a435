"""The kinds of reduct, by the names that the command line and the rule learner take."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.rough.masks import Reduct
from treegen.rough.reducts import exhaustive as reducts
from treegen.rough.reducts import genetic, greedy

KINDS = ("global", "local", "johnson", "all-johnson", "genetic", "partial-global", "partial-local")
LOCAL_KINDS = ("local", "partial-local")


def reducts_by_row(
    table: Table,
    kind: str,
    alpha: float = 0.5,
    limit: int | None = None,
    cost: Mapping[str, float] | None = None,
    seed: int = 0,
    **matrix: Any,
) -> Sequence[Sequence[Reduct]]:
    """Each row's non-empty reducts. A global kind gives every row the same ones."""
    if cost is not None and kind != "genetic":
        raise InputError(f"Only the genetic method heeds costs, and this is {kind!r}. Add --method genetic.")
    bounded = matrix if limit is None else {**matrix, "limit": limit}
    shared: Sequence[Reduct]
    if kind == "local":
        return reducts.local_reducts(table, **bounded)
    if kind == "partial-local":
        return [[one] if one else [] for one in greedy.partial_local_reducts(table, alpha, **matrix)]
    if kind == "global":
        shared = reducts.global_reducts(table, **bounded)
    elif kind == "all-johnson":
        shared = greedy.johnson_reducts(table, **bounded)
    elif kind == "genetic":
        shared = genetic.genetic_reducts(table, cost=cost, seed=seed, **matrix)
    elif kind in KINDS:
        one = greedy.partial_reduct(table, 0 if kind == "johnson" else alpha, **matrix)
        shared = [one] if one else []
    else:
        raise InputError(f"There is no kind of reduct {kind!r}. Choose from {', '.join(KINDS)}.")
    return [shared] * len(table)
