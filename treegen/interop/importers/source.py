"""Another library's model, as its reader found it: before thresholds and scores are fitted to a board."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from treegen.data.table import Label
from treegen.errors import InputError
from treegen.model.model import Model
from treegen.model.tree import Tree

MAX_CODES = 2**15


def as_float32(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return values.astype("f4").astype("f8")


@dataclass(frozen=True)
class Usage:
    """What is known of how the user calls the source's `predict`."""

    vote: str = "soft"
    missing_value: float | None = None  # the number that the user says marks a gap
    is_sparse: bool = False  # these three describe the rows given, if any
    has_gaps: bool = False
    share_of_zeros: float = 0.0


@dataclass(frozen=True, eq=False)
class Source:
    """The trees have floating-point scores, and test `sees(features) <= threshold` or category codes."""

    kind: str
    trees: Sequence[Tree]
    bias: np.ndarray
    # What leaves hold: class probabilities to average, or numbers to add (margins, or a regressor's value),
    # or the integers of this treegen model.
    leaves: Literal["shares", "terms"] | Model
    classes: tuple[Label, ...] | None  # None for a regressor
    width: int
    names: Sequence[str] | None
    predict: Callable[[Any], np.ndarray]  # the library's own, to check against
    predict_proba: Callable[[Any], np.ndarray] | None = None
    sees: Callable[[np.ndarray], np.ndarray] = as_float32  # what it makes of a number; never decreasing
    precision: str = "f8"  # the type that it adds scores in
    ties_go_up: bool = False  # a margin of exactly 0 means the second class
    categories: Mapping[int, tuple[Label, ...]] = field(default_factory=dict)  # by feature, in code order
    open_ended: frozenset[int] = frozenset()  # features whose higher codes are categories too, not gaps
    pandas_categories: frozenset[int] = frozenset()  # features that it wants as pandas category columns
    saw_missing: frozenset[int] = frozenset()  # features that had gaps in training, as far as it shows
    gap: tuple[float, float] | None = None  # the numbers from one to the other count as missing too
    spans: Mapping[int, float] = field(default_factory=dict)  # by feature: its range in training, if recorded
    finish: Callable[[Model, np.ndarray | None], Model] | None = None  # takes the model and any given rows

    def times(self, factor: float) -> Source:
        trees = [replace(tree, scores=tree.scores * factor) for tree in self.trees]
        return replace(self, trees=trees, bias=self.bias * factor)


def labels_of(values: Iterable[Any]) -> tuple[Label, ...]:
    """Return plain Python labels; what JSON cannot hold, such as an interval or a date, becomes its text."""
    plain = (value.item() if isinstance(value, np.generic) else value for value in values)
    return tuple(value if isinstance(value, str | int | float) else str(value) for value in plain)


def label_codes(known: Sequence[Label], labels: Iterable[Any]) -> np.ndarray:
    """Return each label's place among those known; -1 for any other."""
    code_of = {label: code for code, label in enumerate(known)}
    return np.array([code_of.get(label, -1) for label in labels_of(labels)], "i4")


def one_output(values: np.ndarray, output: int, outputs: int) -> np.ndarray:
    """Return the (nodes, outputs) scores of a tree that adds to one total."""
    scores = np.zeros((len(values), outputs))
    scores[:, output] = values
    return scores


def margin_outputs(margins: int, classes: Sequence[Label] | None) -> tuple[range, int]:
    """Return each margin's total, and the number of totals. A lone margin is the second class's."""
    outputs = 1 if classes is None else len(classes)
    return range(outputs - margins, outputs), outputs


def bits_set(words: np.ndarray) -> frozenset[int]:
    """Return the members of a set that is packed into 32-bit words."""
    return frozenset(
        np.flatnonzero(np.unpackbits(words.astype("<u4").view("u1"), bitorder="little")).tolist()
    )


def code_levels(largest: int) -> tuple[int, ...]:
    """Return the levels of a categorical feature that was given as plain numbers."""
    if largest >= MAX_CODES:
        raise InputError(
            f"The model has the category code {largest:,}, and codes must be below {MAX_CODES:,}. "
            "Fit it on a pandas category column, or number the categories from 0."
        )
    return tuple(range(largest + 1))


def refusal(what: str, way_out: str) -> InputError:
    return InputError(f"treegen cannot import {what} exactly. {way_out}")
