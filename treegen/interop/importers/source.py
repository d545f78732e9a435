"""Another library's model, as its reader found it: before thresholds and scores are fitted to a board."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from treegen.data.table import Label
from treegen.model.tree import Tree


def as_float32(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return values.astype("f4").astype("f8")


@dataclass(frozen=True, eq=False)
class Source:
    """The trees have floating-point scores, and test `sees(features) <= threshold` or category codes."""

    kind: str
    trees: Sequence[Tree]
    bias: np.ndarray
    # What leaves hold: class probabilities to average, or numbers to add (margins, or a regressor's value).
    leaves: Literal["shares", "terms"]
    classes: tuple[Label, ...] | None  # None for a regressor
    width: int
    names: Sequence[str] | None
    predict: Callable[[Any], np.ndarray]  # the library's own, to check against
    predict_proba: Callable[[Any], np.ndarray] | None = None
    sees: Callable[[np.ndarray], np.ndarray] = as_float32  # what it makes of a number; never decreasing
    precision: str = "f8"  # the type that it adds scores in
    ties_go_up: bool = False  # a margin of exactly 0 means the second class
    categories: Mapping[int, tuple[Label, ...]] = field(default_factory=dict)  # by feature, in code order
    takes_frames: bool = False  # it wants categories as pandas columns, not as numbers
    saw_missing: frozenset[int] = frozenset()  # features that had gaps in training, as far as it shows
    gap: tuple[float, float] | None = None  # the numbers from one to the other count as missing too


def one_output(values: np.ndarray, output: int, outputs: int) -> np.ndarray:
    """(nodes, outputs) scores for a tree that adds to one total."""
    scores = np.zeros((len(values), outputs))
    scores[:, output] = values
    return scores


def margin_outputs(margins: int, classes: Sequence[Label] | None) -> tuple[range, int]:
    """The total that each margin goes to, and the number of totals. A lone margin is the second class's."""
    outputs = 1 if classes is None else len(classes)
    return range(outputs - margins, outputs), outputs
