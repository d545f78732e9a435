import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.made_samples import random_samples, random_window
from treegen.data.read.tables import read_table
from treegen.data.splits.holdout import hold_out
from treegen.data.splits.stretches import runs
from treegen.data.table import Column, Schema, Table
from treegen.signals.planning import plan_window
from treegen.signals.windows import without_gaps


def by_definition(values, most):
    mean, pairs = sum(values) // len(values), list(itertools.pairwise(values))
    spread = sum(abs(value - mean) for value in values) // len(values)
    change = sum(abs(a - b) for a, b in pairs) // len(pairs)
    crossings = sum((a > mean) != (b > mean) for a, b in pairs)
    found = mean, min(values), max(values), max(values) - min(values), spread, change, crossings
    return [min(feature, most) for feature in found]


@pytest.mark.parametrize("seed", range(20))
def test_features_follow_their_definitions(seed):
    window = random_window(np.random.default_rng(seed))
    window = replace(window, sample_type=window.feature_type)
    x = random_samples(window, seed)
    starts = np.linspace(0, len(x) - window.size, 12).astype(int)
    most = window.feature_type.high
    expected = [
        [f for channel in x[start : start + window.size].T for f in by_definition(channel.tolist(), most)]
        for start in starts
    ]
    assert window.features(x.astype("f8"), starts).tolist() == expected


@pytest.mark.parametrize(
    ("text", "options", "lengths"),
    [
        ("v,c|5,a|2,a|7,a|3,b|9,b|", {}, [3, 2]),
        ("v,c|5,a|2,a||7,a|3,a|9,a|", {}, [2, 3]),
        ("v,c|5,a|2,a||7,a|3,a|9,a", {}, [2, 3]),
        ("v,c\r|5,a\r|2,a\r|\r|7,a\r|3,a\r|9,a\r|\r|", {}, [2, 3]),
        ("v,c||5,a||2,a||||7,a||3,a||9,a||", {}, [2, 3]),  # double spacing is no break
        ("v,c|5,a|2,a|v,c|7,a|3,a|9,a|", {}, [2, 3]),
        ("v,c|5,a|2,a|1,2,3,4|7,a|3,a|9,a|", {"skip_bad_lines": True}, [2, 3]),
        ("v,c|5,a|2,a|,a|7,a|3,a|9,a|", {}, [2, 3]),
        ("v,c|5,a|2,a|4,|7,a|3,a|9,a|", {}, [2, 3]),
        ("Recording,v,c|1,5,a|1,2,a|2,7,a|2,3,a|2,9,a|", {}, [2, 3]),
        ("v,c,take|5,a,x|2,a,x|7,a,y|3,a,y|9,a,y|", {"recording": "take"}, [2, 3]),
        ("recording,v,c|1,5,a|1,2,a|2,7,a|2,3,a|2,9,a|", {"drop": "recording"}, [2, 3]),
        ("v,c|5,.5|2,.25|7,.3|3,.1|9,.7|", {}, [5]),  # a number to estimate may change
    ],
)
def test_what_breaks_a_run(tmp_path, text, options, lengths):
    (path := tmp_path / "samples.csv").write_bytes(text.replace("|", "\n").encode())
    table = read_table(path, **options)
    assert table.schema.names == ["v"]
    assert np.diff(runs(without_gaps(table))).ravel().tolist() == lengths


def samples_of(lengths, labels):
    y = np.repeat(labels, lengths).astype("i4")
    return Table(
        Schema((Column("v"),), Column("c", ("a", "b"))), np.arange(len(y), dtype="f8")[:, None], y
    ).timed()


@pytest.mark.parametrize("seed", range(5))
def test_whole_runs_are_held_out_where_there_are_enough(seed):
    _, held = hold_out(samples_of([100] * 20, [0, 1] * 10), 0.2, seed=seed, window=16)
    assert (np.diff(runs(held)) == 100).all() and np.bincount(held.y).tolist() == [200, 200]


def test_a_lone_run_gives_its_last_stretch():
    _, held = hold_out(samples_of([5000, 5000], [0, 1]), 0.2, window=10)
    assert held.x[:, 0].tolist() == [*range(4000, 5000), *range(9000, 10000)]


@pytest.mark.parametrize(
    ("level", "spike", "kind"), [(1, 1, "int16"), (1, 1e6, "int16"), (1013, 1013, "int32")]
)
def test_floats_keep_their_small_steps(level, spike, kind):
    values = np.r_[spike, np.random.default_rng(0).normal(level, 0.02, 3000)]
    table = read_table(pd.DataFrame({"v": values, "c": "a"}))
    window = plan_window(table, 50, 50, None)
    spread = window.features(table.x, np.array([1]))[0, 4] / 2 ** window.exponents[0]
    assert window.feature_type.name == kind
    assert spread == pytest.approx(np.abs(values[1:51] - values[1:51].mean()).mean(), rel=0.03)
