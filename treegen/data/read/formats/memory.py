"""DataFrames, arrays, lists and tables as sheets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from treegen.data.read.options import ReadOptions
from treegen.data.read.sheet import Cells, Sheet, distinct_names
from treegen.data.size_limits import check_size
from treegen.data.table import Column, Table
from treegen.errors import InputError
from treegen.words import counted


def memory_sheet(
    data: Any, options: ReadOptions, names: Sequence[str] | None = None, source: str = "The table"
) -> Sheet:
    given: list[Any] | None = None
    if isinstance(data, Table):
        columns = (*data.schema.inputs, data.schema.target)
        given = [column.name for column in columns]
        rows = len(data)
        cells = list(map(_table_cells, columns, (*data.x.T, data.y)))
    else:
        given, parts, rows = _split(data, source)
        check_size(source, rows, len(parts))
        cells = [column_cells(part, f"{source}, column {at + 1}")[0] for at, part in enumerate(parts)]
    if names is not None:
        if len(names) != len(cells):
            raise InputError(f"There are {counted(len(names), 'name')} for {counted(len(cells), 'column')}.")
        given = list(names)
    return Sheet(
        source,
        distinct_names(given or [f"x{at}" for at in range(len(cells))]),
        cells,
        rows,
        named=given is not None,
        is_text=False,
        decimal=options.decimal,
        decimal_given=options.decimal is not None,
        missing=("", "?", *options.missing_as),
    )


def column_cells(items: Any, source: str) -> tuple[Cells, int]:
    """Return the cells of a Series, a vector or a list, and how many they are."""
    import pandas as pd

    try:
        if getattr(items, "shape", ())[1:] == (1,):
            items = np.asarray(items)[:, 0]
        series = pd.Series(items if hasattr(items, "dtype") else list(items)).infer_objects()
        kind = series.dtype.kind
        if isinstance(series.dtype, pd.CategoricalDtype):
            levels = [
                v if isinstance(v, str | int | float) else str(v) for v in series.cat.categories.tolist()
            ]
            cells = Cells(None, levels, series.cat.codes.to_numpy("i4"), "nominal", levels)
        elif kind in "iuf":
            cells = Cells(series.to_numpy("f8", na_value=np.nan), respell=lambda: Cells.of(series))
        else:
            cells = Cells.of(series, kind="time" if kind in "mM" else None)
            if cells.values and all(isinstance(value, bool) for value in cells.values):
                cells.kind = "nominal"
    except (TypeError, ValueError, NotImplementedError) as error:
        raise InputError(f"{source} must hold one number or label for each row ({error}).") from None
    return cells, len(series)


def _table_cells(column: Column, values: np.ndarray) -> Cells:
    if column.levels is None:
        return Cells(values, kind="numeric")
    return Cells(None, column.levels, np.nan_to_num(values, nan=-1).astype("i4"), "nominal", column.levels)


def _split(data: Any, source: str) -> tuple[list[Any] | None, list[Any], int]:
    """Return the column names if there are any, the columns, and the number of rows."""
    import pandas as pd

    if isinstance(data, pd.Series):
        data = data.to_frame().T
    elif hasattr(data, "toarray"):
        check_size(source, *data.shape)
        data = data.toarray()
    elif hasattr(data, "columns") and not isinstance(data, pd.DataFrame):
        data = {name: np.asarray(data[name]) for name in data.columns}
    try:
        if isinstance(data, list | tuple) and not any(isinstance(row, Mapping) for row in data[:1]):
            _check_rows(data, source)
            data = list(map(list, data))
        elif not isinstance(data, pd.DataFrame | Mapping | list | tuple):
            data = np.asarray(data)
            if data.ndim != (1 if data.dtype.names else 2):
                raise ValueError(f"it has {counted(data.ndim, 'dimension')}")
        frame = pd.DataFrame(data, copy=False)
    except InputError:
        raise
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"{source} must be a DataFrame, a 2-D array or a list of rows ({error}).") from None
    names = frame.columns.tolist()
    return (
        None if names == list(range(len(names))) else names,
        [part for _, part in frame.items()],
        len(frame),
    )


def _check_rows(rows: Sequence[Any], source: str) -> None:
    for at, row in enumerate(rows):
        if isinstance(row, str) or not hasattr(row, "__len__"):
            raise InputError(f"{source}, row {at + 1} is a single value. Give each row as a list of values.")
        if len(row) != len(rows[0]):
            raise InputError(
                f"{source}, row {at + 1} has {counted(len(row), 'value')}, and row 1 has {len(rows[0])}. "
                "Give None for a missing value."
            )
