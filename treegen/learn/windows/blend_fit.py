"""Fitting one blend within a budget: a linear score over as many features as fit, and trees that read it.

The features are chosen by recursive feature elimination: fit, drop the least useful, and fit again.
"""

from __future__ import annotations

import functools
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treegen.codegen.push.needs import Needs
from treegen.codegen.push.prices import TERM_CYCLES, feature_cycles
from treegen.data.splits.holdout import with_ranges
from treegen.data.table import Table
from treegen.errors import DoesNotFit
from treegen.learn.budget import Limits
from treegen.learn.grow.targets import empty_model, row_weights
from treegen.learn.options import Options
from treegen.learn.windows.choice import usable
from treegen.learn.windows.discriminant import fit_discriminant, importances, standardized
from treegen.learn.windows.pool import Pool
from treegen.learn.windows.pricing import Pricer
from treegen.model.model import Model
from treegen.model.tree import Tree, TreeBuilder
from treegen.signals.blend import BYTE, FRACTION, MOST_GAIN, MOST_SHIFT, Blend, Term, scaled
from treegen.signals.windows import Window

MOST_TERMS = 640
LEAST_TERMS = 12
FIRST_STEP = 0.65  # of the terms stay at each step of the thinning, down to MOST_TERMS
STEP = 0.8  # and from there on
TERM_BYTES = 12  # beside its weights; a rough figure, for weighing a kind's code against terms
KIND_BYTES = 100  # beside its own code
KIND_BAR = 0.6  # a kind goes if it returns under this share of the weakest term that would stay
OTHER_RAM = 220  # what is left for the stack and the model's inputs, in choosing which channels to keep
SPREAD = 16  # a term's standard deviation is from this to twice this, as a byte
USUAL_LEAD = 6  # log-odds; the scores are scaled so that the median training window has no more
LEAD_UNIT = 32  # a lead of 1 in log-odds is from this to twice this, as an input
LEADS = (0, 1, 2.25, 4)  # the steps in which a class loses votes as it falls behind
FURTHEST_LEAD = 6
VOTES = 4  # for a lead of 1


@dataclass(frozen=True, eq=False)
class BlendFitter:
    """Learns from some of the pool's rows. What does not depend on the flash is worked out once."""

    pool: Pool
    rows: np.ndarray
    pricer: Pricer
    options: Options

    @functools.cached_property
    def _table(self) -> Table:
        return self.pool.rows.take(self.rows)

    @functools.cached_property
    def _z(self) -> np.ndarray:
        return standardized(self._table.x)

    @functools.cached_property
    def _costs(self) -> np.ndarray:
        """Each candidate's share of the flash and of any limit on cycles."""
        allowed = self.pricer.allowed
        needs = Needs.of(self.pricer.window, ())
        cycles = np.array([TERM_CYCLES + feature_cycles(needs, feature) for feature in self.pool.features])
        flash = min(allowed.flash, self._term_bytes * MOST_TERMS)
        return self._term_bytes / flash + cycles / (allowed.cycles * self._pushes)

    @property
    def _pushes(self) -> int:
        return 1 if self.pricer.window.running else self.pool.pushes

    @property
    def _term_bytes(self) -> int:
        return TERM_BYTES + len(self._table.schema.classes)

    @functools.cached_property
    def _shortlist(self) -> np.ndarray:
        """The best terms, of those whose samples can be kept in the RAM."""
        among = np.array(usable(self.pricer), int)
        window = self.pricer.window
        room = (self.pricer.allowed.ram - OTHER_RAM) / window.number_type.size
        if window.running:
            among = among[[window.inputs[at].reach * len(window.channels) < room / 3 for at in among]]
        elif room < window.size * len(window.channels):
            credit = np.zeros(len(window.channels))
            best = self._thinned(among)
            for at, worth in zip(best, self._worths(best)):
                credit[list(window.inputs[at].sources)] += worth
            kept = set(np.argsort(-credit)[: max(0, int(room // window.size))].tolist())
            among = among[[kept.issuperset(window.inputs[at].sources) for at in among]]
        return self._thinned(among)

    def fit(self, limits: Limits) -> Model:
        """Return the model with the most terms that keeps the limits, or raise DoesNotFit."""
        pricer = replace(self.pricer, limits=limits)
        terms = self._shortlist
        while len(terms) >= LEAST_TERMS:
            window, unit = self._window(terms)
            excess = np.divide(pricer.price_of(window), pricer.allowed).max()
            if excess <= 1:  # the trees come on top
                model = self._model(window, unit)
                if limits.holds(cost := limits.cost(model)):
                    return model
                excess = cost.flash / pricer.allowed.flash if cost else 1.02
            terms = self._fewer(terms, max(STEP, excess**-1.2))
        raise DoesNotFit("There is no room for a blend.")

    def _worths(self, terms: np.ndarray) -> np.ndarray:
        return importances(self._z[:, terms], self._table.y) / self._costs[terms]

    def _thinned(self, terms: np.ndarray) -> np.ndarray:
        while len(terms) > MOST_TERMS:
            keep = max(MOST_TERMS, int(FIRST_STEP * len(terms)))
            terms = terms[np.sort(np.argsort(-self._worths(terms), kind="stable")[:keep])]
        return terms

    def _fewer(self, terms: np.ndarray, share: float) -> np.ndarray:
        """Keep a share of the terms; or drop the kind that least repays its code, if that loses less."""
        worths = self._worths(terms)
        order = np.argsort(-worths, kind="stable")
        keep = min(len(terms) - 1, int(share * len(terms)))
        kinds = np.array([type(self.pool.features[at]) for at in terms])
        returns = {
            kind: worths[kinds == kind].sum() / (count + (kind.work.flash + KIND_BYTES) / self._term_bytes)
            for kind, count in Counter(kinds).items()
        }
        worst = min(returns, key=returns.__getitem__)
        if share == STEP and len(returns) > 1 and returns[worst] < KIND_BAR * worths[order[keep]]:
            return terms[kinds != worst]
        return terms[np.sort(order[:keep])]

    def _window(self, terms: np.ndarray) -> tuple[Window, float]:
        features = [self.pool.features[at] for at in terms]
        blend, unit = fit_blend(features, self._table.x[:, terms], self._table, self.options)
        inputs = terms.tolist() if self.pricer.window.running else []
        return replace(self.pricer.subset(inputs), blend=replace(blend, pushes=self._pushes)), unit

    def _model(self, window: Window, unit: float) -> Model:
        rows = with_ranges(pool_rows(self.pool, window, self.rows))
        trees = (_steps(rows, len(window.inputs), label, unit) for label in range(len(rows.schema.classes)))
        return replace(empty_model(rows, self.options, "blend"), trees=tuple(trees), link="softmax")


def pool_rows(pool: Pool, window: Window, rows: np.ndarray) -> Table:
    """Return rows of the pool as a window's inputs, without computing any feature again."""
    assert window.blend
    table = pool.rows.take(rows)
    places = pool.window.places
    leads = window.blend.leads(table.x[:, [places[term.feature] for term in window.blend.terms]])
    x = np.hstack([table.x[:, [places[feature] for feature in window.inputs]], leads]).astype("f8")
    return replace(table, schema=window.schema(table.schema), x=x)


def fit_blend(features: list[Any], x: np.ndarray, table: Table, options: Options) -> tuple[Blend, float]:
    """Return the blend in integers, and what a lead of 1 in log-odds comes to in them."""
    centres = np.rint(x.mean(axis=0)).astype("i8").clip(1 - 2 ** (31 if np.abs(x).max() > 2**15 else 15))
    shifts = np.log2(np.maximum(x.std(axis=0) * FRACTION / SPREAD, 1)).astype("i8").clip(max=31)
    small = scaled(x, centres, shifts).astype("f4")
    spreads = np.maximum(small.std(axis=0), SPREAD / 2)
    classes = len(table.schema.classes)
    fitted = fit_discriminant(small / spreads, table.y, classes)
    weights = fitted.weights / spreads[:, None]
    priors = np.bincount(table.y, row_weights(table, options), classes)
    scores = np.sort(small @ weights + fitted.bias, axis=1)
    temperature = max(1, float(np.median(scores[:, -1] - scores[:, -2])) / USUAL_LEAD)
    weights = (weights - (weights.max(axis=1) + weights.min(axis=1))[:, None] / 2) / temperature
    bias = fitted.bias / temperature + np.log(np.maximum(priors, 1e-200))

    unit = min(BYTE * 2**MOST_GAIN / max(float(np.abs(weights).max()), 1e-12), LEAD_UNIT * 2.0**MOST_SHIFT)
    shift = int(np.clip(np.log2(unit / LEAD_UNIT), 0, MOST_SHIFT))
    steps = 2.0 ** np.ceil(np.log2(np.maximum(np.abs(weights).max(axis=1) * unit / BYTE, 1)) - 1e-6)[:, None]
    whole = (np.rint(weights * unit / steps) * steps).astype("i8")
    whole_bias = np.rint((bias - bias.max()) * unit / 2**shift).astype("i8").clip(-32767)
    terms = map(Term, features, centres.tolist(), shifts.tolist(), map(tuple, whole.tolist()))
    return Blend(tuple(terms), tuple(whole_bias.tolist()), shift), unit / 2**shift


def _steps(rows: Table, first: int, label: int, unit: float) -> Tree:
    """A chain of tests that gives a class fewer votes the further its linear score is behind the best."""
    classes = len(rows.schema.classes)
    leads = rows.x[:, first + label]
    middles = [0, *(np.add(LEADS[:-1], LEADS[1:]) / 2), FURTHEST_LEAD]
    votes = np.rint((middles[-1] - np.array(middles)) * VOTES).astype(int)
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
