"""Probe rows on which one leaf or one threshold decides the answer.

In an ensemble the other trees outvote a wrong leaf on most rows that reach it. So each goal gets a row on
which the vote is as close as can be found. This is mutation-driven test generation by hill climbing.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from treegen.codegen.probes.borders import border_rows
from treegen.codegen.probes.climb import PATIENCE, Climber, Cost
from treegen.codegen.probes.goals import MISSING, Goal, coded, find_goals
from treegen.codegen.probes.nodes import Nodes
from treegen.codegen.probes.rows import probe_rows
from treegen.jit import job_of
from treegen.model import predictor
from treegen.model.model import Model

MOST_BYTES = 8_000_000  # of rows: about a minute on the virtual board
LEAST_GOALS = 2000
MOST_WALKS = 100_000_000  # down a tree, in the search for one kind of goal
GOALS_AT_ONCE = 1024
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
    # One job, or each of its many small predictions would run as plain Python. A lone tree needs no climbing.
    climbs = 1 + PATIENCE * (len(model.trees) - 1)
    with job_of(len(goals) * climbs * np.log2(max(map(len, model.trees)))):
        search = _Search(model, Climber(model, goals, rng))
        rows = search.on_thresholds(goals)
        if len(model.trees) > 1 and len(model.bias) > 1:  # or else a leaf decides wherever it is reached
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
        keys = _keys(ways, np.array([goal.value for goal in goals]))
        order = np.argsort(keys)
        is_open = np.ones(len(goals), bool)
        found = []
        while len(batch := np.flatnonzero(is_open)[:GOALS_AT_ONCE]):
            chosen = [goals[at] for at in batch]
            cost = partial(self._flip_cost, ways[batch], others[batch])
            tries = self.tries * len(batch) // len(goals)
            rows, _ = self.climber.climb(chosen, [goal.edge for goal in chosen], cost, tries)
            found.append(rows)
            is_open[batch] = False
            # These rows lie on other thresholds too, and often decide there as well.
            values = predictor.feature_values(self.model, coded(rows))
            totals = predictor.totals(self.model, coded(rows))
            for at, tested, nodes in self.nodes.visits(values):
                seen = _keys(nodes, np.where(np.isnan(tested), MISSING, tested))
                met = order[np.searchsorted(keys, seen, sorter=order) % len(keys)]
                matches = (keys[met] == seen) & is_open[met]
                at = at[matches]
                met = met[matches]
                is_open[met[self._flip_gap(totals[at], values[at], ways[met], others[met]) == 0]] = False
        return np.concatenate(found)

    def _flip_cost(
        self, ways: np.ndarray, others: np.ndarray, which: np.ndarray, x: np.ndarray, values: np.ndarray
    ) -> np.ndarray:
        return self._flip_gap(predictor.totals(self.model, x), values, ways[which], others[which])

    def _flip_gap(
        self, totals: np.ndarray, values: np.ndarray, ways: np.ndarray, others: np.ndarray
    ) -> np.ndarray:
        """How far each row is from getting another answer if it takes the other way."""
        task = self.model.task
        nodes = self.nodes
        change = nodes.scores[nodes.walk(values, others)] - nodes.scores[nodes.walk(values, ways)]
        winners = totals.argmax(axis=1)
        before, after = _lead(totals, winners), _lead(totals + change, winners)
        far = 1 + np.maximum(after, 0) + nodes.largest * (after >= before)
        return np.where(task.answers(totals) == task.answers(totals + change), far, 0)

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
        """Say for each leaf, by node, whether one of the rows already probes it."""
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


def _keys(nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Pairs of a node and a value, as complex numbers, which numpy can sort and search."""
    return np.column_stack([nodes, values]).astype("f8").view("c16")[:, 0]


def _lead(totals: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """What each row's class can lose and still win. It is below 0 if the class does not win."""
    if totals.shape[1] == 1:
        return np.zeros(len(totals), int)
    rows = np.arange(len(totals))
    needed = totals + (np.arange(totals.shape[1]) < classes[:, None])  # a tie goes to the lower class
    needed[rows, classes] = np.iinfo("i4").min
    return totals[rows, classes] - needed.max(axis=1)
