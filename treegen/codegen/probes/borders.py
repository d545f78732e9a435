"""Pairs of nearly equal rows with different answers, found by bisection.

A small change to a weight or a prototype moves a border a little, and so changes the answer on one of a pair.
"""

from __future__ import annotations

import numpy as np

from treegen.data.input_types import FLOAT_MAX
from treegen.model.model import Model

PAIRS = 1500
HALVINGS = 24


def border_rows(model: Model, rows: np.ndarray) -> np.ndarray:
    """Coded rows on the lines between those of `rows` whose answers differ."""
    rng = np.random.default_rng(0)
    answers = model.answers(rows)
    # Each answer gets the same share of the ends, however few of the rows give it.
    _, kinds, counts = np.unique(answers, return_inverse=True, return_counts=True)
    first, last = rng.choice(len(rows), (2, PAIRS), p=1 / counts[kinds] / len(counts))
    differ = answers[first] != answers[last]
    starts = rows[first[differ]]
    ends = rows[last[differ]]
    wanted = answers[first[differ]]
    # Each input moves at its own moment, so that neighbours on a line differ in only one of them.
    moments = rng.random(starts.shape)
    is_number = np.array([not column.is_nominal for column in model.schema.inputs])
    slides = is_number & (np.abs(starts) <= FLOAT_MAX) & (np.abs(ends) <= FLOAT_MAX)

    @np.errstate(all="ignore")
    def between(shares: np.ndarray) -> np.ndarray:
        slid = starts + shares * (ends - starts)
        slid = slid.astype("f4") if model.input_type.is_float else np.floor(slid + moments)
        return np.where(slides, slid, np.where(shares > moments, ends, starts))

    near, far = np.zeros((len(starts), 1)), np.ones((len(starts), 1))
    for _ in range(HALVINGS if len(starts) else 0):
        middle = (near + far) / 2
        same = (model.answers(between(middle)) == wanted)[:, None]
        near = np.where(same, middle, near)
        far = np.where(same, far, middle)
    return np.unique(np.concatenate([between(near), between(far)]), axis=0)
