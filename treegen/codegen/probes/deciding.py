"""Probe rows on which one leaf or one threshold decides the answer.

In an ensemble the other trees outvote a wrong leaf on most rows that reach it. So each goal gets a row on
which the vote is as close as can be found. This is mutation-driven test generation by hill climbing.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from treegen.codegen.probes.borders import border_rows
from treegen.codegen.probes.climb import Climber, Cost
from treegen.codegen.probes.goals import Goal, coded, find_goals
from treegen.codegen.probes.nodes import Nodes
from treegen.codegen.probes.rows import probe_rows
from treegen.model import predictor
from treegen.model.model import Model

MOST_BYTES = 8_000_000  # of rows: about a minute on the virtual board
LEAST_GOALS = 2000
MOST_WALKS = 100_000_000  # down a tree, in the search for one kind of goal
CLOSE_ENOUGH = 32  # a lead of less than this part of a leaf's score counts as a tie


def deciding_rows(model: Model, most_bytes: int = MOST_BYTES) -> np.ndarray:
    """Coded rows, the same on every run. A very large model gets them for a sample of its goals."""
    rows = _for_trees(model, most_bytes)
    if (model.network or model.derived) and model.task.answer == "class":
        return np.concatenate([rows, border_rows(model, rows if len(rows) else probe_rows(model))])
    return rows


def _for_trees(model: Model, most_bytes: int) -> np.ndarray:
    width = len(model.schema.inputs)
    rng = np.random.default_rng(0)
    goals = list(find_goals(model))
    if not goals:
        return np.empty((0, width))
    most = max(LEAST_GOALS, most_bytes // (width * model.input_type.size))
    goals = [goals[at] for at in rng.permutation(len(goals))[:most]]
    search = _Search(model, Climber(model, goals, rng))
    rows = search.on_thresholds(goals)
    if len(model.trees) > 1 and len(model.bias) > 1:  # otherwise every leaf decides wherever it is reached
        leaves = {(goal.tree, goal.child): goal for goal in goals if search.nodes.is_leaf(goal)}
        rows = search.with_leaves(list(leaves.values()), rows, winning=True)
        if not search.nodes.are_votes:  # a vote can be lost, and cannot grow
            rows = search.with_leaves(list(leaves.values()), rows, winning=False)
    return coded(np.unique(rows, axis=0))


class _Search:
    def __init__(self, model: Model, climber: Climber) -> None:
        self.model = model
        self.climber = climber
        self.nodes = Nodes(model)
        self.tries = MOST_WALKS // len(model.trees)

    def on_thresholds(self, goals: Sequence[Goal]) -> np.ndarray:
        """Rows on a threshold, whose answer changes if that one test goes the other way."""
        ways = np.array([self.nodes.number(goal.tree, goal.child) for goal in goals])
        others = np.array([self.nodes.number(goal.tree, goal.sibling) for goal in goals])
        task, nodes = self.model.task, self.nodes

        def cost(which: np.ndarray, x: np.ndarray, values: np.ndarray) -> np.ndarray:
            totals = predictor.totals(self.model, x)
            leaves = nodes.walk(values, ways[which]), nodes.walk(values, others[which])
            change = nodes.scores[leaves[1]] - nodes.scores[leaves[0]]
            winners = totals.argmax(axis=1)
            before, after = _lead(totals, winners), _lead(totals + change, winners)
            far = 1 + np.maximum(after, 0) + nodes.largest * (after >= before)
            return np.where(task.answers(totals) == task.answers(totals + change), far, 0)

        rows, costs = self.climber.climb(goals, [goal.edge for goal in goals], cost, self.tries)
        return rows[np.isfinite(costs)]

    def with_leaves(self, goals: Sequence[Goal], rows: np.ndarray, winning: bool) -> np.ndarray:
        """`rows`, and more on which a leaf's class only just wins, or only just loses."""
        nodes = self.nodes
        served = self._served(rows, winning)
        goals = [goal for goal in goals if not served[nodes.number(goal.tree, goal.child)]]
        leaves = np.array([nodes.number(goal.tree, goal.child) for goal in goals], int)
        found, _ = self.climber.climb(
            goals, [g.region for g in goals], self._cost(leaves, winning), self.tries
        )
        return np.concatenate([rows, found])

    def _cost(self, leaves: np.ndarray, winning: bool) -> Cost:
        def cost(which: np.ndarray, x: np.ndarray, values: np.ndarray) -> np.ndarray:
            return self._gap(predictor.totals(self.model, x), leaves[which], winning)

        return cost

    def _served(self, rows: np.ndarray, winning: bool) -> np.ndarray:
        """By node: whether one of the rows already does for this leaf."""
        served = np.zeros(len(self.nodes.scores), bool)
        totals = predictor.totals(self.model, coded(rows))
        reached = predictor.leaves_reached(self.model, coded(rows)) + self.nodes.roots
        for leaves in reached.T:
            served[leaves[self._gap(totals, leaves, winning) == 0]] = True
        return served

    def _gap(self, totals: np.ndarray, leaves: np.ndarray, winning: bool) -> np.ndarray:
        """How far each row is from one on which its leaf's class just wins, or just loses."""
        lead = _lead(totals, self.nodes.classes[leaves])
        margin = lead if winning else -1 - lead
        size = self.nodes.sizes[leaves]
        return np.where(margin >= 0, np.maximum(margin - size // CLOSE_ENOUGH, 0), size - margin)


def _lead(totals: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """What each row's class can lose and still win. It is below 0 if the class does not win."""
    if totals.shape[1] == 1:
        return np.zeros(len(totals), int)
    rows = np.arange(len(totals))
    needed = totals + (np.arange(totals.shape[1]) < classes[:, None])  # a tie goes to the lower class
    needed[rows, classes] = np.iinfo("i4").min
    return totals[rows, classes] - needed.max(axis=1)
