"""Refusing a source that tells apart readings which the board's float32 cannot, such as GPS coordinates.

A row can differ where its reading rounds across a threshold. That is common only if the readings have more
digits than a float32, and if their whole range covers few float32 values.
"""

from __future__ import annotations

import numpy as np

from treegen.errors import InputError
from treegen.interop.importers.inputs import Inputs
from treegen.model.model import Model

FEWEST_FLOATS = 100_000  # across a column's range; with so many, a threshold catches a row in 400,000
FEWEST_THRESHOLDS = 8  # that can stand for a range which the source does not record
GRID_SLACK = 2e-3  # of a step, for the rounding in a float64 sum


def check_precision(model: Model, inputs: Inputs, given: np.ndarray | None) -> None:
    if not model.input_type.is_float or inputs.dtype == "f4":
        return
    feature = np.concatenate([tree.feature for tree in model.trees])
    threshold = np.concatenate([tree.threshold for tree in model.trees])
    for at, column in enumerate(model.schema.inputs):
        cuts = np.unique(threshold[(feature == at) & (np.abs(threshold) < 1e30)])
        learned = inputs.learned(at)
        if column.is_nominal or not len(cuts) or not len(learned):
            continue
        step = float(np.spacing(np.float32(np.abs(cuts).max())))
        cells = np.empty(0) if given is None else given[np.isfinite(given[:, at]), at]
        spans = [inputs.span(at), np.ptp(cuts) if len(cuts) >= FEWEST_THRESHOLDS else 0]
        if not max(spans) or max(*spans, np.ptp(cuts)) >= FEWEST_FLOATS * step:
            continue
        if _on_grid(learned, 10.0 ** np.ceil(np.log10(step))) or _far_apart(cells, step):
            continue
        # Float32 readings are exact, unless a scaler worked on them in a type that it does not record.
        if _on_grid(learned, step / 2) and (inputs.is_unscaled(at) or len(cells)):
            continue
        raise too_fine(column.name, f"near {np.abs(cuts).max():.7g} it moves in steps of {step:.2g}")


def too_fine(name: str, detail: str) -> InputError:
    return InputError(
        f"The model needs more digits of column {name!r} than the board's float has: {detail}. Nothing "
        "was imported, since its answers would differ. Train on whole numbers (such as degrees times "
        "10,000,000) and use the input type int32, or subtract a nearby value from the column first."
    )


def _on_grid(learned: np.ndarray, step: float) -> bool:
    """Whether sums, extremes and midpoints show that the readings were multiples of `step`."""
    multiples = 2 * learned / step
    return bool(np.mean(np.abs(multiples - np.rint(multiples)) < GRID_SLACK) > 0.8)


def _far_apart(cells: np.ndarray, step: float) -> bool:
    """Whether the user's rows repeat a few values that a float32 holds well apart."""
    distinct = np.unique(cells)
    return 1 < len(distinct) <= len(cells) / 2 and np.diff(distinct).min() > 4 * step
