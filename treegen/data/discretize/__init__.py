"""Cutting numeric columns into intervals. Plain numpy, so that a tiny table pays for no compiler."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from treegen.data.discretize import by_column, top_down
from treegen.data.input_types import FLOAT_MAX
from treegen.data.table import Column, Table
from treegen.errors import InputError

UNSUPERVISED = ("equal-width", "equal-frequency")
METHODS = (
    *UNSUPERVISED,
    "1r",
    "entropy-static",
    "entropy-dynamic",
    "chimerge",
    "discernibility-global",
    "discernibility-local",
)
DEFAULT_METHOD = "discernibility-local"
MAX_INTERVALS = 100_000

Cuts = dict[int, np.ndarray]


def cut_points(
    table: Table,
    method: str | None = None,
    *,
    intervals: int = 5,
    min_frequency: int = 6,
    confidence: float = 0.9,
    min_intervals: int = 3,
) -> Cuts:
    """Each numeric column's cuts as the method defines them: a cut is the start of an interval."""
    method = method or DEFAULT_METHOD
    if method not in METHODS:
        raise InputError(f"There is no discretizer {method!r}. Choose from {', '.join(METHODS)}.")
    if not table.schema.target.is_nominal and method not in UNSUPERVISED:
        raise InputError(
            f"The discretizer {method} needs classes, and the target {table.schema.target.name!r} is "
            f"numeric. Use {' or '.join(UNSUPERVISED)}, or name the target in --nominal."
        )
    if not 1 <= intervals <= MAX_INTERVALS:
        raise InputError(f"The number of intervals must be from 1 to {MAX_INTERVALS:,}, not {intervals}.")
    if min(min_frequency, min_intervals) < 1:
        raise InputError("The minimal frequency and the minimal number of intervals must be at least 1.")
    if not 0 < confidence < 1:
        raise InputError(f"The confidence must lie between 0 and 1, as in 0.9, not {confidence}.")

    numeric = [at for at, column in enumerate(table.schema.inputs) if not column.is_nominal]
    x = table.x[:, numeric].clip(-FLOAT_MAX, FLOAT_MAX)
    y = table.y
    together = {
        "entropy-dynamic": top_down.entropy,
        "discernibility-global": top_down.global_discernibility,
        "discernibility-local": top_down.local_discernibility,
    }
    if method in together:
        return dict(zip(numeric, together[method](x, y)))
    alone = {
        "equal-width": lambda values, y: by_column.equal_width(values, intervals),
        "equal-frequency": lambda values, y: by_column.equal_frequency(values, intervals),
        "1r": lambda values, y: by_column.one_rule(values, y, min_frequency),
        "entropy-static": lambda values, y: top_down.entropy(values[:, None], y)[0],
        "chimerge": lambda values, y: by_column.chi_merge(values, y, confidence, min_intervals),
    }[method]
    return {
        at: alone(values[known], y[known]) if known.any() else np.empty(0)
        for at, values, known in zip(numeric, x.T, ~np.isnan(x.T))
    }


def find_cuts(table: Table, method: str | None = None, **settings: float) -> Cuts:
    """`cut_points` as thresholds for a model: a value `<=` a cut is in the interval below."""
    return as_thresholds(table, cut_points(table, method, **settings))  # type: ignore[arg-type]


def as_thresholds(table: Table, points: Mapping[int, np.ndarray]) -> Cuts:
    """Move each cut that touches a value, even in float32, to the middle of its gap. No row changes side."""
    moved = {}
    for at, cuts in points.items():
        values = np.unique(table.x[~np.isnan(table.x[:, at]), at].clip(-FLOAT_MAX, FLOAT_MAX))
        cuts = cuts[np.searchsorted(values, cuts) > 0]
        gap = np.searchsorted(values, cuts)
        below = values[gap - 1]
        above = values[gap]
        near = cuts.astype("f4")
        touches = (near == below.astype("f4")) | (near == above.astype("f4"))
        middle = np.minimum((below + above) / 2, np.nextafter(above, -np.inf))
        moved[at] = np.unique(np.where(touches, middle, cuts))
    return moved


def apply_cuts(table: Table, cuts: Mapping[int, np.ndarray]) -> Table:
    """The table with each cut column made nominal: level i is the i-th interval. Missing stays missing."""
    x = table.x.copy()
    inputs = list(table.schema.inputs)
    for at, edges in cuts.items():
        x[:, at] = np.where(np.isnan(x[:, at]), np.nan, np.searchsorted(edges, x[:, at]))
        inputs[at] = Column(inputs[at].name, interval_labels(edges), optional=inputs[at].optional)
    return Table(replace(table.schema, inputs=tuple(inputs)), x, table.y)


def interval_labels(cuts: np.ndarray) -> tuple[str, ...]:
    """`(-inf, 2.5]`, `(2.5, inf)`."""
    edges = ["-inf", *cut_texts(cuts)]
    return (*(f"({low}, {high}]" for low, high in pairwise(edges)), f"({edges[-1]}, inf)")


def cut_texts(cuts: np.ndarray) -> list[str]:
    """The cuts without rounding noise, unless that is all that tells two of them apart."""
    short = [f"{cut:.12g}" for cut in cuts]
    return short if len(set(short)) == len(short) else [repr(float(cut)) for cut in cuts]
