"""Weighing rules so that their votes fit the training rows, and keeping those that the board has room for.

The rules are the inputs of a multinomial logistic regression, as in a rule ensemble (Friedman and Popescu).
It is fitted by coordinate descent, with a Newton step for each weight.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from treegen.learn.budget import Limits
from treegen.model.conditions import Condition
from treegen.model.model import Model
from treegen.model.rule_trees import rule_trees
from treegen.model.rules import Rule
from treegen.progress import log
from treegen.rough.rules.examples import Examples

TOP_WEIGHT = 31  # five bits a leaf
DECAY = 0.1  # weight decay, so that a rule that is never wrong stays finite
MAX_STEP = 2.0
SAMPLE_RULES = 100  # rules that are priced to estimate what the rest will take


@dataclass(eq=False)
class Vote:
    """A rule that adds `weight` to one class."""

    conditions: tuple[Condition, ...]
    label: int
    rows: np.ndarray  # those that it covers
    weight: float = 0.0

    @property
    def tests(self) -> int:
        return sum(1 + (c.low is not None and c.high < math.inf) for c in self.conditions)


class RuleWeights:
    """The class probabilities that the votes so far give each row: a multinomial logistic model."""

    def __init__(self, examples: Examples, votes: Sequence[Vote] = ()) -> None:
        self.examples = examples
        self.votes = list(votes)
        self._y = examples.table.y
        self._weights = examples.weights
        prior = np.bincount(self._y, self._weights, examples.classes) + 0.01
        self._odds = np.ones((examples.classes, len(self._y)))
        self._sums = self._odds.sum(axis=0)
        everyone = np.arange(len(self._y))
        self.defaults = [Vote((), at, everyone, w) for at, w in enumerate(np.log(prior / prior.max()))]
        for vote in self.defaults + self.votes:
            self._cast(vote, vote.weight)

    def residuals(self) -> np.ndarray:
        """Return each row's weight times the probability of the classes other than its own."""
        return self._weights * np.maximum(
            1 - self._odds[self._y, np.arange(len(self._y))] / self._sums, 1e-12
        )

    def derivatives(
        self, label: int, rows: np.ndarray | slice = slice(None)
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return by row the negative gradient of the loss in a class's total, and its hessian."""
        share = self._odds[label][rows] / self._sums[rows]
        weights = self._weights[rows]
        return weights * ((self._y[rows] == label) - share), weights * share * np.abs(1 - share)

    def adjust(self, vote: Vote, rate: float = 1.0, ridge: float = DECAY) -> None:
        """A Newton step on one weight. Only the defaults may be negative."""
        gradient, hessian = (part.sum() for part in self.derivatives(vote.label, vote.rows))
        step = rate * min(MAX_STEP, max(-MAX_STEP, (gradient - DECAY * vote.weight) / (hessian + ridge)))
        step = max(step, -vote.weight) if vote.conditions else step
        vote.weight += step
        self._cast(vote, step)

    def settle(self, sweeps: int = 10) -> None:
        """Adjust every weight in turn, and forget the rules that end with none."""
        for _ in range(sweeps):
            for vote in self.defaults + self.votes:
                self.adjust(vote, 0.7)
            self._sums = self._odds.sum(axis=0)  # sheds the rounding of running updates
        self.votes = [vote for vote in self.votes if vote.weight > 0]

    def worth(self, vote: Vote) -> float:
        """How much the loss would rise without the rule."""
        share = np.minimum(self._odds[vote.label, vote.rows] / self._sums[vote.rows], 1 - 1e-12)
        rise = np.log1p(share * math.expm1(-vote.weight)) + vote.weight * (self._y[vote.rows] == vote.label)
        return float(rise @ self._weights[vote.rows])

    def keep(self, count: int) -> None:
        """Drop the rules of least worth for their size, a few at a time, as others take over their work."""
        while len(self.votes) > count:
            ranked = sorted(self.votes, key=lambda vote: -self.worth(vote) / (vote.tests + 1))
            kept = max(count, int(0.88 * len(ranked)))
            for vote in ranked[kept:]:
                self._cast(vote, -vote.weight)
            self.votes = ranked[:kept]
            self.settle(2)

    def copy(self) -> RuleWeights:
        other = RuleWeights(self.examples, [replace(vote) for vote in self.votes])
        for own, theirs in zip(self.defaults, other.defaults):
            other._cast(theirs, own.weight - theirs.weight)
            theirs.weight = own.weight
        return other

    def model(self) -> Model:
        unit = max((vote.weight for vote in self.votes), default=1.0) / TOP_WEIGHT
        votes = [replace(vote, weight=max(1, round(vote.weight / unit))) for vote in self.votes]
        defaults = np.array([vote.weight for vote in self.defaults])
        bias = np.rint((defaults - defaults.min()) / unit).clip(max=2**24).astype(int)
        model = with_rules(self.examples, as_rules(self.examples, votes), tuple(bias.tolist()))
        return replace(model, scale=float(unit), link="softmax")

    def _cast(self, vote: Vote, weight: float) -> None:
        odds = self._odds[vote.label]
        before = odds[vote.rows]
        odds[vote.rows] = after = before * math.exp(weight)
        self._sums[vote.rows] = np.maximum(self._sums[vote.rows] + (after - before), after)


def as_rules(examples: Examples, votes: Sequence[Vote]) -> list[Rule]:
    """Turn votes into rules, those that cover most rows first."""
    return [
        Rule(
            vote.conditions,
            tuple(int(vote.weight) * (label == vote.label) for label in range(examples.classes)),
            tuple(np.bincount(examples.table.y[vote.rows], minlength=examples.classes).tolist()),
        )
        for vote in sorted(votes, key=lambda vote: -len(vote.rows))
    ]


def with_rules(examples: Examples, rules: Sequence[Rule], bias: tuple[int, ...]) -> Model:
    return replace(
        examples.model, rules=tuple(rules), trees=rule_trees(examples.model.schema, rules), bias=bias
    )


def tests_that_fit(examples: Examples, votes: Sequence[Vote], limits: Limits) -> float:
    """About how many tests of such rules the flash holds, from the price of a sample of them."""
    if limits.flash is None:
        return math.inf
    sample = [replace(vote, weight=1 + at % TOP_WEIGHT) for at, vote in enumerate(votes[:SAMPLE_RULES])]
    cost = limits.cost(with_rules(examples, as_rules(examples, sample), (0,) * examples.classes))
    return limits.flash * sum(vote.tests for vote in sample) / cost.flash if cost else math.inf


def fit_to(weighted: RuleWeights, limits: Limits, room: float = math.inf) -> Model:
    """The model of as many of the rules as the limits allow. `room` is from `tests_that_fit`, if known."""
    total = len(weighted.votes)
    by_size = {total: weighted}

    @functools.cache
    def model_of(count: int) -> Model:
        smaller = by_size[min(size for size in by_size if size >= count)].copy()
        smaller.keep(count)
        by_size[count] = smaller
        return smaller.model()

    if not total:
        return weighted.model()
    tests = sum(vote.tests for vote in weighted.votes)
    guess = max(1, int(total * min(1, room / tests)))
    # Pricing a board full of rules takes seconds, and the last of them add next to nothing.
    slack = 0.01 if guess < 3 * SAMPLE_RULES or room == math.inf else 0.1
    count = limits.fitting_size(model_of, total, guess, slack)
    if count < total:
        log.info(f"Kept {len(model_of(count).rules):,} of {total:,} rules to fit {limits}.")
    return model_of(count)
