"""Michalski's AQ15: consistent rules cover each class, each found by a beam search from a seed row."""

from __future__ import annotations

import functools
import math
from dataclasses import replace

import numpy as np

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.jit import job_of
from treegen.learn.budget import Limits
from treegen.learn.options import Options
from treegen.model.conditions import Condition
from treegen.model.model import Model
from treegen.progress import progress_bar
from treegen.rough.rules.all_rules import voting_by_counts
from treegen.rough.rules.examples import Examples
from treegen.rough.rules.row_sets import as_bits, as_rows, index_rows, select
from treegen.rough.rules.star import NEGATIVE, best_rule, distances
from treegen.rough.rules.voting import RuleWeights, Vote, as_rules, fit_to, tests_that_fit, with_rules

BEAM = 3
MAX_BEAM = 1000
STEPS_PER_CELL = 300  # roughly, for each rule of the beam
TALL = 20_000  # rows; a taller table gets a beam of 1
COVERS = 3  # times that each row is to be covered; more rules outvote the accidents of a seed
ENOUGH = 1000  # rules; past these no further cover is begun
SURPLUS = 4  # the search stops once its rules would fill the flash this many times over


def learn_aq15(table: Table, options: Options) -> Model:
    beam = (BEAM if len(table) <= TALL else 1) if options.beam is None else options.beam
    if not 1 <= beam <= MAX_BEAM:
        raise InputError(f"The beam must hold from 1 to {MAX_BEAM:,} rules, not {beam}.")
    examples = Examples(table, options, "aq15")
    limits = Limits.of(options)
    with job_of(table.x.size * beam * STEPS_PER_CELL):
        votes, room = _Search(examples, beam).cover(np.random.default_rng(options.seed), limits)
    if sum(vote.tests for vote in votes) < 1.5 * room:  # or there is no need to price them all
        model = with_rules(examples, *voting_by_counts(examples, as_rules(examples, votes)))
        if limits.allow(model):
            return model
    weights = RuleWeights(examples, [replace(vote, weight=0) for vote in votes])
    weights.settle(4)
    return fit_to(weights, limits, room)


class _Search:
    def __init__(self, examples: Examples, beam: int) -> None:
        self._examples = examples
        self._beam = beam
        self._y = examples.table.y
        self._index = index_rows(examples.table.x)
        # Where each value lies in its column, from 0 to 1; distances in it ignore units and outliers.
        places = np.take_along_axis(self._index.starts, self._index.codes, axis=1) / len(self._y)
        self._places = places.astype("f4")
        self._nominal = np.array([column.is_nominal for column in examples.table.schema.inputs])
        self._condition = functools.cache(self._as_condition)

    def cover(self, rng: np.random.Generator, limits: Limits) -> tuple[list[Vote], float]:
        """The rules and, if they are many, about how many of their tests the flash holds."""
        found: dict[tuple[tuple[Condition, ...], int], Vote] = {}
        tests = 0
        room = math.inf
        order = rng.permuted(np.tile(np.arange(len(self._y)), (COVERS, 1)), axis=1)
        with progress_bar("Covering the classes", order.size) as report:
            for lap, seeds in enumerate(order):
                uncovered = np.ones(len(self._y), bool)
                for done, seed in enumerate(seeds.tolist()):
                    if not uncovered[seed]:
                        continue
                    vote = self._rule(seed, uncovered)
                    uncovered[vote.rows[self._y[vote.rows] == vote.label]] = False
                    if vote.conditions and found.setdefault((vote.conditions, vote.label), vote) is vote:
                        tests += vote.tests
                        if len(found) == ENOUGH:
                            room = tests_that_fit(self._examples, list(found.values()), limits)
                    if tests >= SURPLUS * room:
                        return list(found.values()), room
                    report(lap * len(seeds) + done)
                if len(found) >= ENOUGH:
                    break
        return list(found.values()), room

    def _rule(self, seed: int, uncovered: np.ndarray) -> Vote:
        """The best rule for a seed, with one condition a column. Its weight is its rows of that class."""
        label = int(self._y[seed])
        distance = distances(self._places, self._nominal, seed)
        is_positive = self._y == label
        is_negative = ~is_positive & (distance > 0)  # no rule can exclude the seed's twins
        groups = np.array([as_bits(rows) for rows in (is_negative, is_positive, is_positive & uncovered)])
        merged: dict[int, Condition] = {}
        covered = as_bits(np.ones(len(self._y), bool))
        if groups[NEGATIVE].any():
            for descriptor in best_rule(self._index, self._nominal, seed, groups, distance, self._beam):
                select(self._index, descriptor, covered.copy(), covered)
                new = self._condition(*descriptor.tolist())
                merged[new.feature] = merged[new.feature] & new if new.feature in merged else new
        rows = as_rows(covered)
        conditions = tuple(merged[feature] for feature in sorted(merged))
        return Vote(conditions, label, rows, int(is_positive[rows].sum()))

    def _as_condition(self, column: int, low: int, end: int, outside: int) -> Condition:
        gap = self._index.gap[column]
        if self._nominal[column]:
            every = frozenset(range(len(self._examples.table.schema.inputs[column].levels or ())))
            inside = frozenset(map(int, self._index.values[column, low:end]))
            if (low, end) == (0, gap) and self._index.starts[column, gap] < len(self._y):
                inside = every  # it asks only whether the value is known
            found = Condition(column, levels=every - inside if outside else inside, missing=bool(outside))
        elif outside:
            found = Condition(column, low=math.inf, missing=True)
        else:
            above = self._cut(column, low) if low else None
            found = Condition(column, above, self._cut(column, end) if end < gap else math.inf)
        return self._examples.condition(found)

    def _cut(self, column: int, code: int) -> float:
        """The threshold halfway between a code's value and the one below."""
        below, above = self._index.values[column, code - 1 : code + 1]
        return float(self._examples.model.input_type.halfway(below, above))
