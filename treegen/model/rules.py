"""A rule, and how it reads."""

from __future__ import annotations

from dataclasses import dataclass

from treegen.model.conditions import Condition, describe
from treegen.model.score_trees import ScoreTrees


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    scores: tuple[int, ...]  # added to the class totals when every condition holds
    counts: tuple[int, ...]  # the training rows that it covers, by class

    @property
    def support(self) -> int:
        return sum(self.counts)

    @property
    def answer(self) -> int:
        """Return the class that the rule favours."""
        return self.scores.index(max(self.scores))

    @property
    def precision(self) -> float:
        """Return the share of the rows that it covers on which it is right."""
        return self.counts[self.answer] / (self.support or 1)


def rule_text(model: ScoreTrees, rule: Rule) -> str:
    """Return text such as `IF outlook = sunny AND humidity > 75 THEN play = no`."""
    tests = " AND ".join(describe(model, condition) for condition in rule.conditions) or "true"
    label = model.schema.classes[rule.answer]
    return f"IF {tests} THEN {model.schema.target.name} = {label}"
