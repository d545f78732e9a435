"""The nearest-prototype classifier, and "unknown" beside any classifier."""

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.codegen.campaign import Case, check_on_host
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.model.file import dumps, loads

CENTRES = 4.5 * np.eye(5, 6) * [1, 1, 1, 1, 1.5, 1]
UNITS = [100, 20, 20, 300, 20, 50]


def blobs(classes, each, seed):
    y = np.random.default_rng(seed).permutation(np.repeat(classes, each))
    x = (CENTRES[y] + np.random.default_rng(seed + 9).normal(size=(len(y), 6))) * UNITS
    return pd.DataFrame(x.round()).add_prefix("v").assign(label=y)


def learned(frame, *arguments, **options):
    return treegen.train(treegen.read_table(frame), *arguments, holdout=0, **options)


def accuracy(model, frame):
    return np.mean(model.predict(frame) == frame.label)


def test_five_examples_a_class_beat_a_tree_and_stay_private():
    few = blobs(range(5), 5, 1)
    new = blobs(range(5), 100, 2)
    model = learned(few, "nearest")
    assert accuracy(model, new) > max(0.88, accuracy(learned(few), new))
    prototypes = model.derived[0].prototypes
    assert prototypes.nearest(prototypes.metric.points(model.encode(few), model.input_type))[1].min() > 0
    assert "It is nearest to a prototype of" in model.explain(new[:1]) and "prototypes" in str(model)
    assert b"its prototypes" in model.plot().render("svg")


def test_the_metric_ignores_noise_and_learns_which_levels_are_alike():
    def rows(seed):
        random = np.random.default_rng(seed)
        level = random.integers(0, 12, 500)
        size = random.normal(size=500)
        noise = pd.DataFrame(random.normal(size=(500, 8))).add_prefix("noise")
        return noise.assign(
            shape=[f"s{n}" for n in level], size=size, label=np.where(size + level % 3 > 1, "a", "b")
        )

    model = learned(rows(0), "nearest", flash=1800)
    assert accuracy(model, rows(1)) > 0.92 and render_header(model, BOARDS["uno"]).flash <= 1800


@pytest.mark.parametrize("kind", ["id3", "tree", "forest", "boost", "rules", "nearest"])
def test_unknown_keeps_the_other_answers_and_the_budget(kind):
    taught = blobs(range(4), 60, 1)
    model = loads(dumps(learned(taught, kind, unknown=0.05, flash=3000)))
    known = blobs(range(4), 200, 2)
    answers = model.predict(known)
    is_unknown = answers == "unknown"
    assert 0.005 < is_unknown.mean() < 0.08 and np.mean((answers == known.label)[~is_unknown]) > 0.8
    strange = blobs([4], 100, 3)
    assert np.mean(model.predict(strange) == "unknown") > 0.7
    assert model.predict_proba(known)[~is_unknown, -1].max() < 1e-4
    header = render_header(model, BOARDS["uno"])
    assert header.flash <= 3000
    rows = model.encode(pd.concat([known[:40], strange[:20]])).astype(model.input_type.dtype)
    check_on_host([Case(model, header, rows)], ("gcc", "-std=c99"))


def test_unknown_is_refused_where_it_cannot_be_told_apart():
    frame = blobs(range(2), 30, 0)
    with pytest.raises(treegen.InputError, match="already have a class"):
        learned(frame.assign(label=frame.label.map({0: "unknown", 1: "b"})), unknown=0.1)
    with pytest.raises(treegen.InputError, match="Allow more"):
        learned(frame, "tree", unknown=0.1, flash=300)
