"""An estimator's X and y as a Table, after the checks that scikit-learn expects."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.utils import assert_all_finite, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from treegen.data.read.rows import encode_rows
from treegen.data.read.sheet import distinct_names
from treegen.data.read.tables import table_from
from treegen.data.size_limits import MAX_CLASSES, check_size
from treegen.data.table import Column, Label, Schema, Table
from treegen.errors import InputError

Rows: TypeAlias = pd.DataFrame | np.ndarray


def class_table(estimator: Any, X: Any, y: Any) -> tuple[Table, np.ndarray]:
    """Return the table, and its classes as `classes_` holds them."""
    rows, labels = _checked_pair(estimator, X, y)
    codes, classes = pd.factorize(labels, sort=True)  # hashing: many times faster than sorting words
    classes = classes.astype(labels.dtype)
    check_classification_targets(classes.repeat(2))  # it warns of labels that seem all different
    if codes.min() < 0:
        raise InputError(f"y is missing in row {codes.argmin() + 1}. Fill it, or leave the row out.")
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"y has {len(classes):,} classes, past the limit of {MAX_CLASSES:,}. Use a regressor."
        )
    levels = tuple(label if isinstance(label, int | float) else str(label) for label in classes.tolist())
    return _table(estimator, rows, codes.astype("i4"), levels, getattr(y, "name", None)), classes


def value_table(estimator: Any, X: Any, y: Any) -> Table:
    rows, values = _checked_pair(estimator, X, y)
    values = check_array(values, dtype="f8", ensure_2d=False, input_name="y")
    return _table(estimator, rows, values, None, getattr(y, "name", None))


def unlabelled_table(estimator: Any, X: Any) -> Table:
    rows = _checked(estimator, X, reset=True)
    return _table(estimator, rows, np.zeros(len(rows), "i4"), (0,))


def coded_rows(estimator: Any, schema: Schema, X: Any) -> np.ndarray:
    """Return rows for a fitted estimator. scikit-learn has matched the names, so columns go by position."""
    rows = _checked(estimator, X, reset=False)
    if any(column.is_nominal for column in schema.inputs) and isinstance(X, pd.DataFrame):
        rows = X  # each column keeps its own type
    return encode_rows(
        schema, rows.set_axis(schema.names, axis=1) if isinstance(rows, pd.DataFrame) else rows
    )


def _checked(estimator: Any, X: Any, reset: bool, **y: Any) -> Rows:
    """Return an array if X is all numbers, and else a DataFrame, which keeps categories."""
    rows = X
    if not (isinstance(X, pd.DataFrame) and any(dtype.kind not in "iuf" for dtype in X.dtypes)):
        rows = check_array(X, dtype=None, ensure_all_finite="allow-nan", estimator=estimator, input_name="X")
        if rows.dtype.kind not in "biuf":
            cells = np.asarray(X, dtype=object)  # numpy alone would turn the numbers among words into text
            has_words = any(isinstance(cell, str) for cell in cells.flat)
            rows = pd.DataFrame(cells) if has_words else cells.astype("f8")
    validate_data(estimator, X, reset=reset, skip_check_array=True, **y)
    return rows


def _checked_pair(estimator: Any, X: Any, y: Any) -> tuple[Rows, np.ndarray]:
    rows = _checked(estimator, X, reset=True, y=y)
    y = column_or_1d(y, warn=True)
    assert_all_finite(y, input_name="y")
    check_consistent_length(rows, y)
    return rows, y


def _table(
    estimator: Any, rows: Rows, y: np.ndarray, classes: tuple[Label, ...] | None, name: Any = None
) -> Table:
    given = getattr(estimator, "feature_names_in_", [f"x{at}" for at in range(rows.shape[1])])
    *names, name = distinct_names([*given, name if isinstance(name, str) else "y"])
    if isinstance(rows, pd.DataFrame):
        read = table_from(rows, np.zeros(len(y)), task="classification", names=names)
        return Table(Schema(read.schema.inputs, Column(name, classes)), read.x, y)
    # Plain numbers need no reading, which on a wide table would cost a good part of a forest's fit.
    check_size("X", *rows.shape)
    reals: Any = rows if rows.dtype.kind == "f" else np.zeros((0, len(names)))  # integers need no look
    whole = ~(np.floor(reals) < reals).any(axis=0)
    gaps = np.isnan(reals).any(axis=0)
    inputs = (Column(n, whole=bool(w), optional=bool(g)) for n, w, g in zip(names, whole, gaps))
    return Table(Schema(tuple(inputs), Column(name, classes)), np.ascontiguousarray(rows, "f8"), y)
