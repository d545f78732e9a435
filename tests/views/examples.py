"""Small models with known answers, for the tests of views and P systems."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import treegen
from treegen.boards import find_board
from treegen.data.input_types import INPUT_TYPES
from treegen.data.table import Column, Schema, Table
from treegen.device.validate.result import Validation
from treegen.model.conditions import Condition
from treegen.model.model import Model, SearchPoint
from treegen.model.quality import assess
from treegen.model.rule_trees import rule_trees
from treegen.model.rules import Rule
from treegen.model.tree import TreeBuilder

TENNIS = Path(__file__).parents[2] / "examples" / "play_tennis.csv"
MARKUP = '</summary></script><img src=x onerror="document.title=1">'
SEARCH = (
    SearchPoint("a small tree", 100, 40, 0.3),
    SearchPoint("boosted", 900, 700, 0.1, chosen=True),
    SearchPoint("a forest", 2000, 1500, 0.12),
)


def tennis():
    table = treegen.read_table(TENNIS)
    return replace(treegen.train(table, "id3", holdout=0, name="tennis"), holdout=table)


def relabelled(model, name, level, label):
    """The tennis model with other words for its first input, its first level and its first class."""
    first, *others = model.schema.inputs
    first = replace(first, name=name, levels=(level, *first.levels[1:]))
    schema = Schema((first, *others), Column(name + "?", (label, "yes")))
    return replace(model, schema=schema, holdout=replace(model.holdout, schema=schema))


def rule_set(cold="cold"):
    schema = Schema(
        (Column("heat", whole=True), Column("sky", ("clear", "grey"))), Column("feel", (cold, "warm"))
    )
    rules = (
        Rule((Condition(0, high=10),), (9, 0), (9, 1)),
        Rule((Condition(0, low=5, high=30), Condition(1, levels=frozenset([0]))), (0, 100), (0, 100)),
        Rule((Condition(0, low=40),), (0, 20), (0, 20)),
    )
    held = Table(schema, np.array([[0.0, 1], [20, 0], [35, 1]]), np.array([0, 1, 1]))
    return Model(
        "feel",
        "rules",
        schema,
        INPUT_TYPES["int16"],
        rule_trees(schema, rules),
        (0, 0),
        rules=rules,
        holdout=held,
    )


def ladder(depth):
    """A tree that is one long path."""
    tree = TreeBuilder()
    node = tree.add((1, 0), depth + 1)
    for at in range(depth):
        leaf, rest = tree.add((at % 2, 1 - at % 2), 1), tree.add((1, 0), depth - at)
        tree.split(node, 0, leaf, rest, threshold=at)
        node = rest
    schema = Schema((Column("x", whole=True),), Column("y", ("a", "b")))
    return Model("ladder", "tree", schema, INPUT_TYPES["int16"], (tree.build(),), (0, 0))


def validation_of(model, **changes):
    """As a simulated Uno that agrees with the host would give."""
    values = {
        "model": model,
        "board": find_board("uno"),
        "device": "a simulated Arduino Uno",
        "simulated": True,
        "rows": len(model.holdout or ()),
        "mismatches": 0,
        "probe_rows": 8,
        "probe_mismatches": 0,
        "first_mismatches": (),
        "quality": assess(model, model.holdout) if model.holdout else None,
        "optimize": "balanced",
        "model_flash": 138,
        "model_ram": 6,
        "sketch_flash": 3176,
        "sketch_ram": 296,
        "microseconds": 2.9,
        "retries": 0,
    }
    return Validation(**values | changes)


def coded_rows(model, seed, count):
    from tests.random_models import random_rows

    with np.errstate(invalid="ignore"):  # some of the NaNs are signalling ones
        return random_rows(model, seed, count).astype("f8")
