"""Finding rows that repeat one measurement, exactly or with a little noise."""

from __future__ import annotations

import math

import numpy as np

from treegen.data.table import Table

NEIGHBOURS = 24  # so many repeats of one measurement are recognised in any table
MOST_NEIGHBOURS = 200  # and up to so many where they are a small share of it
JUMP = 5  # repeats lie this many times nearer to each other than to any other row
CLUMPED_SHARE = 0.3  # of rows with such repeats; chance alone gives at most 1 / JUMP
PROBED_ROWS = 100
PROBED_CELLS = 400_000  # the search for noisy repeats is skipped in larger tables
COMMON_SHARE = 0.1  # a reading that fills more of the table than this is a state that will come again


def exact_repeats(table: Table, sparsity: float = 2) -> np.ndarray:
    """Number the rows so that equal ones share a number, unless chance explains why they are equal.

    Chance is ruled out where the inputs could take `sparsity` times as many values as the table has.
    """
    first, numbers = distinct_rows(table.x)
    if len(first) < len(table) and _log_possible_rows(table) >= math.log(sparsity * len(first)):
        return _without_states(numbers, table)
    return np.arange(len(table))


def repeats(table: Table) -> np.ndarray:
    """Number the rows so that exact and noisy repeats of a measurement share a number."""
    if table.x.size <= PROBED_CELLS and not any(column.is_nominal for column in table.schema.inputs):
        first, numbers = distinct_rows(table.x)
        if (clumps := _clumps(table.x[first])) is not None:
            return _without_states(clumps[numbers], table)
    return exact_repeats(table)


def distinct_rows(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each distinct row first occurs, and each row's place in that list."""
    cells = np.ascontiguousarray(np.nan_to_num(x, nan=np.inf) + 0.0)  # adding zero turns -0.0 into 0.0
    rows = cells.view(f"V{cells.itemsize * cells.shape[1]}").ravel()
    _, first, numbers = np.unique(rows, return_index=True, return_inverse=True)
    return first, numbers


@np.errstate(over="ignore")
def _log_possible_rows(table: Table) -> float:
    total = 0.0
    for column, values in zip(table.schema.inputs, table.x.T):
        seen = np.unique(values[np.isfinite(values)])
        if len(seen) > 1:
            total += math.log(len(seen) if column.is_nominal else np.ptp(seen) / np.diff(seen).min() + 1)
    return total


def _without_states(numbers: np.ndarray, table: Table) -> np.ndarray:
    """Separate again the rows of a very common reading, and of one that is all that a class ever reads."""
    is_state = np.bincount(numbers) > max(COMMON_SHARE * len(table), NEIGHBOURS)
    if table.schema.target.is_nominal:
        for label in np.unique(table.y):
            own = numbers[table.y == label]
            is_state[own[0]] |= (own == own[0]).all()
    return np.where(is_state[numbers], len(is_state) + np.arange(len(table)), numbers)


def _clumps(x: np.ndarray) -> np.ndarray | None:
    """Link each row to the neighbours that lie before a jump in distance, if many rows have such a jump."""
    if len(x) <= NEIGHBOURS + 1:
        return None
    points = np.nan_to_num(x, posinf=0, neginf=0)
    points = np.clip(points, *np.quantile(points, [0.005, 0.995], axis=0))  # spikes would set the scale
    points = (points - points.min(axis=0)) / np.where(np.ptp(points, axis=0), np.ptp(points, axis=0), 1)
    probes = points[:: math.ceil(len(points) / PROBED_ROWS)]
    squares = (points**2).sum(axis=1) - 2 * probes @ points.T + (probes**2).sum(axis=1)[:, None]
    most = int(np.clip(COMMON_SHARE * len(x), NEIGHBOURS, MOST_NEIGHBOURS))
    nearest = np.sort(np.partition(squares, most + 1)[:, : most + 2])
    clump_sizes = _before_jump(np.sqrt(nearest.clip(0))).sum(axis=1)
    if (clump_sizes > 1).mean() < CLUMPED_SHARE:
        return None

    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    searched = int(np.clip(2 * clump_sizes.max(), NEIGHBOURS, most))
    distances, neighbours = KDTree(points).query(points, searched + 2)
    rows, places = np.nonzero(_before_jump(distances))
    links = coo_array((np.ones(len(rows)), (rows, neighbours[rows, places])), (len(x), len(x)))
    return connected_components(links, directed=False)[1]


def _before_jump(distances: np.ndarray) -> np.ndarray:
    """Mark the neighbours before the last jump. Each row of `distances` rises from the row's own zero."""
    jumps = distances[:, 1:] > JUMP * distances[:, :-1]
    return np.logical_or.accumulate(jumps[:, ::-1], axis=1)[:, ::-1]
