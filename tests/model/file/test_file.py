import json
from dataclasses import fields, replace

import numpy as np
import pytest

from tests.random_models import random_model, random_rows
from treegen import InputError, Model, load
from treegen.data.input_types import INPUT_TYPES
from treegen.data.table import Column, Schema, Table
from treegen.model import file
from treegen.model.conditions import Condition
from treegen.model.file import dumps, fingerprint, loads
from treegen.model.model import SearchPoint
from treegen.model.rule_trees import rule_trees
from treegen.model.rules import Rule
from treegen.model.sums import Term, WeightedSum
from treegen.model.tree import TreeBuilder

SCHEMA = Schema(
    (
        Column("sky", ("sun", "rain", "fög"), optional=True),
        Column("left", low=-0.5, high=9.25),
        Column("right", whole=True, low=0, high=7),
    ),
    Column("gear", (-1, 3, 7)),
)
ROWS = np.array([[0, 0.1, 0], [1, 0.1, 0], [2, 0.2, 0], [np.nan, 3, 7], [2, 9, 1]])


def full_model():
    tree = TreeBuilder()
    for counts in (
        [4, 5, 3],
        [3, 0, 0],
        [1, 5, 3],
        [0, 4, 0],
        [1, 1, 3],
        [1, 0, 0],
        [0, 1, 3],
        [0, 1, 0],
        [0, 0, 3],
    ):
        tree.add(counts, sum(counts), counts)
    tree.split(0, 0, 1, 2, levels=[0])
    tree.split(2, 0, 3, 4, levels=[1], chained=True)
    tree.split(4, 1, 5, 6, threshold=0.3, missing_left=True)
    tree.split(6, 3, 7, 8, threshold=2)
    return Model(
        *("gears", "tree", SCHEMA, INPUT_TYPES["float"], (tree.build(),), (0, 0, 0)),
        scale=0.125,
        link="softmax",
        derived=(WeightedSum((Term(1, 1, 0), Term(2, -1, -1))),),
        tolerance=0.01,
        board="uno",
        flash=2048,
        max_cycles=900,
        search=(SearchPoint("a tree", 120, 40, 0.25, True),),
        holdout=Table(SCHEMA, ROWS, np.array([0, 1, 0, 1, 2], "i4")),
    )


def rule_model():
    rules = (
        Rule(
            (Condition(0, levels=frozenset({1, 2}), missing=True), Condition(1, 0.15, 4.0)),
            (0, 5, 0),
            (1, 5, 0),
        ),
        Rule((Condition(2, low=-np.inf),), (0, 0, 2), (0, 0, 2)),
        Rule((), (1, 0, 0), (9, 5, 2)),
    )
    return Model(
        "r", "rules", SCHEMA, INPUT_TYPES["float"], rule_trees(SCHEMA, rules), (0, 0, 0), rules=rules
    )


def assert_same(model, loaded):
    for field in fields(Model):
        if field.name not in ("trees", "holdout"):
            assert getattr(loaded, field.name) == getattr(model, field.name), field.name
    assert repr(loaded.schema.classes) == repr(model.schema.classes)
    for tree, twin in zip(model.trees, loaded.trees, strict=True):
        assert (twin.levels, twin.chained) == (tree.levels, tree.chained)
        assert np.array_equal(twin.scores[twin.leaves], tree.scores[tree.leaves])
        for name in ("feature", "threshold", "missing_left", "left", "right", "rows", "counts"):
            np.testing.assert_array_equal(getattr(twin, name), getattr(tree, name), strict=True)
    if loaded.holdout is not None:
        np.testing.assert_array_equal(loaded.holdout.x, model.holdout.x, strict=True)
        np.testing.assert_array_equal(loaded.holdout.y, model.holdout.y, strict=True)
    assert fingerprint(loaded) == fingerprint(model)


@pytest.mark.parametrize("seed", range(60))
def test_random_models_round_trip(seed):
    model = random_model(seed)
    assert_same(model, loads(dumps(model)))


@pytest.mark.parametrize("make", [full_model, rule_model])
def test_every_field_round_trips(make, tmp_path):
    make().save(tmp_path / "m.json")
    assert_same(make(), load(tmp_path / "m.json"))
    json.loads((tmp_path / "m.json").read_text(), parse_constant=pytest.fail)


@pytest.mark.parametrize("classes", [(False, True, 2.5), (1.0, 2.0, 1e300), ("1", "true", "\n*/")])
def test_labels_keep_their_types(classes):
    model = replace(full_model(), schema=replace(SCHEMA, target=Column("y", classes)))
    assert_same(model, loads(dumps(model)))


def test_the_fingerprint_follows_answers_alone():
    model = full_model()
    tree = model.trees[0]
    same = replace(model, name="b", kind="c", holdout=None, flash=None, trees=(replace(tree, counts=None),))
    assert fingerprint(same) == fingerprint(model)
    edits = [
        {"threshold": tree.threshold + 1},
        {"missing_left": ~tree.missing_left},
        {"scores": tree.scores + 1},
        {"levels": {0: frozenset({1}), 2: frozenset({1})}},
    ]
    others = [replace(model, trees=(replace(tree, **edit),)) for edit in edits] + [
        replace(model, bias=(1, 0, 0)),
        replace(model, derived=(WeightedSum((Term(1),)),)),
        replace(model, input_type=INPUT_TYPES["int16"]),
        replace(model, schema=replace(SCHEMA, target=Column("gear", (1, 2, 3)))),
    ]
    assert len({fingerprint(each) for each in [model, *others]}) == 1 + len(others)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":2', '"version":3', "Upgrade treegen"),
        ('"version":2', '"version":2,"later":3', "unknown field `later`"),
        ('"name":"sky"', '"name":"sky","later":3', "unknown field `later`"),
        ('"treegen model"', '"other"', "not a treegen model"),
        ('"gears"', '"a;system(1)"', "cannot name a sketch"),
        ('"tree"', '"*/ x /*"', "kind must"),
        ('"uno"', '"uno\\nextra_scripts=x"', "board must"),
        ('"left":[1,', '"left":[0,', "left must"),
        ('"left":[1,', '"left":[2,', "one parent"),
        ('"levels":[0,1]', '"levels":[0,3]', "levels of their input"),
        ('"bias":[0,', '"bias":[2147483647,', "32 bits"),
        ('"terms":[[1,', '"terms":[[0,', "numeric, never missing"),
        ("[2,-1,-1]", "[2,-1,999]", "exponent must"),
        ('"scale":0.125', '"scale":NaN', "not JSON"),
        ('"chained":[2]', '"chained":[4]', "chained must"),
        ('"bias":', '"bias":' + "[" * 100_000, "not JSON"),
    ],
    ids=lambda value: value[:24],
)
def test_edits_are_refused(old, new, message):
    text = dumps(full_model())
    assert old in text
    with pytest.raises(InputError, match=message):
        loads(text.replace(old, new))


def test_a_file_cut_anywhere_is_refused():
    text = dumps(full_model()).rstrip()
    for length in range(len(text)):
        with pytest.raises(InputError):
            loads(text[:length])


def test_a_file_past_the_limit_is_neither_written_nor_read(tmp_path, monkeypatch):
    full_model().save(tmp_path / "m.json")
    monkeypatch.setattr(file, "MAX_BYTES", 100)
    for action in (load, full_model().save):
        with pytest.raises(InputError, match="limit for a model file"):
            action(tmp_path / "m.json")


def test_what_could_not_be_loaded_is_not_saved(tmp_path):
    with pytest.raises(InputError, match="cannot be saved: board"):
        replace(full_model(), board="a b").save(tmp_path / "m.json")
    assert not list(tmp_path.iterdir())


JUNK = [
    None,
    True,
    0,
    1,
    -1,
    2,
    3,
    2**31,
    -(2**63),
    10**400,
    0.5,
    1e308,
    "inf",
    "-inf",
    "",
    "\ud800",
    [],
    [[]],
    {},
]


def mutated(model, rng):
    """The model's file with a value replaced, removed or repeated."""
    root = json.loads(dumps(model))
    places, open_nodes = [], [root]
    for node in open_nodes:
        for key in node if isinstance(node, dict) else range(len(node)):
            places.append((node, key))
            if isinstance(node[key], dict | list):
                open_nodes.append(node[key])
    node, key = places[rng.integers(len(places))]
    if (action := rng.random()) < 0.15:
        del node[key]
    elif action < 0.25 and isinstance(node, list):
        node.append(node[key])
    else:
        node[key] = JUNK[rng.integers(len(JUNK))]
    return json.dumps(root)


@pytest.mark.parametrize("model", [full_model(), rule_model(), random_model(3, leaves=4, trees=2, width=2)])
def test_an_edited_file_is_refused_or_works(model):
    rng, loaded = np.random.default_rng(0), 0
    for _ in range(500):
        try:
            edited = loads(mutated(model, rng))
        except InputError:
            continue
        loaded += 1
        assert len(edited.labels(edited.answers(random_rows(edited, 0, 5)))) == 5
        assert_same(edited, loads(dumps(edited)))
    assert 10 < loaded < 400
