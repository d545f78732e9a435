"""Finding the features that are worth their bytes.

Short trial runs of boosting show where classes are still confused. Each such place suggests a sum
of inputs, and the features that the next run makes least use of are dropped.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from treegen.data.table import Table
from treegen.learn import sum_kernel
from treegen.learn.bins import Binned
from treegen.learn.booster import Booster, Member, Style
from treegen.learn.clock import Clock
from treegen.learn.features import Feature, Inputs
from treegen.model.sums import Sum, Term

ROUNDS = 3  # of trial runs that suggest sums
TRIAL_SPLITS, TRIAL_BITS = 400, 6
FEWEST = 8  # features that are ranked by one last run
NEARBY, FEW_NEARBY = 500, 40  # the most and the fewest rows behind a suggestion
MAX_COLUMNS = 48  # that a suggestion considers
PRIOR_ROWS = 10  # how many rows the whole table's covariance counts for
TEMPER = 0.7  # 1 weights rows by their pull, and 0 equally


def rank_features(
    table: Table,
    inputs: Inputs,
    weights: np.ndarray,
    terms: int,
    wanted: int,
    seed: int,
    clock: Clock,
    hints: Sequence[Feature] = (),
) -> list[Feature]:
    """Inputs, and sums of up to `terms` of them, best first. About `wanted` will be used."""
    random = np.random.default_rng(seed)
    advisor = Advisor(table, inputs, terms, random) if terms > 1 and len(inputs.summable) > 1 else None
    leaves = int(6 * max(2, len(table.schema.classes)) ** 0.5)
    style = Style(leaves, 0.7, 1.4, weight_bits=6, sample=min(1500, len(table) // 2), mtry=48)
    trees, suggestions = (
        max(4, min(TRIAL_SPLITS, len(table)) // leaves),
        min(max(32, wanted) * 3 // 2, len(table) // 4),
    )
    pool, fresh, dropped = inputs.singles(), list(hints), list[Feature]()
    known = dict[Feature, Binned]()
    for round_number in range(-1 if advisor else ROUNDS, 99):
        pool = list(dict.fromkeys(pool + fresh))
        known = {f: known.get(f) or inputs.bin([f], TRIAL_BITS) for f in pool}
        binned = Binned([known[f].features[0] for f in pool], np.concatenate([known[f].codes for f in pool]))
        booster, fresh = Booster(binned, table, weights, style, int(random.integers(2**31))), []
        use = np.zeros(len(pool))
        for number in range(trees):
            if round_number >= 0 and not booster.add_tree():
                break
            member = booster.members[-1] if booster.members else None
            if member:
                splits = member.grown.child > 0
                np.add.at(use, member.grown.feature[splits], member.grown.gain[splits] * member.unrest**0.5)
            if advisor and round_number < ROUNDS:
                count = suggestions * (number + 1) // trees - suggestions * number // trees
                fresh += advisor.suggest(booster, member, count)
            clock.check()
        clock.work += booster.work + len(fresh) * (6e5 + 30 * len(table) * terms)
        if round_number >= 0:
            pool = [pool[at] for at in np.argsort(-use, kind="stable")]
            keep = max(wanted * 3 // 2, len(pool) // 2) if round_number < ROUNDS else len(pool) * 3 // 5
            if round_number >= ROUNDS and keep < FEWEST:
                break
            pool, dropped = pool[:keep], pool[keep:] + dropped
    return list(dict.fromkeys(pool + dropped))


class Advisor:
    """Suggests sums that part two groups of rows which a booster has yet to get right."""

    def __init__(self, table: Table, inputs: Inputs, terms: int, random: np.random.Generator) -> None:
        self.inputs, self.terms, self.random = inputs, terms, random
        self.spread = inputs.tamed.std(axis=0)
        self.z = (inputs.tamed - inputs.tamed.mean(axis=0)) / self.spread
        self.labels = None if table.schema.is_regression else table.y
        self.within = self.z.copy()  # what is left once the class is known
        if self.labels is not None:
            for label in np.unique(self.labels):
                self.within[self.labels == label] -= self.z[self.labels == label].mean(axis=0)
        self.within = self.within[random.permutation(len(table))[:2000]]
        self.covariance = _covariance(self.within, np.full(len(self.within), 1 / len(self.within)))

    def suggest(self, booster: Booster, tree: Member | None, count: int) -> list[Sum]:
        if not count:
            return []
        rows = self.random.permutation(len(self.z))[:3000]
        pulls = booster.fit.state[rows]
        if self.labels is not None:
            pulls = (self.labels[rows, None] == np.arange(pulls.shape[1])) - pulls
        pulls *= booster.fit.weights[rows, None]
        unrest = np.abs(pulls).sum(axis=1) + 1e-30
        sides = tree.grown.sides(booster.binned) if tree else None
        sums = []
        for anchor in self.random.choice(len(rows), count, p=unrest / unrest.sum()):
            if self.labels is None:
                group, pull = np.sign(pulls[:, 0]), pulls[:, 0]
            else:
                own, rival = self.labels[rows[anchor]], self._rival(pulls[anchor])
                group = (self.labels[rows] == own) * 1.0 - (self.labels[rows] == rival)
                pull = pulls[:, own] - pulls[:, rival]
            near, node = np.flatnonzero(group), 0
            # Follow the anchor some way down the tree, while both groups are still there.
            for _ in range(self.random.integers(int(math.log2(booster.style.leaves)) + 2)):
                if tree is None or sides is None or not tree.grown.child[node]:
                    break
                codes = booster.binned.codes[tree.grown.feature[node]]
                side = sides[node, codes[rows[anchor]]]
                nearer = near[sides[node, codes[rows[near]]] == side]
                if len(nearer) < FEW_NEARBY or abs(group[nearer].sum()) > len(nearer) - 6:
                    break
                near, node = nearer, tree.grown.child[node] + side
            sums.append(self._part(rows[near], group[near] > 0, (np.abs(pull[near]) + 1e-30) ** TEMPER))
        return [terms for terms in sums if len(terms) > 1]

    def _rival(self, pulls: np.ndarray) -> int:
        """A wrong class, drawn by how probable the booster finds it."""
        return int(np.argmax(np.maximum(-pulls, 0) / self.random.exponential(size=len(pulls))))

    def _part(self, rows: np.ndarray, first: np.ndarray, weights: np.ndarray) -> Sum:
        if first.all() or not first.any():
            return ()
        weights = weights / np.where(first, weights[first].sum(), weights[~first].sum())
        z = self.z[rows]
        means = [np.einsum("i,ij", weights[group], z[group]) for group in (first, ~first)]
        gap = means[0] - means[1]
        # Columns that part nothing by themselves can still cancel noise, so some are taken by chance.
        promise = np.abs(gap) / np.sqrt(self.covariance.diagonal() + 0.01)
        columns = np.sort(np.argsort(-promise * self.random.uniform(0.3, 1, len(gap)))[:MAX_COLUMNS])
        chances = np.minimum(1, weights * NEARBY / 2)
        drawn = self.random.random(len(rows)) < chances
        centred = (z[drawn] - np.where(first[drawn, None], *means))[:, columns]
        prior = PRIOR_ROWS / (PRIOR_ROWS + 4 / np.sum(weights**2))
        covariance = _covariance(centred, weights[drawn] / chances[drawn] * (1 - prior) / 2)
        covariance += prior * self.covariance[np.ix_(columns, columns)]
        covariance[np.diag_indices(len(columns))] += 0.002 * covariance.diagonal() + 1e-5
        return self._round(columns, covariance, gap[columns])

    def _round(self, columns: np.ndarray, covariance: np.ndarray, gap: np.ndarray) -> Sum:
        swept, chosen = np.zeros((len(gap) + 1,) * 2), np.zeros(len(gap), "?")
        swept[:-1, :-1], swept[-1, :-1], swept[:-1, -1] = covariance, gap, gap
        sum_kernel.select(swept, self.terms, chosen)
        order = np.flatnonzero(chosen)
        order = order[np.argsort(-np.abs(swept[-1, order]) * np.sqrt(covariance.diagonal()[order]))]
        if len(order) < 2:
            return ()
        columns, pairs = columns[order], np.ix_(order, order)
        spread, lowest, highest = (
            self.spread[columns],
            self.inputs.lowest[columns],
            self.inputs.highest[columns],
        )
        exact, spreads, weights = swept[-1, order] / spread, np.outer(spread, spread), np.zeros(len(order))
        exact /= np.max(np.abs(exact) / 2.0**highest) + 1e-300
        sum_kernel.round_weights(
            exact,
            -swept[pairs] / spreads,
            covariance[pairs] * spreads,
            gap[order] * spread,
            lowest,
            highest,
            weights,
        )
        terms = sorted((int(c), w) for c, w in zip(self.inputs.summable[columns], weights.tolist()) if w)
        lift = 0 if self.inputs.input_type.is_float else min((math.log2(abs(w)) for _, w in terms), default=0)
        return tuple(
            Term(c, 1 if w * terms[0][1] > 0 else -1, round(math.log2(abs(w)) - lift)) for c, w in terms
        )


def _covariance(centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
    result = np.zeros((centred.shape[1],) * 2)
    sum_kernel.scatter(np.ascontiguousarray(centred), weights, result)
    return result
