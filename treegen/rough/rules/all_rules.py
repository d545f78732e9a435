"""Every rule that a table's reducts give, with the classes of the rows that it covers."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.data.table import Table
from treegen.jit import kernel
from treegen.learn.options import Options
from treegen.model.model import Model
from treegen.model.rules import Rule, rule_text
from treegen.rough.masks import members_of
from treegen.rough.objects import group_numbers
from treegen.rough.reducts.bounds import Budget
from treegen.rough.reducts.kinds import reducts_by_row
from treegen.rough.rules.examples import Examples, Grid
from treegen.words import counted, percent, plain

RULE_LIMIT = 200_000
ANY = -1  # in a template, an attribute that the rule does not test


class RuleList(Sequence[Rule]):
    """Rules, widest first, that print as IF ... THEN."""

    def __init__(self, model: Model, rules: Sequence[Rule]) -> None:
        self._model = model
        self._rules = rules

    def __len__(self) -> int:
        return len(self._rules)

    def __getitem__(self, at: Any) -> Any:
        return RuleList(self._model, self._rules[at]) if isinstance(at, slice) else self._rules[at]

    def lines(self) -> list[str]:
        """Each rule with its support and its class distribution."""
        return [plain(f"{rule_text(self._model, rule)}  [{self._evidence(rule)}]") for rule in self._rules]

    def records(self) -> list[dict[str, Any]]:
        """The same as plain data. Counts are by class label."""
        labels = [str(label) for label in self._model.schema.classes]
        return [
            {
                "rule": rule_text(self._model, rule),
                "support": rule.support,
                "counts": dict(zip(labels, rule.counts)),
            }
            for rule in self._rules
        ]

    def _evidence(self, rule: Rule) -> str:
        pairs = zip(self._model.schema.classes, rule.counts)
        shares = ", ".join(f"{percent(count / rule.support, 0)} {label}" for label, count in pairs if count)
        return f"{counted(rule.support, 'row')}: {shares}"

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def reduct_rules(
    table: Table,
    reducts: str = "local",
    matrix: str = "decision",
    missing: str = "distinct",
    *,
    transitive_closure: bool = False,
    alpha: float = 0.5,
    discretizer: str | None = None,
    limit: int = RULE_LIMIT,
    cost: Mapping[str, float] | None = None,
    seed: int = 0,
) -> RuleList:
    """A rule for each row and each of its reducts, once each. Numeric columns are cut first."""
    options = Options(
        seed=seed, reducts=reducts, matrix=matrix, missing=missing, alpha=alpha, discretizer=discretizer
    )
    examples = Examples(table, options, "rules")
    return RuleList(examples.model, whole_rules(examples, options, transitive_closure, limit, cost))


def whole_rules(
    examples: Examples,
    options: Options,
    closure: bool = False,
    limit: int = RULE_LIMIT,
    cost: Mapping[str, float] | None = None,
) -> list[Rule]:
    """Every rule that the reducts give, unshortened. A rule's scores are its counts."""
    budget = Budget(limit, RULE_LIMIT, "rules")
    grid = Grid(examples, options.discretizer)
    by_row = reducts_by_row(
        grid.table,
        options.reducts or "local",
        options.alpha,
        cost=cost,
        seed=options.seed,
        matrix=options.matrix,
        missing=options.missing,
        transitive_closure=closure,
    )
    parts = [np.empty((0, len(grid.codes)), "i4")]
    waiting = 0
    for reducts, values in zip(by_row, grid.codes.T):
        parts.append(np.where(members_of(reducts, grid.table.schema.names), values, np.int32(ANY)))
        if (waiting := waiting + len(reducts)) > RULE_LIMIT:
            parts = [_distinct(parts, budget)]
            waiting = 0
    templates = _distinct(parts, budget)
    counts = _count_matches(templates, grid.codes, grid.table.y.astype("i4"), examples.classes)
    order = np.lexsort(((templates != ANY).sum(axis=1), -counts.sum(axis=1)))
    condition = functools.cache(lambda feature, code: grid.condition(feature, [code]))
    return [
        Rule(tuple(condition(at, code) for at, code in enumerate(template) if code != ANY), covers, covers)
        for template, covers in zip(templates[order].tolist(), map(tuple, counts[order].tolist()))
    ]


def voting_by_counts(examples: Examples, rules: Sequence[Rule]) -> tuple[list[Rule], tuple[int, ...]]:
    """The rules and a bias worth less than one vote, which gives a tie to the more frequent class."""
    y = examples.table.y
    classes = examples.classes
    first_row = np.full(classes, len(y))
    np.minimum.at(first_row, y, np.arange(len(y)))
    rank = np.lexsort((-first_row, np.bincount(y, minlength=classes))).argsort()
    scaled = [replace(rule, scores=tuple(classes * score for score in rule.scores)) for rule in rules]
    return scaled, tuple(rank.tolist())


def _distinct(parts: list[np.ndarray], budget: Budget) -> np.ndarray:
    templates = np.vstack(parts)
    first = np.unique(group_numbers(templates.T - ANY), return_index=True)[1]
    budget.check(len(first))
    return templates[first]


@kernel
def _count_matches(templates: np.ndarray, codes: np.ndarray, y: np.ndarray, classes: int) -> np.ndarray:
    counts = np.zeros((len(templates), classes), np.int64)
    differs = np.zeros(len(y), np.int32)
    for rule in range(len(templates)):
        for attribute in range(len(codes)):
            value = templates[rule, attribute]
            column = codes[attribute]
            if value != ANY:
                for row in range(len(y)):
                    differs[row] |= column[row] ^ value
        for row in range(len(y)):
            if differs[row] == 0:
                counts[rule, y[row]] += 1
            differs[row] = 0
    return counts
