"""From a model to a program: choosing how to tally, and making the scores as small as they can be."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from treegen.codegen.program import Gain, Node, Program, Result
from treegen.codegen.simplify import Simplifier
from treegen.model.model import Model

LATE_TREE_SHARE = 0.3  # a guess at how often a vote is still open once a majority could have formed


def lower(model: Model, keep_scores: bool = False) -> Program:
    """The program that answers as the model does or, with `keep_scores`, that gives all its totals."""
    tables = [tree.scores[tree.leaves].astype("i8") for tree in model.trees]
    start = np.array(model.bias, "i8")
    result: Result
    if keep_scores or model.schema.is_regression:
        result, (tables, start) = "scores" if keep_scores else "total", _from_zero(tables, start)
    elif len(tables) == 1:
        result, tables = "leaf", [np.eye(len(start), dtype="i1")[(tables[0] + start).argmax(axis=1)]]
    else:
        result, tables, start = _contest(tables, start)

    simplifier, trees, totals = Simplifier(model), [], start.tolist()
    for tree, table in zip(model.trees, tables):
        root = simplifier.simplify(tree, dict(zip(tree.leaves.tolist(), _gains(table))))
        if root.test or result == "leaf":
            trees.append(root)
        else:
            for output, amount in root.gain:
                totals[output] += amount

    if result in ("sign", "highest"):
        trees.sort(key=lambda root: (-_most(root), _expected_tests(root)))  # settle the answer early
        if (answer := _foregone(result, trees, totals)) is not None:
            result, trees, totals = "leaf", [Node(0, 1, ((answer, 1),))], [0] * len(model.bias)
        elif result == "highest":
            totals = (np.array(totals) - min(totals)).tolist()
            if all(_most(root) == _most(trees[0]) for root in trees):
                for node in (node for root in trees[len(trees) // 2 + 1 :] for node in root.walk()):
                    node.share *= LATE_TREE_SHARE
    return Program(
        model.input_type, len(model.schema.inputs), model.sums, tuple(trees), result, tuple(totals)
    )


def _from_zero(tables: Sequence[np.ndarray], start: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """Move what every leaf of a tree adds into the start, which leaves no score negative."""
    floors = [table.min(axis=0) for table in tables]
    return [table - floor for table, floor in zip(tables, floors)], start + sum(floors)


def _contest(tables: list[np.ndarray], start: np.ndarray) -> tuple[Result, list[np.ndarray], np.ndarray]:
    """Only the highest total matters, so any change that keeps the order is allowed."""
    tables, start = _from_zero(tables, start)
    tables = [table - table.min(axis=1, keepdims=True) for table in tables]
    plain_votes = all(np.ptp(table.sum(axis=1)) == 0 for table in tables)
    if len(start) == 2 and not plain_votes:
        margins, lead = _from_zero([np.diff(table) for table in tables], np.diff(start))
        if sum(int(margin.max()) for margin in margins) < 2**32:
            unit = _common_factor(margins)
            return "sign", [margin // unit for margin in margins], (lead - 1) // unit
    start = start - start.min()
    unit = _common_factor([*tables, start])
    return "highest", [table // unit for table in tables], start // unit


def _common_factor(tables: Sequence[np.ndarray]) -> int:
    return math.gcd(*(int(np.gcd.reduce(table, axis=None)) for table in tables)) or 1


def _gains(table: np.ndarray) -> list[Gain]:
    gains: list[Gain] = [()] * len(table)
    rows, outputs = np.nonzero(table)
    for row, pair in zip(rows.tolist(), zip(outputs.tolist(), table[rows, outputs].tolist())):
        gains[row] += (pair,)
    return gains


def _most(root: Node) -> int:
    return max(sum(amount for _, amount in node.gain) for node in root.walk())


def _expected_tests(root: Node) -> float:
    return sum(node.share for node in root.walk() if node.test)


def _foregone(result: Result, trees: Sequence[Node], totals: Sequence[int]) -> int | None:
    """The answer, if the trees cannot change it."""
    if result == "highest":
        return None if trees else int(np.argmax(totals))
    return 1 if totals[0] >= 0 else 0 if totals[0] + sum(map(_most, trees)) < 0 else None
