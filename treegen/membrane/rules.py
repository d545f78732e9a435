"""Objects, and the kinds of rule that rewrite and move them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

ENVIRONMENT = "environment"
# These stand in place of a feature.
CLASS = -1
SIGNAL = -2
MISSING = -1  # in place of a code


class Symbol(NamedTuple):
    """An object: a feature's value, such as `EC_no`, or a class. In learning it also names its row."""

    feature: int
    code: int
    name: str
    row: int = 0

    def __str__(self) -> str:
        return f"{self.name}^{self.row}" if self.row else self.name


Multiset = Counter[Symbol]


class Variable(NamedTuple):
    """Any one of these objects. A rule with variables stands for a rule for every combination."""

    name: str
    choices: frozenset[Symbol]
    kept: bool = False  # whether the object found is among the rule's products


def spell(objects: Multiset) -> list[str]:
    return [f"{symbol}*{copies}" if copies > 1 else str(symbol) for symbol, copies in objects.items()]


@dataclass(frozen=True, eq=False)
class Rule:
    """In `region`, consume `takes` and an object for each variable; put `gives` in `target`."""

    region: str
    takes: Multiset
    gives: Multiset
    target: str
    variables: tuple[Variable, ...] = ()
    leaves: Multiset = field(default_factory=Counter)  # products that stay in the region

    NOTATION = ""

    def match(self, objects: Multiset) -> tuple[Multiset, Multiset] | None:
        """What one application would consume and send, if the objects allow one."""
        if any(objects[symbol] < copies for symbol, copies in self.takes.items()):
            return None
        taken = []
        sent = []
        for variable in self.variables:
            if not (found := objects.keys() & variable.choices):
                return None
            taken.append(min(found))
            if variable.kept:
                sent.append(taken[-1])
        return self.takes + Counter(taken), self.gives + Counter(sent)

    def __str__(self) -> str:
        return self.NOTATION.format(
            u=" ".join(spell(self.takes) + [variable.name for variable in self.variables]),
            v="".join(f"{word} " for word in spell(self.leaves)),
            w=" ".join(spell(self.gives) + [variable.name for variable in self.variables if variable.kept]),
            h=self.region,
            k=self.target,
        )


class SendIn(Rule):
    NOTATION = "[{u} [ ]{k} → {v}[{w}]{k}]{h}"


class SendOut(Rule):
    NOTATION = "[{u}]{h} → [ ]{h} {w}"


class Communicate(Rule):
    """This rule sends objects from one cell of a tissue to another."""

    NOTATION = "[{u}]{h} → ({w}){k}"


class CreateMembrane(Rule):
    NOTATION = "[{u} → {v}[{w}]{k}]{h}"


class CreateCell(Rule):
    NOTATION = "[{u}]{h} → [{v}]{h} ({w}){k}"


@dataclass(frozen=True, eq=False)
class Majority(Rule):
    """Once `quorum` votes are in, consume them all, if the class that it gives has the most."""

    quorum: int = 1

    def match(self, objects: Multiset) -> tuple[Multiset, Multiset] | None:
        if objects.total() < self.quorum:
            return None
        winner = min(objects, key=lambda vote: (-objects[vote], vote.code))  # the lowest class on a tie
        return (objects.copy(), self.gives) if winner in self.gives else None

    def __str__(self) -> str:
        (winner,) = self.gives
        return f"[#{winner} is the most of {self.quorum}]{self.region} → {winner} out"
