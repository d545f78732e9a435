"""Fitting one blended model within a budget: a linear score over many features, and a small forest on a few.

The linear score is the better guide on few examples, and the forest where a class has several forms. Their
votes are added, which is nearly always as good as the better of the two.
"""

from __future__ import annotations

import functools
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treegen.data.splits.holdout import with_ranges
from treegen.data.table import Table
from treegen.errors import DoesNotFit
from treegen.learn.budget import Limits
from treegen.learn.grow.targets import empty_model, row_weights
from treegen.learn.options import Options
from treegen.learn.trees.forest import learn_forest
from treegen.learn.windows import ridge
from treegen.learn.windows.choice import forward, ranks, usable
from treegen.learn.windows.pool import Pool
from treegen.learn.windows.pricing import Pricer, is_within
from treegen.model.model import Model
from treegen.model.tree import Tree, TreeBuilder
from treegen.progress import quietly
from treegen.signals.blend import BYTE, FRACTION, MOST_SHIFT, Blend, Term, scaled
from treegen.signals.windows import Window

MOST_TERMS = 480
LEAST_TERMS = 12
STEP = 0.8  # of the terms stay at each step of the thinning
TERM_BYTES = 12  # beside its weights; a rough figure, for weighing a kind's code against terms
FOREST_SHARE = 0.13  # of the flash
MOST_FOREST_BYTES = 4000
FOREST_FEATURES = 12
TREES = 7
VOTE = 4  # what one tree adds
LEAD_WEIGHT = 1.5  # a lead of 1 in the linear score is worth this many times all the forest's votes
LEADS = (0, 0.08, 0.17, 0.28, 0.42, 0.6)  # the steps in which a class loses votes as it falls behind
LEAD_UNIT = 128  # a lead of 1 is at least this, as an input
SPREAD = 16  # a term's standard deviation is from this to twice this, as a byte


@dataclass(frozen=True, eq=False)
class BlendFitter:
    """Learns from some of the pool's rows. What does not depend on the budget is worked out once."""

    pool: Pool
    rows: np.ndarray
    pricer: Pricer
    options: Options

    @functools.cached_property
    def _table(self) -> Table:
        return self.pool.rows.take(self.rows)

    @functools.cached_property
    def _z(self) -> np.ndarray:
        return ridge.standardized(self._table.x)

    @functools.cached_property
    def _targets(self) -> np.ndarray:
        return self.pool.targets(self.rows)

    @functools.cached_property
    def _shortlist(self) -> np.ndarray:
        """The best terms, of those whose samples can be kept in the RAM."""
        among = np.array(usable(self.pricer))
        window = self.pricer.window
        room = self.pricer.allowed.ram / window.number_type.size
        if window.running:
            among = among[[window.inputs[at].reach * len(window.channels) < room / 3 for at in among]]
        elif (channels := max(0, room - 130) // window.size) < len(window.channels):
            credit = np.zeros(len(window.channels))
            best = ridge.thinned(self._z, self._targets, among, MOST_TERMS)
            for at, importance in zip(best, ridge.importances(self._z[:, best], self._targets)):
                credit[list(window.inputs[at].sources)] += importance
            kept = set(np.argsort(-credit)[: int(channels)].tolist())
            among = among[[kept.issuperset(window.inputs[at].sources) for at in among]]
        return ridge.thinned(self._z, self._targets, among, MOST_TERMS)

    def fit(self, limits: Limits) -> Model:
        """Return the model with the most terms that keeps the limits, or raise DoesNotFit."""
        pricer = replace(self.pricer, limits=limits)
        forest_bytes = min(MOST_FOREST_BYTES, round(FOREST_SHARE * (limits.flash or 2**20)))
        rough = pricer.allowed._replace(flash=pricer.allowed.flash - forest_bytes)
        terms = self._shortlist
        while len(terms) >= LEAST_TERMS and not is_within(pricer.price_of(self._window(terms, [])), rough):
            terms = self._fewer(terms, STEP, [])
        if len(terms) < LEAST_TERMS:
            raise DoesNotFit("There is no room for a blend.")
        shown, forest = self._forest(terms, pricer, forest_bytes)
        while len(terms) >= LEAST_TERMS:
            model = self._model(terms, shown, forest)
            assert model.window
            price = pricer.price_of(model.window)
            cost = limits.cost(model) if is_within(price, pricer.allowed) else None
            if limits.holds(cost):
                return model
            over = cost.flash / limits.flash - 1 if cost and limits.flash else 0.05
            terms = self._fewer(terms, max(STEP, 1 - 1.5 * over), shown)
        raise DoesNotFit("There is no room for a blend.")

    def _fewer(self, terms: np.ndarray, share: float, pinned: list[int]) -> np.ndarray:
        """Drop the weakest terms, or the whole kind that least repays its code."""
        importances = ridge.importances(self._z[:, terms], self._targets)
        importances[np.isin(terms, pinned)] = np.inf
        order = np.argsort(-importances, kind="stable")
        keep = min(len(terms) - 1, int(share * len(terms)))
        kinds = np.array([type(self.pool.features[at]) for at in terms])
        term_bytes = TERM_BYTES + self._targets.shape[1]
        returns = {
            kind: importances[kinds == kind].sum() / (count + (kind.work.flash + 100) / term_bytes)
            for kind, count in Counter(kinds).items()
        }
        worst = min(returns, key=returns.__getitem__)
        if len(returns) > 1 and returns[worst] < importances[order[keep]] and share == STEP:
            return terms[kinds != worst]
        return terms[np.sort(order[:keep])]

    def _forest(self, terms: np.ndarray, pricer: Pricer, flash: int) -> tuple[list[int], tuple[Tree, ...]]:
        """Return a few of the terms, and trees that number them from 0."""
        most = min(FOREST_FEATURES, len(terms) // 3)
        values = ranks(self._table.x[:, terms])
        shown = forward(self.pool, values, self._targets, [], pricer, terms.tolist(), most, most).inputs
        schema = self._table.schema
        plain = replace(schema, inputs=tuple(schema.inputs[at] for at in shown), window=None)
        table = replace(self._table, schema=plain, x=self._table.x[:, shown].astype("f8"))
        options = replace(self.options, ntree=TREES, flash=flash, max_cycles=None, jobs=1)
        try:
            with quietly():
                return shown, learn_forest(table, options).trees if shown else ()
        except DoesNotFit:
            return [], ()

    def _window(self, terms: np.ndarray, shown: list[int]) -> Window:
        inputs = shown
        if self.pricer.window.running:
            inputs = [*shown, *(at for at in terms.tolist() if at not in shown)]
        features = [self.pool.features[at] for at in terms]
        blend, _ = fit_blend(features, self._table.x[:, terms], self._table, self.options)
        return replace(self.pricer.subset(inputs), blend=blend)

    def _model(self, terms: np.ndarray, shown: list[int], forest: tuple[Tree, ...]) -> Model:
        window = self._window(terms, shown)
        features = [self.pool.features[at] for at in terms]
        _, unit = fit_blend(features, self._table.x[:, terms], self._table, self.options)
        rows = pool_rows(self.pool, window, self.rows)
        votes = tuple(replace(tree, scores=tree.scores * VOTE) for tree in forest)
        steps = tuple(
            _steps(rows, len(window.inputs), label, unit) for label in range(self._targets.shape[1])
        )
        empty = empty_model(with_ranges(rows), self.options, "blend")
        return replace(empty, trees=votes + steps, link="softmax")


def pool_rows(pool: Pool, window: Window, rows: np.ndarray) -> Table:
    """Return rows of the pool as a window's inputs, without computing any feature again."""
    assert window.blend
    table = pool.rows.take(rows)
    places = pool.window.places
    leads = window.blend.leads(table.x[:, [places[term.feature] for term in window.blend.terms]])
    x = np.hstack([table.x[:, [places[feature] for feature in window.inputs]], leads]).astype("f8")
    return replace(table, schema=window.schema(table.schema), x=x)


def fit_blend(features: list[Any], x: np.ndarray, table: Table, options: Options) -> tuple[Blend, float]:
    """Return the blend in integers, and what a lead of 1 comes to in them."""
    centres = np.rint(x.mean(axis=0)).astype("i8").clip(-(2**31) + 1)
    shifts = np.log2(np.maximum(x.std(axis=0) * FRACTION / SPREAD, 1)).astype("i8").clip(max=31)
    z = scaled(x, centres, shifts).astype("f4")
    roots = np.sqrt(row_weights(table, options)).astype("f4")[:, None]
    means = (z * roots**2).mean(axis=0)
    spreads = np.maximum(z.std(axis=0), SPREAD / 2)
    targets = np.eye(len(table.schema.classes), dtype="f4")[table.y]
    priors = (targets * roots**2).mean(axis=0)
    weights = ridge.ridge_weights(
        (z - means) / spreads * roots, (targets - priors) * roots, ridge.FINAL_RIDGE
    )
    weights /= spreads[:, None]
    unit = min(BYTE / max(float(np.abs(weights).max()), 1e-12), LEAD_UNIT * 2.0**MOST_SHIFT)
    whole = np.rint(weights * unit).astype("i8")
    shift = int(np.clip(np.log2(unit / LEAD_UNIT), 0, MOST_SHIFT))
    bias = np.rint((priors * unit - means @ whole) / 2**shift).astype("i8").clip(-32767, 32767)
    terms = map(Term, features, centres.tolist(), shifts.tolist(), map(tuple, whole.tolist()))
    return Blend(tuple(terms), tuple(bias.tolist()), shift), unit / 2**shift


def _steps(rows: Table, first: int, label: int, unit: float) -> Tree:
    """A chain of tests that gives a class fewer votes the further its linear score is behind the best."""
    classes = len(rows.schema.classes)
    leads = rows.x[:, first + label]
    middles = [0, *(np.add(LEADS[:-1], LEADS[1:]) / 2), LEADS[-1] * 1.4]
    votes = np.rint((middles[-1] - np.array(middles)) * LEAD_WEIGHT * TREES * VOTE).astype(int)
    builder = TreeBuilder()

    def add(vote: int, reached: np.ndarray) -> int:
        counts = np.bincount(rows.y[reached], minlength=classes)
        return builder.add(vote * (np.arange(classes) == label), counts.sum(), counts)

    reached = np.ones(len(rows), bool)
    node = add(0, reached)
    for step in reversed(range(len(LEADS))):
        threshold = -1 - round(LEADS[step] * unit)
        behind = add(votes[step + 1], reached & (leads <= threshold))
        reached &= leads > threshold
        ahead = add(votes[step], reached)
        builder.split(node, first + label, behind, ahead, threshold=threshold)
        node = ahead
    return builder.build()
