"""The user's own rows: to check an import on, to show which columns have gaps, and to validate with."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from treegen.data.input_types import InputType, choose_input_type
from treegen.data.read.formats import open_sheet
from treegen.data.read.options import ReadOptions
from treegen.data.read.rows import encode_rows, read_labelled, read_rows
from treegen.data.read.sheet import find_name, name_key
from treegen.data.read.tables import read_table
from treegen.data.table import Schema, Table
from treegen.errors import InputError
from treegen.interop.importers.source import Usage, label_codes
from treegen.model.tasks.anomaly import ANSWERS
from treegen.words import listed


@dataclass(frozen=True, eq=False)
class Given:
    data: Any  # a path, a DataFrame, an array or lists
    labels: Any  # the true answers; for a path, the name of their column
    read_options: dict[str, Any]  # how a file is written

    @classmethod
    def of(cls, data: Any, labels: Any, **read_options: Any) -> Given | None:
        if data is None and labels is not None:
            raise InputError("Labels were given without their rows. Give the data too.")
        return None if data is None else cls(data, labels, read_options)

    @property
    def is_file(self) -> bool:
        return isinstance(self.data, str | os.PathLike)

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.data)

    def usage(self, usage: Usage) -> Usage:
        """Add what the rows show of how gaps are written."""
        if self.is_sparse:
            return replace(usage, is_sparse=True)
        if self.is_file:
            table = read_table(self.data, task="anomaly", **self.read_options)
            cells = table.x[:, [not column.is_nominal for column in table.schema.inputs]]
        else:
            cells = pd.DataFrame(self.data).select_dtypes("number").to_numpy("f8", na_value=np.nan)
        zeros = np.mean(cells == 0) if cells.size else 0
        return replace(usage, has_gaps=bool(np.isnan(cells).any()), share_of_zeros=float(zeros))

    def as_it_is(self, fitted: list[str] | None, width: int) -> Any:
        """Return the user's own array or frame if the source can take it unchanged, and else None."""
        if isinstance(self.data, pd.DataFrame):
            return self.data if list(map(str, self.data.columns)) == fitted else None
        is_matrix = self.is_sparse or isinstance(self.data, np.ndarray)
        return self.data if is_matrix and self.data.shape[1:] == (width,) and fitted is None else None

    @property
    def dtype(self) -> str | None:
        """Return what scikit-learn would compute in for these rows. A file does not say."""
        if self.is_file:
            return None
        kinds = self.data.dtypes if hasattr(self.data, "columns") else [getattr(self.data, "dtype", None)]
        numbers = [kind for kind in kinds if isinstance(kind, np.dtype) and kind.kind in "fiu"]
        return "f4" if numbers and np.result_type(*numbers) == "f4" else "f8"

    def names(self, fitted: list[str] | None, width: int) -> tuple[list[str] | None, str | None]:
        """Return the inputs' names and, where a file has one, the target's. Data name unnamed inputs."""
        target = None
        if self.is_file:
            sheet = open_sheet(self.data, ReadOptions(**self.read_options))
            found = list(sheet.names)
            if self.labels is not None:
                if (at := find_name(found, self.labels)) is None:
                    raise InputError(
                        f"{self.data} has no column {self.labels!r}. It has {listed(found, 30)}."
                    )
                target = found.pop(at)
            elif len(found) > width:
                spare = [name for name in found if name_key(name) not in map(name_key, fitted or ())]
                if len(spare) == 1 or found[-1] in spare:
                    found.remove(target := spare[-1])
        else:
            found = list(getattr(self.data, "columns", ()))
        if fitted is not None or not (found and all(isinstance(name, str) for name in found)):
            return fitted, target
        if len(found) != width:
            raise InputError(
                f"The model takes {width} unnamed inputs, and the data have {len(found)}. "
                "Give just the columns that it was trained on, in the same order."
            )
        return found, target

    def read(
        self, schema: Schema, has_target: bool, kind: InputType
    ) -> tuple[Schema, np.ndarray, Table | None]:
        """Return the schema with the gaps that the rows show, the coded rows, and with labels a hold-out."""
        y: np.ndarray | None
        if has_target and self.is_file:
            table = read_labelled(schema, self.data, **self.read_options)
            x = table.x
            y = table.y
        elif self.is_file:
            x = read_rows(schema, self.data, **self.read_options)
            y = None
        else:
            x = encode_rows(schema, self.data.toarray() if self.is_sparse else self.data)
            y = None if self.labels is None else _coded_labels(schema, self.labels, len(x))
        if y is not None and len(y) and schema.target.is_nominal and (y < 0).all():
            raise InputError(
                f"None of the data's labels is one of the model's classes, {list(schema.classes)}. "
                "For a saved model, name its classes in order with --classes."
            )
        # A real reading that equals the type's mark for a gap keeps its meaning, unless there are gaps too.
        gaps = np.isnan(x).any(axis=0)
        marks = (x == kind.missing).any(axis=0)
        inputs = [
            replace(column, optional=bool(gap or (column.optional and not mark)))
            for column, gap, mark in zip(schema.inputs, gaps, marks)
        ]
        table = Table(replace(schema, inputs=tuple(inputs)), x, np.zeros(len(x)) if y is None else y)
        choose_input_type(table, kind.name)
        return table.schema, x, None if y is None else table


def _coded_labels(schema: Schema, labels: Any, rows: int) -> np.ndarray:
    labels = np.ravel(labels)
    if len(labels) != rows:
        raise InputError(f"There are {len(labels):,} labels for {rows:,} rows. Give one for each row.")
    if schema.classes == ANSWERS and set(labels.tolist()) <= {1, -1}:  # as scikit-learn marks outliers
        return (labels < 0).astype("i4")
    if schema.target.is_nominal:
        return label_codes(schema.classes, labels)
    if labels.dtype.kind not in "fiub" or not np.isfinite(labels).all():
        raise InputError("A regression model's labels must all be numbers. Correct them or leave them out.")
    return labels.astype("f8")
