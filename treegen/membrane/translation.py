"""A tree as a cell-like P system, and a hard-voting forest as a tissue."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from treegen.errors import InputError
from treegen.membrane.alphabet import Alphabet
from treegen.membrane.rules import ENVIRONMENT, Communicate, Majority, Rule, SendIn, SendOut, Symbol, Variable
from treegen.membrane.system import Configuration, Labels, System
from treegen.model.conditions import Condition, answer_text, branches
from treegen.model.model import Model
from treegen.model.tree import LEAF, Tree

SKIN = "skin"
COLLECTOR = "collector"


@dataclass(frozen=True)
class Skin:
    label: str
    features: set[int]  # it starts with the row's objects for these
    constant: list[Symbol]  # or, for a tree that is one leaf, with its class


@dataclass(frozen=True, eq=False)
class Classifier:
    """A P system, with the way to put a row into it."""

    system: System
    alphabet: Alphabet
    skins: list[Skin]

    def run(self, x: np.ndarray) -> Iterator[Configuration]:
        """Every configuration for one coded row."""
        return self._run(self.alphabet.encode(x[None])[0])

    def _run(self, row: list[Symbol]) -> Iterator[Configuration]:
        return self.system.run(
            {
                skin.label: Counter(
                    skin.constant or [symbol for symbol in row if symbol.feature in skin.features]
                )
                for skin in self.skins
            }
        )

    def answers(self, x: np.ndarray) -> np.ndarray:
        """Return for each coded row the code of the one object in the environment when the system halts."""
        found = []
        for row in self.alphabet.encode(x):
            *_, last = self._run(row)
            (answer,) = last.objects[ENVIRONMENT].elements()
            found.append(answer.code)
        return np.array(found, "i8")

    def predict(self, rows: Any) -> np.ndarray:
        model = self.alphabet.model
        return model.labels(self.answers(model.encode(rows)))


def translate(model: Model) -> Classifier:
    if model.rules or not (len(model.trees) == 1 or _votes_hard(model)):
        raise InputError(
            f"A P system can stand for one tree, or for a forest in which each tree has one equal vote. This "
            f"model ({model.kind}, {model.size_text}) is neither. Train with --model id3, tree or forest, "
            "and with hard votes."
        )
    thresholds: dict[int, set[float]] = defaultdict(set)
    for tree in model.trees:
        for node in tree.splits:
            thresholds[int(tree.feature[node])].add(float(tree.threshold[node]))
    alphabet = Alphabet(
        model, {feature: np.array(sorted(thresholds[feature])) for feature in sorted(thresholds)}
    )
    parts = _Parts(alphabet)
    if len(model.trees) == 1:
        skins = [parts.add_tree(model.trees[0], SKIN, ENVIRONMENT)]
    else:
        skins = [parts.add_tree(tree, f"tree{at}", COLLECTOR) for at, tree in enumerate(model.trees, 1)]
        parts.add_collector(len(skins))
    return Classifier(System(parts.parents, parts.rules), alphabet, skins)


def _votes_hard(model: Model) -> bool:
    if model.task.answer == "number" or not model.trees or len(set(model.bias)) > 1:
        return False
    votes = np.sort(np.concatenate([tree.scores[tree.leaves] for tree in model.trees]), axis=1)
    return bool(votes[0, -1] > 0 and (votes[:, -1] == votes[0, -1]).all() and not votes[:, :-1].any())


class _Parts:
    """The membranes and rules made so far."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        self.model = alphabet.model
        self.labels = Labels(COLLECTOR)
        self.parents: dict[str, str] = {}
        self.rules: list[Rule] = []
        self.any_of = {feature: frozenset(symbols) for feature, symbols in alphabet.symbols.items()}

    def add_tree(self, tree: Tree, name: str, outside: str) -> Skin:
        """A membrane for each branch, with rules to carry a row's objects in and its class out."""
        ways = {
            node: branches(self.model, tree, node)
            for node in tree.splits.tolist()
            if node not in tree.chained
        }
        needs, classes = self._below(tree, ways)
        label = {0: self.labels.new(name)}
        self.parents[label[0]] = ENVIRONMENT
        for node, exits in ways.items():
            for condition, child in exits:
                label[child] = self.labels.new(self._label(condition))
                self.parents[label[child]] = label[node]
                tested = [self._variable(condition.feature, needs[child], condition)]
                others = [self._variable(f, needs[child]) for f in sorted(needs[node] - {condition.feature})]
                gives = Counter(() if child in ways else classes[child])
                if tested[0].choices:
                    self.rules.append(SendIn(label[node], Counter(), gives, label[child], (*tested, *others)))
        for node, region in label.items():
            kind = Communicate if not node and outside == COLLECTOR else SendOut
            target = self.parents[region] if node else outside
            self.rules += [kind(region, Counter([c]), Counter([c]), target) for c in sorted(classes[node])]
        return Skin(label[0], needs[0], [] if ways else list(classes[0]))

    def add_collector(self, trees: int) -> None:
        self.parents[COLLECTOR] = ENVIRONMENT
        for vote in map(self.alphabet.answer, range(len(self.model.schema.classes))):
            self.rules.append(Majority(COLLECTOR, Counter(), Counter([vote]), ENVIRONMENT, quorum=trees))

    def _below(
        self, tree: Tree, ways: dict[int, list[tuple[Condition, int]]]
    ) -> tuple[dict[int, set[int]], dict[int, set[Symbol]]]:
        """Return for each node the features tested and the classes answered from there down."""
        needs: dict[int, set[int]] = {}
        classes: dict[int, set[Symbol]] = {}
        for node in reversed(range(len(tree))):
            if tree.feature[node] == LEAF:
                totals = tree.scores[node].astype("i8") + self.model.bias
                code = self.model.task.answers(totals[None])[0]
                needs[node] = set()
                classes[node] = {self.alphabet.answer(int(code))}
            elif node in ways:
                needs[node] = {int(tree.feature[node])}.union(*(needs[child] for _, child in ways[node]))
                classes[node] = set().union(*(classes[child] for _, child in ways[node]))
        return needs, classes

    def _variable(self, feature: int, needed: set[int], condition: Condition | None = None) -> Variable:
        """`EC_no` is one object, `EC_*` any of a feature's, and `size_{≤3}` any that passes a test."""
        name = self.alphabet.name(feature)
        if condition is None:
            return Variable(f"{name}_*", self.any_of[feature], feature in needed)
        choices = self.alphabet.meeting(condition)
        known = [symbol.name for symbol in choices if symbol.code >= 0]
        text = known[0] if len(known) == 1 else f"{name}_{{{self._test(condition)}}}"
        if condition.missing and known and "missing" not in text:
            text += "|missing"
        return Variable(text, choices, feature in needed)

    def _label(self, condition: Condition) -> str:
        name = self.alphabet.name(condition.feature)
        test = self._test(condition)
        if test[0] == "=":
            return f"{name}_{test[1:2].upper()}{test[2:]}"
        return f"{name}_{test}" if test[0].isalpha() else name + test

    def _test(self, condition: Condition) -> str:
        text = answer_text(self.model, condition).removesuffix(" or missing").removeprefix("is ")
        return (text[0] + text[2:] if text[1] == " " else text).replace(", ", ",").replace(" ", "_")
