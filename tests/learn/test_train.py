from dataclasses import fields

import pytest

import treegen
from tests.made_tables import machine_frame, wear_frame
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.learn.checks import parse_size
from treegen.learn.learners import LEARNERS
from treegen.learn.options import Options
from treegen.model.file import dumps
from treegen.model.quality import assess


@pytest.fixture(scope="module")
def table():
    return treegen.read_table(machine_frame())


# The search and the anomaly detectors have budget tests of their own.
@pytest.mark.parametrize("kind", [k for k, it in LEARNERS.items() if k != "auto" and not it.detects])
def test_every_learner_learns_within_a_budget(table, kind):
    model = treegen.train(table, kind, flash="1k")
    assert len(model.holdout) == 48
    assert assess(model, model.holdout).accuracy > 0.75
    assert render_header(model, BOARDS["uno"]).flash <= model.flash == 1024


def test_held_out_rows_are_not_learned(table):
    changed = table.take(slice(None))
    changed = type(table)(table.schema, table.x, changed.y.copy())
    changed.y[-40:] = 0
    one, other = (treegen.train(rows, leave_out=40) for rows in (table, changed))
    assert str(one) == str(other)
    assert (one.holdout.x == table.x[-40:]).all()
    assert treegen.train(table, holdout=0).holdout is None


def test_the_input_type_holds_the_held_out_rows_too():
    frame = machine_frame()
    frame.loc[239, "heat"] = 70_000
    assert treegen.train(treegen.read_table(frame), leave_out=1).input_type.name == "int32"


def test_the_seed_alone_decides_the_model(table):
    def learn(**options):
        return dumps(treegen.train(table, "forest", ntree=3, **options))

    assert learn(seed=1, jobs=1) == learn(seed=1, jobs=2) != learn(seed=2)


def test_class_weights_may_name_numbered_classes_as_text():
    frame = machine_frame()
    table = treegen.read_table(frame.assign(state=(frame.state == "fault") * 7))
    plain, weighted = (treegen.train(table, max_depth=1, class_weight=w) for w in (None, {"7": 50}))
    assert assess(weighted, table).recall[1] > assess(plain, table).recall[1]


def test_the_registry_names_real_options():
    known = {field.name for field in fields(Options)} | {"scheduler"}
    assert all(learner.options <= known for learner in LEARNERS.values())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"model": "woods"}, "no learner 'woods'"),
        ({"ntrees": 3}, "Did you mean ntree"),
        ({"ntree": 3}, "tree learner would ignore ntree.*forest, boost or isolation"),
        ({"model": "id3", "class_weight": "balanced"}, "id3 learner would ignore class_weight"),
        ({"model": "forest", "time": 5}, "would ignore time"),
        ({"scheduler": "tcp://127.0.0.1:1"}, "would ignore scheduler"),
        ({"model": "forest", "ntree": 0}, "ntree must be a whole number of at least 1"),
        ({"model": "forest", "ntree": 10**9}, "ntree must be at most"),
        ({"model": "forest", "mtry": 4}, "only 3 inputs"),
        ({"model": "forest", "vote": "loud"}, "hard or soft"),
        ({"max_depth": 2.5}, "max_depth must be a whole number"),
        ({"flash": "big"}, "not a size"),
        ({"flash": 0}, "flash must be"),
        ({"flash": 2048, "time": float("nan")}, "time must be a number above 0"),
        ({"model": "tree", "max_cycles": 500, "board": "unlisted"}, "how many cycles"),
        ({"class_weight": {"broken": 2}}, "'broken', which is no class.*'fault'"),
        ({"class_weight": {"fault": -1}}, "weights above 0"),
        ({"model": "rules", "alpha": 0.1}, "Only partial reducts"),
        ({"jobs": 0}, "jobs must be"),
        ({"seed": -1}, "seed must be"),
        ({"name": "2x"}, "cannot name a sketch"),
        ({"input_type": "int7"}, "no input type"),
    ],
)
def test_bad_options_are_refused(table, options, words):
    with pytest.raises(treegen.InputError, match=words):
        treegen.train(table, **options)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"model": "id3"}, "learns only classes"), ({"class_weight": "balanced"}, "would be ignored")],
)
def test_options_for_classes_are_refused_in_regression(options, words):
    with pytest.raises(treegen.InputError, match=words):
        treegen.train(treegen.read_table(wear_frame()), **options)


@pytest.mark.parametrize(
    ("text", "size"),
    [("2048", 2048), ("2k", 2048), ("1.5 KB", 1536), ("4KiB", 4096), ("1M", 2**20), ("90 b", 90)],
)
def test_sizes(text, size):
    assert parse_size(text) == size
