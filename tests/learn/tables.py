"""Seeded tables, each with one kind of thing to learn."""

import numpy as np
import pandas as pd

from treegen.data.read.tables import table_from
from treegen.model.quality import assess


def slanted(rows=400, seed=0):
    """The class is which of two readings is larger, while both drift together."""
    random = np.random.default_rng(seed)
    x = (random.integers(0, 2000, (rows, 1)) + random.integers(0, 60, (rows, 4))) / 10
    return table_from(x, np.where(x[:, 0] > x[:, 1], "left", "right"))


def boxes(rows=600, seed=0, noise=0.0):
    """Three classes from thresholds on two of five whole-number columns."""
    random = np.random.default_rng(seed)
    x = random.integers(0, 100, (rows, 5))
    y = (x[:, 0] > 40) * (1 + (x[:, 1] > 70))
    return table_from(x, np.where(random.random(rows) < noise, random.integers(0, 3, rows), y))


def waves(rows=600, seed=0):
    random = np.random.default_rng(seed)
    x = random.random((rows, 4))
    y = 500 + 10 * np.sin(6 * x[:, 0]) + 8 * x[:, 1] * x[:, 2] + random.normal(0, 0.5, rows)
    return table_from(x, y, task="regression")


def messy(rows=500, seed=0, classes=3):
    """Levels, telling gaps, a constant column and an empty one. No classes is regression."""
    random = np.random.default_rng(seed)
    colour, size, load = (
        random.integers(0, 9, rows),
        random.normal(0, 1, rows),
        random.integers(-50, 50, rows),
    )
    is_gap = random.random(rows) < 0.2
    frame = pd.DataFrame(
        {
            "colour": [None if code == 8 else f"c{code}" for code in colour],
            "size": np.where(is_gap, np.nan, size),
            "load": load,
            "spare": random.normal(0, 1, rows),
            "flag": random.integers(0, 2, rows),
            "same": 7,
            "empty": np.nan,
        }
    )
    score = (colour % 3 == 2) + np.where(is_gap, 0, size > -0.5) + (load > 10)
    if not classes:
        return table_from(frame, score * 1.5, task="regression")
    return table_from(frame, score % classes)


def accuracy(model, table):
    return assess(model, table).accuracy
