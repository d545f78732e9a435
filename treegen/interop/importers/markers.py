"""Numbers that a source reads as missing, such as -999 or 0, spelled out as ordinary tests."""

from __future__ import annotations

from enum import Enum, auto

import numpy as np

from treegen.data.input_types import InputType
from treegen.interop.importers.source import as_float32, refusal
from treegen.model.tree import Tree, TreeBuilder

MAX_GROWTH = 30


class Side(Enum):
    BELOW = auto()
    MARKED = auto()
    ABOVE = auto()


def with_markers(
    trees: list[Tree], gaps: dict[int, tuple[float, float]], input_type: InputType
) -> list[Tree]:
    """Return trees in which the values in each input's gap go the way of a missing value."""
    bounds = {}
    for at, gap in gaps.items():
        low, high = as_float32(np.array(gap)) if input_type.is_float else gap
        before, last = input_type.round_down(np.array([np.nextafter(low, -np.inf), high]))
        if before < last:
            bounds[at] = (before, last)
    return [_spelled_out(tree, bounds) for tree in trees] if bounds else trees


def _spelled_out(tree: Tree, bounds: dict[int, tuple[float, float]]) -> Tree:
    """Where a threshold would send a marker the wrong way, first ask whether the value is the marker."""
    builder = TreeBuilder()
    waiting: list[tuple[int, int, dict[int, Side]]] = []

    def add(node: int) -> int:
        return builder.add(
            tree.scores[node], tree.rows[node], None if tree.counts is None else tree.counts[node]
        )

    def visit(node: int, known: dict[int, Side]) -> int:
        while (side := known.get(at := tree.feature[node])) is not None:
            before, last = bounds[at]
            if side is Side.MARKED:
                node = tree.left[node] if tree.missing_left[node] else tree.right[node]
            elif side is Side.BELOW and tree.threshold[node] >= before:
                node = tree.left[node]
            elif side is Side.ABOVE and tree.threshold[node] <= last:
                node = tree.right[node]
            else:
                break
        waiting.append((add(node), node, known))
        return waiting[-1][0]

    def misroutes(node: int) -> bool:
        before, last = bounds[tree.feature[node]]
        return tree.threshold[node] < last if tree.missing_left[node] else tree.threshold[node] > before

    visit(0, {})
    for new, node, known in waiting:
        at = tree.feature[node]
        if len(waiting) > MAX_GROWTH * len(tree):
            raise refusal(
                f"a number that means missing, in trees that would grow {MAX_GROWTH} times to test for it,",
                "Train with NaN for missing values.",
            )
        if at in bounds and at not in known and misroutes(node):
            (before, last) = bounds[at]
            rest = add(node)
            below, marked, above = (visit(node, known | {at: side}) for side in Side)
            builder.split(new, at, below, rest, threshold=before)
            builder.split(rest, at, marked, above, threshold=last, missing_left=True)
        elif at >= 0:
            builder.split(
                new,
                at,
                visit(tree.left[node], known),
                visit(tree.right[node], known),
                threshold=tree.threshold[node],
                levels=tree.levels.get(node),
                missing_left=tree.missing_left[node],
            )
    return builder.build()
