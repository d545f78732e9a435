"""Turning a source's floating-point leaves into the integers that a board adds."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np

from treegen.errors import InputError
from treegen.interop.importers.source import Source
from treegen.model.model import Model
from treegen.model.tree import LEAF, Tree

MAX_TOTAL = 2**31 - 1
MAX_DENOMINATOR = 10**6
LONE_TREE_UNITS = 2**16 - 2


class Scores(NamedTuple):
    trees: list[Tree]
    bias: tuple[int, ...]
    scale: float
    tolerance: float
    link: Literal["share", "softmax"] = "share"


def whole_scores(source: Source) -> Scores:
    if isinstance(own := source.leaves, Model):
        return Scores(list(own.trees), own.bias, own.scale, own.tolerance, own.link)
    trees = [replace(t, scores=np.where(t.feature[:, None] == LEAF, t.scores, 0)) for t in source.trees]
    if not (np.isfinite(source.bias).all() and all(np.isfinite(tree.scores).all() for tree in trees)):
        raise InputError(
            "The model has an infinite or NaN score. Check that its targets are finite and vary."
        )
    if source.leaves == "terms":
        return _fixed_point(source, trees)
    return _lone_tree(trees[0]) if len(trees) == 1 else _votes(trees)


def _lone_tree(tree: Tree) -> Scores:
    """With nothing to add up, each leaf need only keep its winner and its proportions."""
    leaves = tree.leaves
    shares = tree.scores
    winner = shares[leaves].argmax(axis=1)
    counts = None if tree.counts is None else np.where(shares % 1 == 0, shares, tree.counts)
    if counts is not None and _are_whole(counts) and (counts[leaves].argmax(axis=1) == winner).all():
        scores = counts
    else:
        scores = np.rint(shares * LONE_TREE_UNITS)
        scores[leaves, winner] += scores[leaves].argmax(axis=1) != winner
    return Scores([replace(tree, scores=scores.astype("i4"))], (0,) * shares.shape[1], 1.0, 0.0)


def _are_whole(counts: np.ndarray) -> bool:
    return bool(counts.max() <= MAX_TOTAL and (counts % 1 == 0).all())


def _votes(trees: list[Tree]) -> Scores:
    units = _units_per_vote(trees)
    rounded, error = _rounded(trees, 1 / units)
    # Shares such as 1/3 are not exact in the source either, and its rounding decides some of its ties.
    inexact = any((tree.scores * 2**20 % 1).any() for tree in trees)
    tolerance = error.max() / len(trees) + inexact * len(trees) * np.finfo("f8").eps
    return Scores(rounded, (0,) * len(error), 1 / (units * len(trees)), float(tolerance))


def _units_per_vote(trees: list[Tree]) -> int:
    """Return the shares' common denominator, which keeps ties exact: 1 when every leaf is pure.

    Where that is too large: the largest multiple that fits of the denominators that ties come from.
    """
    limit = MAX_TOTAL // len(trees)
    units = 1
    exact = True
    denominators = set()
    for share in np.unique(np.concatenate([np.unique(tree.scores) for tree in trees])).tolist():
        fraction = Fraction(share).limit_denominator(MAX_DENOMINATOR)
        if math.isclose(fraction, share, rel_tol=1e-15):
            denominators.add(fraction.denominator)
        else:
            exact = False
    for denominator in sorted(denominators):
        if math.lcm(units, denominator) <= limit:
            units = math.lcm(units, denominator)
        else:
            exact = False
    return units if exact else limit // units * units


def _fixed_point(source: Source, trees: list[Tree]) -> Scores:
    """Round the scores to the finest power of two at which no total can overflow."""
    reach = np.abs(source.bias) + sum(np.abs(tree.scores).max(axis=0) for tree in trees)
    terms = 1 + sum(tree.scores.any(axis=0).astype(int) for tree in trees)
    # A classifier's totals get half the range, so that the lead of one over another fits too.
    room = (MAX_TOTAL if source.classes is None else MAX_TOTAL // 2) - len(trees) - 2
    scale = 2.0 ** math.ceil(math.log2(max(reach.max(), 1e-30) / room))
    rounded, error = _rounded(trees, scale)
    bias = np.rint(source.bias / scale)
    bias[-1] += source.ties_go_up
    # The source rounds at each addition, and again when it turns margins into probabilities.
    drift = np.finfo(source.precision).eps * ((terms + 1) * reach / 2 + (source.classes is not None))
    tolerance = error + np.abs(bias * scale - source.bias) + drift
    return Scores(
        rounded,
        tuple(map(int, bias)),
        scale,
        float(tolerance.max()),
        "softmax" if source.classes else "share",
    )


def _rounded(trees: list[Tree], unit: float) -> tuple[list[Tree], np.ndarray]:
    """Return the trees in whole units, and the most by which that can move each total."""
    rounded = [replace(tree, scores=_nearest(tree.scores / unit)) for tree in trees]
    errors = [np.abs(new.scores * unit - old.scores).max(axis=0) for new, old in zip(rounded, trees)]
    return rounded, np.sum(errors, axis=0)


def _nearest(values: np.ndarray) -> np.ndarray:
    """Halves go up, even when a float holds them a little low, so that a board can round a share alike."""
    return np.floor(values + (0.5 + 1e-6)).astype("i4")
