"""Choosing which recipes to try, and which to believe in.

Trials are noisy, so a Gaussian process pools what similar recipes showed.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from treegen.learn.search.recipe import Recipe

Choices = Mapping[str, Sequence[Any]]  # by field, in order

NOISE = 0.03  # in the logarithm of a loss
DARING = 0.7  # how many standard deviations of hope a recipe is given


class Tuner:
    def __init__(self, choices: Choices, seed: int) -> None:
        self.choices, self.random = choices, np.random.default_rng(seed)
        self.losses: dict[Recipe, float | None] = {}  # None if no model came of it
        self.believed: dict[Recipe, float] = {}  # each one's loss, drawn toward that of similar recipes

    def nearest(self, recipe: Recipe) -> Recipe:
        """The closest recipe that is among the choices."""
        return recipe._replace(
            **{
                name: min(values, key=lambda v: abs(v - getattr(recipe, name)))
                for name, values in self.choices.items()
            }
        )

    def record(self, recipes: Sequence[Recipe], losses: Sequence[float | None]) -> None:
        self.losses.update(zip(recipes, losses))
        if tried := [recipe for recipe, loss in self.losses.items() if loss is not None]:
            self.believed = dict(zip(tried, np.exp(self._predict(tried, [])[0])))

    def suggest(self, count: int) -> list[Recipe]:
        """New recipes near the best ones."""
        leaders = sorted(self.believed, key=self.believed.__getitem__)[:4]
        nearby = (self._vary(leader, leaders) for leader in leaders for _ in range(100))
        options = [recipe for recipe in dict.fromkeys(nearby) if recipe not in self.losses]
        chosen: list[Recipe] = []
        while options and len(chosen) < count:
            mean, doubt = self._predict(options, chosen)
            chosen.append(options.pop(int(np.round(mean - DARING * doubt, 6).argmin())))
        return chosen

    def _vary(self, recipe: Recipe, others: Sequence[Recipe]) -> Recipe:
        changes, other = {}, others[int(self.random.integers(len(others)))]
        for name, values in self.choices.items():
            luck, at = self.random.random(), values.index(getattr(recipe, name))
            if luck < 0.2:
                changes[name] = values[min(max(at + (1 if luck < 0.1 else -1), 0), len(values) - 1)]
            elif luck < 0.35:
                changes[name] = getattr(other, name)
        return recipe._replace(**changes)

    def _predict(self, recipes: Sequence[Recipe], pending: Sequence[Recipe]) -> tuple[np.ndarray, np.ndarray]:
        """The log loss to expect, and its spread once the pending recipes have been tried too."""
        known = {recipe: loss for recipe, loss in self.losses.items() if loss is not None}
        logs = np.log(np.array(list(known.values())) + 1e-12)
        logs = np.minimum(logs, np.median(logs) + 0.3)  # how bad the worst were says little of the best
        spread, tried = max(float(logs.std()), NOISE), [*known, *pending]
        among = self._likeness(tried, tried) + np.eye(len(tried)) * max(0.05, (NOISE / spread) ** 2)
        likeness, done = self._likeness(recipes, tried), len(known)
        mean = logs.mean() + likeness[:, :done] @ np.linalg.solve(among[:done, :done], logs - logs.mean())
        explained = np.sum(likeness * np.linalg.solve(among, likeness.T).T, axis=1)
        return mean, spread * np.sqrt(np.maximum(0, 1 - explained))

    def _likeness(self, some: Sequence[Recipe], others: Sequence[Recipe]) -> np.ndarray:
        a, b = (
            np.array(
                [[values.index(getattr(r, name)) for name, values in self.choices.items()] for r in recipes]
            )
            for recipes in (some, others)
        )
        return np.exp(-((a[:, None] - b) ** 2).sum(axis=2) / 24)
