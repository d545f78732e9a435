"""The discernibility matrix, the core, and approximations of sets of rows."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.rough.counting import counter_for
from treegen.rough.masks import Reduct, Reducts, absorb, unpack
from treegen.rough.objects import Objects

MAX_MATRIX_ROWS = 2000


def discernibility_matrix(
    table: Table, matrix: str = "decision", missing: str = "distinct", *, transitive_closure: bool = False
) -> list[Reducts]:
    """`result[x][y]` holds the columns that discern row x from row y."""
    objects = Objects(table, matrix, missing, transitive_closure)
    if len(table) > MAX_MATRIX_ROWS:
        raise InputError(
            f"The matrix is given for at most {MAX_MATRIX_ROWS:,} rows, and the table has {len(table):,}. "
            "Take fewer rows. Reducts and the core do not need the matrix."
        )
    return [
        Reducts(
            (objects.fields(at, objects.codes) * objects.to_discern(at))[:, objects.of_row], objects.names
        )
        for at in objects.of_row.tolist()
    ]


def core(
    table: Table, matrix: str = "decision", missing: str = "distinct", *, transitive_closure: bool = False
) -> Reduct:
    """The columns that are in every reduct: those that are alone in some field."""
    objects = Objects(table, matrix, missing, transitive_closure)
    needed = np.zeros(objects.width, bool)
    if objects.is_partition:
        counter = counter_for(objects)
        for at in range(objects.width):
            rest = [other for other in range(objects.width) if other != at]
            needed[at] = counter.left_after(rest[:-1], rest[-1:])[0] if rest else counter.total
    else:
        for _, fields, _ in objects.rows_of_matrix():
            clauses = unpack(absorb(fields), objects.width)
            needed |= clauses[clauses.sum(axis=1) == 1].any(axis=0)
    return tuple(name for name, kept in zip(objects.names, needed) if kept)


def lower_approximation(
    table: Table, concept: Any, columns: Iterable[str] | None = None, missing: str = "distinct"
) -> np.ndarray:
    """The rows that are surely in `concept`: every row that `columns` cannot tell them from is in it.

    A concept is a class label, or a boolean for each row.
    """
    inside = _members(table, concept)
    return np.flatnonzero(inside & _certain(table, inside, columns, missing))


def upper_approximation(
    table: Table, concept: Any, columns: Iterable[str] | None = None, missing: str = "distinct"
) -> np.ndarray:
    """The rows that may be in `concept`: some row that `columns` cannot tell them from is in it."""
    inside = _members(table, concept)
    return np.flatnonzero(inside | ~_certain(table, inside, columns, missing))


def positive_region(
    table: Table, columns: Iterable[str] | None = None, missing: str = "distinct"
) -> np.ndarray:
    """The rows whose class `columns` decide: the lower approximations of all classes together."""
    return np.flatnonzero(_certain(table, table.y, columns, missing))


def _certain(table: Table, y: np.ndarray, columns: Iterable[str] | None, missing: str) -> np.ndarray:
    """Which rows share `y` with all rows that they cannot be told from."""
    names = table.schema.names
    wanted = names if columns is None else [columns] if isinstance(columns, str) else list(columns)
    for name in wanted:
        if name not in names:
            raise InputError(f"There is no input column {name!r}. Choose from {', '.join(names)}.")
    x = np.where([name in wanted for name in names], table.x, 0)
    objects = Objects(Table(table.schema, x, y), "decision", missing)
    if objects.is_partition:
        return (np.bincount(objects.look) == 1)[objects.look[objects.of_row]]
    certain = np.empty(len(objects), bool)
    for at, fields, _ in objects.rows_of_matrix():
        certain[at] = fields.any(axis=0).all()
    return certain[objects.of_row]


def _members(table: Table, concept: Any) -> np.ndarray:
    classes = table.schema.classes
    if np.ndim(concept) == 0 and concept in classes:
        return table.y == classes.index(concept)
    inside = np.asarray(concept)
    if inside.dtype != bool or inside.shape != table.y.shape:
        raise InputError(
            f"A concept is a class ({', '.join(map(repr, classes))}) or one boolean for each of the "
            f"{len(table):,} rows."
        )
    return inside
