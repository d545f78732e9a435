"""Growing a tree by membrane creation, and a forest by cell creation."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.grow.bins import board_cuts
from treegen.learn.grow.targets import empty_model
from treegen.learn.options import Options
from treegen.learn.trees.gains import entropy, entropy_left, gain, with_working
from treegen.membrane.alphabet import Alphabet
from treegen.membrane.conversion import to_tree
from treegen.membrane.rules import (
    CLASS,
    ENVIRONMENT,
    SIGNAL,
    CreateCell,
    CreateMembrane,
    Multiset,
    Rule,
    Symbol,
)
from treegen.membrane.system import Configuration, Labels, System
from treegen.membrane.translation import SKIN
from treegen.model.model import Model

Score = Callable[[np.ndarray], float]  # from an attribute's rows counted by (value, class); higher is better
STORE = "data"
MAX_OBJECTS = 10_000_000  # in all cells together
TIE = 1e-11


def gain_ratio(counts: np.ndarray) -> float:
    return gain(counts) / float(entropy(counts.sum(axis=1)))


def gini(counts: np.ndarray) -> float:
    """One less the Gini impurity that is left."""
    return float((counts**2 / counts.sum(axis=1, keepdims=True)).sum() / counts.sum())


SCORES: dict[str, Score] = {"gain": gain, "gain-ratio": gain_ratio, "gini": gini}


def learn(
    table: Table,
    manner: str = "functional",
    score: str | Score | None = None,
    *,
    ntree: int | None = None,
    mtry: int | None = None,
    seed: int = 0,
    name: str = "model",
    input_type: str | None = None,
    discretizer: str | None = None,
    watch: Callable[[Configuration], object] | None = None,
) -> Model:
    """Run a system that starts with the table's rows as objects, and return the tree that it grows.

    With `ntree` it grows a forest. `watch` is called with each configuration.
    """
    function = _function(manner, score)
    trees = ntree or 1
    _check(table, ntree, mtry)
    model = empty_model(
        table, Options(name, input_type=input_type), f"P-system {'forest' if ntree else 'tree'}"
    )
    alphabet = _alphabet(table, model, discretizer)
    random = np.random.default_rng(seed)
    decisions = [
        Symbol(CLASS, code, f"{table.schema.target.name}_{c}") for code, c in enumerate(table.schema.classes)
    ]
    rows = [
        [symbol._replace(row=at) for symbol in (*row, decisions[code])]
        for at, (row, code) in enumerate(zip(alphabet.encode(table.x), table.y), 1)
    ]
    objects = Counter(symbol for row in rows for symbol in row)
    cells = [f"tree{at}" for at in range(1, trees + 1)] if ntree else [SKIN]
    mtry = mtry or (math.isqrt(len(table.schema.inputs)) if ntree else None)
    splitter = _Splitter(function, mtry, random, Labels(STORE, *cells))
    first = SKIN
    rules = []
    if ntree:
        first = STORE
        rules = list(_cell_rules(rows, objects.copy(), cells, random))
        objects[_signal(1)] = 1
    for last in System({first: ENVIRONMENT}, rules, splitter).run({first: objects}):
        if watch:
            watch(last)
    grown = tuple(to_tree(last, cell, splitter.made_by, alphabet, bool(ntree)) for cell in cells)
    return with_working(replace(model, trees=grown), table)


def _function(manner: str, score: str | Score | None) -> Score:
    if manner not in ("functional", "entropic"):
        raise InputError(f"There is no manner {manner!r}. Choose functional or entropic.")
    if manner == "entropic":
        if score is not None:
            raise InputError("The entropic manner takes no score. Use the functional manner to give one.")
        return lambda counts: -entropy_left(counts)
    if isinstance(score, str) and score not in SCORES:
        raise InputError(f"There is no score {score!r}. Choose from {', '.join(SCORES)}, or give a function.")
    return SCORES[score] if isinstance(score, str) else score or gain


def _check(table: Table, ntree: int | None, mtry: int | None) -> None:
    if not table.schema.target.is_nominal:
        raise InputError(
            f"A P system learns classes, and {table.schema.target.name!r} is numeric. Name it in --nominal."
        )
    if any(value is not None and value < 1 for value in (ntree, mtry)):
        raise InputError("ntree and mtry must be 1 or more.")
    if (objects := (table.x.size + len(table)) * (ntree or 1)) > MAX_OBJECTS:
        raise InputError(
            f"That needs {objects:,} objects, and the simulator takes {MAX_OBJECTS:,}. Use fewer rows or "
            "trees, or `treegen train`, which has no such limit."
        )


def _alphabet(table: Table, model: Model, discretizer: str | None) -> Alphabet:
    cuts = board_cuts(table, model.input_type, discretizer)
    return Alphabet(model, {at: cuts.get(at, np.zeros(0)) for at in range(table.x.shape[1])})


def _signal(number: int) -> Symbol:
    return Symbol(SIGNAL, number, f"next{number}")


def _cell_rules(
    rows: list[list[Symbol]], data: Multiset, cells: list[str], random: np.random.Generator
) -> Iterator[Rule]:
    """One cell a step gets a bootstrap sample. A signal object counts the cells, so that creation stops."""
    for at, cell in enumerate(cells, 1):
        sample = Counter(symbol for row in random.integers(len(rows), size=len(rows)) for symbol in rows[row])
        now = Counter([_signal(at)])
        then = Counter([_signal(at + 1)])
        yield CreateCell(STORE, now + data, sample, cell, leaves=data + then)


class _Splitter:
    """The working manner: of each attribute's membrane-creation rules, let the best-scoring ones fire."""

    def __init__(self, score: Score, mtry: int | None, random: np.random.Generator, labels: Labels) -> None:
        self.score = score
        self.mtry = mtry
        self.random = random
        self.labels = labels
        self.made_by: dict[str, Symbol] = {}  # for each new membrane, an object of the value that it is for
        self._leaves: set[str] = set()

    def __call__(self, region: str, objects: Multiset) -> list[Rule]:
        if region in self._leaves or (feature := self._best(objects)) is None:
            self._leaves.add(region)
            return []
        value_of = {symbol.row: symbol for symbol in objects if symbol.feature == feature}
        parts: dict[int, Multiset] = defaultdict(Counter)
        for symbol, copies in objects.items():
            parts[value_of[symbol.row].code][symbol] = copies
        rules: list[Rule] = []
        for _, takes in sorted(parts.items(), key=lambda part: (part[0] < 0, part[0])):  # missing goes last
            value = value_of[next(iter(takes)).row]
            self.made_by[label := self.labels.new(value.name)] = value
            wrapped = Counter(
                {symbol: copies for symbol, copies in takes.items() if symbol.feature != feature}
            )
            rules.append(CreateMembrane(region, takes, wrapped, label))
        return rules

    def _best(self, objects: Multiset) -> int | None:
        """Choose the attribute to split on, the first on a tie, or None if no split can help."""
        class_of = {symbol.row: symbol.code for symbol in objects if symbol.feature == CLASS}
        if len(set(class_of.values())) < 2:
            return None
        classes = max(class_of.values()) + 1
        tallies: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0] * classes))
        for (feature, code, _, row), copies in objects.items():
            tallies[feature][code][class_of[row]] += copies
        features = sorted(feature for feature, values in tallies.items() if feature >= 0 and len(values) > 1)
        if self.mtry:
            features = sorted(self.random.permutation(features)[: self.mtry].tolist())
        chosen = None
        best = -math.inf
        for feature in features:
            value = self.score(np.array([counts for _, counts in sorted(tallies[feature].items())]))
            if value > best + TIE:
                chosen = feature
                best = value
        return chosen
