"""A table as rough sets see it: distinct objects, and which pairs of them are to be discerned."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.jit import kernel

MATRICES = ("all", "decision", "generalized", "both")
MISSING = ("distinct", "symmetric", "nonsymmetric")
GAP = 0  # the code of a missing value


class Objects:
    """The distinct rows of a table, each weighing as many rows as it stands for.

    A pair has a field in the matrix when it differs in every one of `labels`.
    """

    def __init__(
        self,
        table: Table,
        matrix: str = "decision",
        missing: str = "distinct",
        transitive_closure: bool = False,
    ) -> None:
        _check(table, matrix, missing)
        self.names = table.schema.names
        self.matrix = matrix
        codes = value_codes(table)
        look = group_numbers(codes)
        decision = np.unique(table.y, return_inverse=True)[1]
        _, self.first_row, self.of_row, counts = np.unique(
            look * (decision.max() + 1) + decision, return_index=True, return_inverse=True, return_counts=True
        )
        self.weights = counts.astype("i8")
        self.codes = codes.take(self.first_row, axis=1)  # int32 (attributes, objects)
        self.look = look[self.first_row]  # equal for objects that differ in decision alone
        self.decision = decision[self.first_row]
        # Without a gap, the three treatments agree, and indiscernibility partitions the objects.
        self.is_partition = missing == "distinct" or bool((self.codes != GAP).all())
        self.is_symmetric = missing == "symmetric"
        self._skips = (not self.is_partition, not self.is_partition and self.is_symmetric)
        self._closure = transitive_closure

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def width(self) -> int:
        return len(self.names)

    @cached_property
    def labels(self) -> list[np.ndarray]:
        plain = [self.decision] if self.matrix in ("decision", "both") else []
        return [*plain, self.generalized] if self.matrix in ("generalized", "both") else plain

    @cached_property
    def generalized(self) -> np.ndarray:
        """A number for each object's set of decisions: those of the objects that it cannot be told from."""
        if self.is_partition:
            group = self.look
        elif self._closure:
            group = np.arange(len(self))
            for at in range(len(self)):
                group[np.isin(group, group[self.similar(at)])] = group[at]
        else:
            return _numbered(np.unique(self.decision[self.similar(at)]).tobytes() for at in range(len(self)))
        pooled: dict[int, set[int]] = {}
        for number, decision in zip(group.tolist(), self.decision.tolist()):
            pooled.setdefault(number, set()).add(decision)
        return _numbered(frozenset(pooled[number]) for number in group.tolist())

    @cached_property
    def merged_label(self) -> np.ndarray:
        """Return a label that differs for two objects just when reducts must tell them apart."""
        if self.matrix == "all":
            return self.look
        if self.matrix != "decision":  # different sets of decisions always hold two different decisions
            return self.generalized
        ambiguous = np.bincount(self.look)[self.look] > 1
        return np.where(ambiguous, -1 - self.look, self.decision)

    def fields(self, at: int, codes: np.ndarray) -> np.ndarray:
        """Masks of the attributes that discern one object from each of `codes`."""
        return _fields(self.codes, at, codes, *self._skips)

    def similar(self, at: int) -> np.ndarray:
        """Which objects no attribute discerns this one from."""
        return np.bitwise_or.reduce(self.fields(at, self.codes)) == 0

    def to_discern(self, at: int) -> np.ndarray:
        wanted = np.ones(len(self), bool)
        for label in self.labels:
            wanted &= label != label[at]
        return wanted

    def rows_of_matrix(
        self, subjects: np.ndarray | None = None
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Each object with its fields and their weights, one at a time and in no set order."""
        subjects = np.arange(len(self)) if subjects is None else subjects
        kind = group_numbers(np.array([label[subjects] for label in self.labels], "i8"), len(subjects))
        order = np.argsort(kind, kind="stable")
        last = None
        for at, this in zip(subjects[order].tolist(), kind[order].tolist()):
            if this != last:
                wanted = self.to_discern(at)
                last = this
                codes = self.codes.compress(wanted, axis=1)
                weights = self.weights[wanted]
            yield at, self.fields(at, codes), weights


def value_codes(table: Table) -> np.ndarray:
    """int32 (attributes, rows): each value's number in its column, from 1, or GAP."""
    x = np.fmax(table.x, -1)
    for at, column in enumerate(table.schema.inputs):
        if not column.is_nominal:
            x[:, at] = np.where(
                np.isnan(table.x[:, at]), -1, np.unique(table.x[:, at], return_inverse=True)[1]
            )
    return x.T.astype("i4", order="C") + 1


def group_numbers(codes: np.ndarray, count: int | None = None) -> np.ndarray:
    """Numbers from 0 that are equal where all of `codes`, (columns, count), are."""
    key = np.zeros(codes.shape[1] if count is None else count, "i8")
    bound = 1
    for column in codes:
        base = int(column.max(initial=0)) + 1
        if bound * base >= 2**63:
            key = np.unique(key, return_inverse=True)[1]
            bound = len(key)
        key = key * base + column
        bound = bound * base
    return np.unique(key, return_inverse=True)[1]


def _numbered(items: Iterable[object]) -> np.ndarray:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(item, len(numbers)) for item in items])


def _check(table: Table, matrix: str, missing: str) -> None:
    if not isinstance(table, Table):
        raise InputError(f"Expected a table, not a {type(table).__name__}. Make one with treegen.read_table.")
    if matrix not in MATRICES:
        raise InputError(f"There is no matrix {matrix!r}. Choose from {', '.join(MATRICES)}.")
    if missing not in MISSING:
        raise InputError(
            f"There is no treatment {missing!r} of missing values. Choose from {', '.join(MISSING)}."
        )
    if not table.x.size:
        raise InputError("The table needs at least one row and one column beside the target.")


@kernel
def _fields(own: np.ndarray, at: int, others: np.ndarray, skip_own_gaps: bool, skip_gaps: bool) -> np.ndarray:
    width, count = others.shape
    fields = np.zeros(((width + 31) // 32, count), np.uint32)
    for attribute in range(width):
        value = own[attribute, at]
        bit = np.uint32(1 << (attribute & 31))
        if value == GAP and skip_own_gaps:
            continue
        alike = np.int32(GAP if skip_gaps else value)
        row = fields[attribute >> 5]
        column = others[attribute]
        for other in range(count):
            row[other] |= bit if (column[other] != value) & (column[other] != alike) else np.uint32(0)
    return fields
