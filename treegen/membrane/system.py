"""The simulator. It knows membranes, multisets and rules, and nothing about trees."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from treegen.membrane.rules import ENVIRONMENT, CreateCell, CreateMembrane, Multiset, Rule, spell

# Chooses, from a region's label and objects, the rules that may fire there in this step.
Manner = Callable[[str, Multiset], Sequence[Rule]]


@dataclass(frozen=True, eq=False)
class Configuration:
    step: int
    parents: Mapping[str, str]  # each membrane's label, with that of the one around it; parents come first
    objects: Mapping[str, Multiset]  # of the regions that hold any
    fired: tuple[Rule, ...] = ()  # in the step that led here

    def contents(self, region: str) -> list[str]:
        return spell(self.objects.get(region, Counter()))


class System:
    """A cell-like system has one membrane in the environment, its skin. A tissue has many: its cells."""

    def __init__(
        self, parents: Mapping[str, str], rules: Iterable[Rule], manner: Manner | None = None
    ) -> None:
        self.parents = parents
        self.rules = list(rules)
        self.manner = manner
        self._by_region: dict[str, list[Rule]] = defaultdict(list)
        for rule in self.rules:
            self._by_region[rule.region].append(rule)

    def run(self, objects: Mapping[str, Multiset]) -> Iterator[Configuration]:
        """Every configuration, from the first until no rule applies."""
        now = Configuration(0, self.parents, objects)
        yield now
        while (now := self._step(now)).fired:
            yield now

    def _step(self, now: Configuration) -> Configuration:
        """Maximally parallel: rules fire everywhere, as often as they can, and products wait for the next
        step. Where rules compete for an object, the one listed first has it."""
        after: dict[str, Multiset] = defaultdict(Counter)
        created = {}
        fired = []
        for region, objects in now.objects.items():
            free = objects.copy()
            for rule in self._by_region.get(region) or (self.manner(region, objects) if self.manner else ()):
                while free and (match := rule.match(free)):
                    free -= match[0]
                    after[region].update(rule.leaves)
                    after[rule.target].update(match[1])
                    fired.append(rule)
                    if isinstance(rule, CreateMembrane | CreateCell):
                        created[rule.target] = region if isinstance(rule, CreateMembrane) else ENVIRONMENT
            after[region].update(free)
        parents = {**now.parents, **created} if created else now.parents
        held = {region: objects for region, objects in after.items() if objects}
        return Configuration(now.step + 1, parents, held, tuple(fired))


def children_of(parents: Mapping[str, str]) -> dict[str, list[str]]:
    children: dict[str, list[str]] = {region: [] for region in (ENVIRONMENT, *parents)}
    for label, parent in parents.items():
        children[parent].append(label)
    return children


def nested(parents: Mapping[str, str]) -> Iterator[tuple[str, int]]:
    """Each membrane with its depth, just before those inside it."""
    children = children_of(parents)
    waiting = [(cell, 0) for cell in reversed(children[ENVIRONMENT])]
    while waiting:
        label, depth = waiting.pop()
        yield label, depth
        waiting += [(child, depth + 1) for child in reversed(children[label])]


class Labels:
    """Hands out names, with a number on any that is taken."""

    def __init__(self, *reserved: str) -> None:
        self._uses = Counter((ENVIRONMENT, *reserved))

    def new(self, wanted: str) -> str:
        label = wanted
        while label in self._uses:
            self._uses[wanted] += 1
            label = f"{wanted}_{self._uses[wanted]}"
        self._uses[label] = 1
        return label
