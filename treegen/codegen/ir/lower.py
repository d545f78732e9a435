"""From a model to a program: choosing how to tally, and making the scores as small as they can be."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from treegen.codegen.ir.program import Gain, Node, Program, Result
from treegen.codegen.ir.simplify import Simplifier
from treegen.codegen.ir.soft_votes import find_soft_votes
from treegen.model.model import Model

# Guesses at how trees vote. They only decide which splits count as busy.
USUAL_ACCURACY = 0.8
BEST_ACCURACY = 0.88
INDEPENDENCE = 2  # the lower, the more the trees are wrong on the same rows


def lower(model: Model, keep_scores: bool = False) -> Program:
    """The program that answers as the model does or, with `keep_scores`, that gives all its totals."""
    tables = [tree.scores[tree.leaves].astype("i8") for tree in model.trees]
    start = np.array(model.bias, "i8")
    soft_votes = find_soft_votes(model)
    result: Result
    if soft_votes and (keep_scores or len(start) > 2):  # any shift would part the scores from their counts
        result = "scores" if keep_scores else "highest"
    else:
        soft_votes = None
        result, tables, start = _least_scores(model, tables, start, keep_scores)

    simplifier = Simplifier(model)
    gains = [_gains(table) for table in tables]
    trees = []
    totals = start.tolist()
    for tree, own in zip(model.trees, gains):
        root = simplifier.simplify(tree, dict(zip(tree.leaves.tolist(), own)))
        if root.test or result == "leaf":
            trees.append(root)
        else:
            for output, amount in root.gain:
                totals[output] += amount

    if result in ("sign", "highest"):
        trees.sort(key=lambda root: (-_most(root), _expected_tests(root)))  # settle the answer early
        if (answer := _foregone(result, trees, totals)) is not None:
            result = "leaf"
            trees = [Node(0, 1, ((answer, 1),))]
            totals = [0] * len(model.bias)
        elif result == "highest":
            totals = (np.array(totals) - min(totals)).tolist()
            _discount_late_trees(trees, _accuracy(model))
    program = Program(model.input_type, model.schema, model.sums, tuple(trees), result, tuple(totals))
    if not soft_votes:
        return program
    counts = dict(zip(chain(*gains), chain(*map(_gains, soft_votes.counts))))
    return replace(program, vote_units=soft_votes.units, counts=counts)


def _least_scores(
    model: Model, tables: list[np.ndarray], start: np.ndarray, keep_scores: bool
) -> tuple[Result, list[np.ndarray], np.ndarray]:
    """How to tally, and the smallest scores and start that give the same result."""
    if keep_scores:
        return "scores", *_from_zero(tables, start)
    if model.task.answer == "number":
        return "total", *_from_zero(tables, start)
    if len(tables) == 1:
        winners = (tables[0] + start).argmax(axis=1)
        return "leaf", [np.eye(len(start), dtype="i1")[winners]], start
    return _contest(tables, start)


def _discount_late_trees(trees: Sequence[Node], accuracy: float) -> None:
    """Where trees have equal votes, the later ones are often not asked, so their splits are less busy."""
    if len(set(map(_most, trees))) == 1:
        for root, chance in zip(trees, _chances_of_a_turn(len(trees), accuracy)):
            for node in root.walk():
                node.share *= chance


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
    return max(sum(amount for _, amount in gain) for gain in {node.gain for node in root.walk()})


def _expected_tests(root: Node) -> float:
    return sum(node.share for node in root.walk() if node.test)


def _accuracy(model: Model) -> float:
    counts = [tree.counts[tree.leaves] for tree in model.trees if tree.counts is not None]
    rows = sum(table.sum() for table in counts)
    return (
        min(BEST_ACCURACY, sum(table.max(axis=1).sum() for table in counts) / rows)
        if rows
        else USUAL_ACCURACY
    )


def _chances_of_a_turn(trees: int, accuracy: float) -> Iterator[float]:
    """For each tree, the chance that those before it left the vote open, by Polya's urn."""
    right = np.arange(trees // 2 + 1)
    undecided = (right == 0).astype(float)  # by the number of right votes so far
    for voted in range(trees):
        yield float(undecided.sum())
        gains = undecided * np.minimum(1, (INDEPENDENCE * accuracy + right) / (INDEPENDENCE + voted))
        undecided += np.append(0, gains[:-1]) - gains


def _foregone(result: Result, trees: Sequence[Node], totals: Sequence[int]) -> int | None:
    """The answer, if the trees cannot change it."""
    if result == "highest":
        return None if trees else int(np.argmax(totals))
    return 1 if totals[0] >= 0 else 0 if totals[0] + sum(map(_most, trees)) < 0 else None
