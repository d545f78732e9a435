"""Short or cheap reducts by a steady-state genetic algorithm with greedy repair (after Wróblewski, 1995).

Every member of the population is a true reduct. A child takes columns from two parents and loses a few by
mutation. It then gains columns until it discerns every pair, and sheds those that it can do without.
Johnson's reduct is in the first population, so the result is never worse.
"""

from __future__ import annotations

import difflib
import math
from collections.abc import Mapping
from numbers import Real

import numpy as np

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.rough.masks import Reducts, pack
from treegen.rough.objects import Objects
from treegen.rough.reducts.conflicts import ConflictFinder
from treegen.rough.reducts.greedy import greedy_reduct

POPULATION = 40
RESULTS = 10
PATIENCE = 60  # for each column: children in a row that may improve no result before the search ends
STEPS = 10**10  # the work allowed, as ConflictFinder counts it: a few seconds
CROSSOVER = 0.3  # the share of children that have two parents
SAMPLE = 1024  # undiscerned pairs from which repair chooses a column

Columns = tuple[int, ...]


def genetic_reducts(
    table: Table,
    matrix: str = "decision",
    missing: str = "distinct",
    *,
    transitive_closure: bool = False,
    cost: Mapping[str, float] | None = None,
    seed: int = 0,
) -> Reducts:
    """Up to ten reducts, the cheapest first. None costs more than Johnson's.

    `cost` gives prices by column name. A column that it leaves out costs 1, so the default is the shortest.
    """
    objects = Objects(table, matrix, missing, transitive_closure)
    prices = _prices(objects.names, cost or {})
    johnson = tuple(greedy_reduct(objects))
    found = _Evolution(objects, prices, seed).run(johnson) if johnson else []
    members = np.array([np.isin(np.arange(objects.width), reduct) for reduct in found], bool)
    return Reducts(pack(members.reshape(-1, objects.width)), objects.names)


def _prices(names: list[str], cost: Mapping[str, float]) -> np.ndarray:
    for name, price in cost.items():
        if name not in names:
            close = difflib.get_close_matches(str(name), names, 1)
            hint = f"Did you mean {close[0]!r}?" if close else "`treegen inspect` lists the columns."
            raise InputError(f"There is no input column {name!r} to give a cost. {hint}")
        if not (isinstance(price, Real) and 0 <= float(price) < math.inf):
            raise InputError(f"The cost of {name!r} must be a number from 0 up, not {price!r}.")
    return np.array([cost.get(name, 1) for name in names], "f8")


class _Evolution:
    def __init__(self, objects: Objects, prices: np.ndarray, seed: int) -> None:
        self._finder = ConflictFinder(objects)
        self._prices = prices
        self._divisors = prices + 1e-6 * (prices.max() or 1)  # a free column still has a finite appeal
        self._rng = np.random.default_rng(seed)

    def run(self, first: Columns) -> list[Columns]:
        population = [self._ranked(first)]
        ceiling = population[0][0]
        born = improved = 0
        while born - improved < PATIENCE * len(self._prices) and self._finder.steps < STEPS:
            born += 1
            parents = [columns for *_, columns in population]
            child = self._ranked(self._child(parents if born > POPULATION else []))
            if child not in population:
                # The sort is stable, so a child displaces an older equal and the search can drift.
                population = sorted([child, *population], key=lambda member: member[:2])
                if child[:2] < population[min(RESULTS, len(population) - 1)][:2]:
                    improved = born
                del population[POPULATION:]
        return [columns for price, _, columns in sorted(population)[:RESULTS] if price <= ceiling]

    def _ranked(self, columns: Columns) -> tuple[float, int, Columns]:
        return math.fsum(self._prices[list(columns)]), len(columns), columns

    def _child(self, parents: list[Columns]) -> Columns:
        if not parents:
            return self._trimmed(self._repaired([], [], noise=0.5), [])
        genes = set(self._tournament(parents))
        if self._rng.random() < CROSSOVER:
            genes ^= {at for at in genes ^ set(self._tournament(parents)) if self._rng.random() < 0.5}
        shuffled = self._rng.permutation(sorted(genes)).tolist()
        lost = self._rng.geometric(0.35)
        inherited = shuffled[lost:]
        return self._trimmed(self._repaired(inherited, shuffled[:lost], noise=0.2), inherited)

    def _tournament(self, parents: list[Columns]) -> Columns:
        return parents[self._rng.integers(len(parents), size=2).min()]

    def _repaired(self, columns: list[int], lost: list[int], noise: float) -> list[int]:
        """Add the column that discerns most pairs for its price, until no pair is left."""
        columns = list(columns)
        appeal = self._rng.lognormal(0, noise * self._rng.random(), len(self._prices)) / self._divisors
        appeal[lost[:1]] *= 1e-9  # or repair would simply undo the mutation
        while (discerned := self._finder.discerning(columns, SAMPLE)).any():
            columns.append(int((discerned * appeal).argmax()))
        return columns

    def _trimmed(self, columns: list[int], inherited: list[int]) -> Columns:
        """Drop each column that the others can do without: dear ones first, and old before new."""
        shuffled = self._rng.permutation(columns).tolist()
        for column in sorted(shuffled, key=lambda at: (-self._prices[at], at not in inherited)):
            rest = [other for other in columns if other != column]
            if not self._finder.discerning(rest, 1).any():
                columns = rest
        return tuple(sorted(columns))
