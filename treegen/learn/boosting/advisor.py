"""Suggesting sums of inputs for the places where a booster still errs."""

from __future__ import annotations

import math

import numpy as np

from treegen.data.table import Table
from treegen.learn.boosting import sum_kernel
from treegen.learn.boosting.booster import Booster
from treegen.learn.boosting.features import Inputs
from treegen.model.sums import Sum, Term

SAMPLE = 3000  # rows that are looked at
NEARBY, FEW_NEARBY = 500, 40  # the most and the fewest rows behind a suggestion
MAX_COLUMNS = 48  # that a suggestion considers
PRIOR_ROWS = 10  # how many rows the whole table's covariance counts for
TEMPER = 0.7  # 1 weights rows by their pull, and 0 equally


class Advisor:
    """Suggests sums that part two groups of rows which a booster has yet to get right."""

    def __init__(self, table: Table, inputs: Inputs, terms: int, random: np.random.Generator) -> None:
        self.inputs, self.terms, self.random = inputs, terms, random
        self.spread = inputs.tamed.std(axis=0)
        self.z = (inputs.tamed - inputs.tamed.mean(axis=0)) / self.spread
        self.labels = None if table.schema.is_regression else table.y
        within = self.z.copy()  # what is left once the class is known
        if self.labels is not None:
            for label in np.unique(self.labels):
                within[self.labels == label] -= self.z[self.labels == label].mean(axis=0)
        within = within[random.permutation(len(table))[:2000]]
        self.covariance = _covariance(within, np.full(len(within), 1 / len(within)))

    def suggest(self, booster: Booster, count: int) -> list[Sum]:
        if not count:
            return []
        rows = self.random.permutation(len(self.z))[:SAMPLE]
        pulls = booster.fit.state[rows]
        if self.labels is not None:
            pulls = (self.labels[rows, None] == np.arange(pulls.shape[1])) - pulls
        pulls *= booster.fit.weights[rows, None]
        unrest = np.abs(pulls).sum(axis=1) + 1e-30
        tree = booster.members[-1].grown if booster.members else None
        sides = tree.sides(booster.binned) if tree else None
        sums = []
        for anchor in self.random.choice(len(rows), count, p=unrest / unrest.sum()):
            if self.labels is None:
                group, pull = np.sign(pulls[:, 0]), pulls[:, 0]
            else:
                own, rival = self.labels[rows[anchor]], self._rival(pulls[anchor])
                group = (self.labels[rows] == own) * 1.0 - (self.labels[rows] == rival)
                pull = pulls[:, own] - pulls[:, rival]
            near, node = np.flatnonzero(group), 0
            # Follow the anchor some way down the last tree, while both groups are still there.
            for _ in range(self.random.integers(int(math.log2(booster.style.leaves)) + 2)):
                if tree is None or sides is None or not tree.child[node]:
                    break
                codes = booster.binned.codes[tree.feature[node]]
                side = sides[node, codes[rows[anchor]]]
                nearer = near[sides[node, codes[rows[near]]] == side]
                if len(nearer) < FEW_NEARBY or abs(group[nearer].sum()) > len(nearer) - 6:
                    break
                near, node = nearer, tree.child[node] + side
            sums.append(self._part(rows[near], group[near] > 0, (np.abs(pull[near]) + 1e-30) ** TEMPER))
        return [terms for terms in sums if len(terms) > 1]

    def _rival(self, pulls: np.ndarray) -> int:
        """A wrong class, drawn by how probable the booster finds it."""
        return int(np.argmax(np.maximum(-pulls, 0) / self.random.exponential(size=len(pulls))))

    def _part(self, rows: np.ndarray, first: np.ndarray, weights: np.ndarray) -> Sum:
        """Fisher's discriminant between the `first` rows and the others."""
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
        spread, highest = self.spread[columns], self.inputs.highest[columns]
        exact, spreads, weights = swept[-1, order] / spread, np.outer(spread, spread), np.zeros(len(order))
        exact /= np.max(np.abs(exact) / 2.0**highest) + 1e-300
        moments = -swept[pairs] / spreads, covariance[pairs] * spreads, gap[order] * spread
        sum_kernel.round_weights(exact, *moments, self.inputs.lowest[columns], highest, weights)
        terms = sorted((int(c), w) for c, w in zip(self.inputs.summable[columns], weights.tolist()) if w)
        lift = 0 if self.inputs.input_type.is_float else min((math.log2(abs(w)) for _, w in terms), default=0)
        return tuple(
            Term(c, 1 if w * terms[0][1] > 0 else -1, round(math.log2(abs(w)) - lift)) for c, w in terms
        )


def _covariance(centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
    result = np.zeros((centred.shape[1],) * 2)
    sum_kernel.scatter(np.ascontiguousarray(centred), weights, result)
    return result
