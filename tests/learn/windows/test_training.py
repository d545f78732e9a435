import base64
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.device.projects import treegen as run
from tests.made_samples import motion_frame
from tests.meters.avr import measure
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.errors import DoesNotFit, InputError
from treegen.learn.options import Options
from treegen.learn.windows.pool import make_pool
from treegen.model.file import dumps, fingerprint, loads
from treegen.model.quality import assess
from treegen.signals.planning import plan_window


@pytest.fixture(scope="module")
def moves():
    return treegen.read_table(motion_frame())


@pytest.fixture(scope="module")
def model(moves):
    return treegen.train(moves, window=32, stride=10)


@pytest.fixture(scope="module")
def drift():
    """Labels that nothing but nearness in time can predict."""
    rng = np.random.default_rng(1)
    walks = rng.normal(0, 1, (150, 80, 2)).cumsum(axis=1) + rng.normal(0, 300, (150, 1, 2))
    frame = pd.DataFrame(walks.reshape(-1, 2), columns=["a", "b"])
    frame = frame.assign(recording=np.arange(len(frame)) // 80, label=rng.choice(["x", "y"], 150).repeat(80))
    return treegen.read_table(frame)


@pytest.mark.parametrize("kind", ["id3", "tree", "forest", "boost", "rules", "aq15"])
def test_every_learner_takes_windows(moves, kind):
    learned = treegen.train(moves, kind, window=32)
    assert learned.window.stride == 16 and assess(learned, learned.holdout).accuracy > 0.9


def test_overlap_flatters_neither_the_holdout_nor_an_experiment(drift):
    learned = treegen.train(drift, window=20, stride=2, board=None)
    assert [channel.name for channel in learned.window.channels] == ["a", "b"]
    assert assess(learned, learned.holdout).accuracy < 0.7
    assert treegen.evaluate(drift, folds=3, window=20, stride=4, jobs=1)[0].mean < 0.65


def test_overlap_does_not_flatter_a_search(drift):
    learned = treegen.train(drift, window=20, stride=8, flash=480, jobs=1)
    assert learned.search and min(point.error for point in learned.search) > 0.35


def test_the_folds_of_windows_share_no_sample():
    frame = pd.DataFrame({"v": np.arange(3000), "c": ["a"] * 1500 + ["b"] * 1500})
    samples = treegen.read_table(frame, keep="all")
    pool = make_pool(samples, plan_window(samples, 30, 1, None), Options(features="basic"))
    assert len(pool.folds) > 1
    for sides in pool.folds:
        train, test = (pool.rows.x[side, 1] for side in sides)  # the least sample of a window is its first
        assert np.abs(train[:, None] - test).min() >= 30


@pytest.mark.parametrize("limits", [{"flash": 600}, {"flash": 900, "max_cycles": 6000}], ids=str)
def test_budgets_cover_the_push(drift, limits):
    learned = treegen.train(drift, "tree", window=20, name="m", **limits)
    samples = drift.x[:400].astype("f4")
    built = measure(
        render_header(learned, BOARDS["uno"]).text, "m_push(x)", "float", samples, answer="int16_t"
    )
    assert 300 < built.flash <= limits["flash"]
    assert built.runs[0].cycles.max() <= limits.get("max_cycles", np.inf)


def test_a_window_too_long_to_keep_is_taken_in_as_it_arrives():
    table = treegen.read_table(motion_frame(4000, 1))
    learned = treegen.train(table, window=900)
    assert learned.window.running and "The window takes" in render_header(learned, BOARDS["uno"]).text
    with pytest.raises(DoesNotFit, match=r"900 samples needs [\d,]+ bytes of RAM"):
        treegen.train(table, window=900, stride=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 1}, "at least 2"),
        ({"window": 5000}, "at most 4,096"),
        ({"window": 8, "stride": 0}, "at least 1"),
        ({"stride": 4}, "Give window too"),
        ({"window": 301}, "the most here is 300"),
        ({"window": 8, "input_type": "uint8"}, "does not fit"),
        ({"window": 8, "flash": 60, "model": "tree"}, "feature of a window"),
    ],
)
def test_refusals(moves, options, message):
    with pytest.raises(InputError, match=message):
        treegen.train(moves, **options)


def test_levels_and_empty_channels_are_refused():
    frame = motion_frame(20, 1)
    with pytest.raises(InputError, match="'gear' holds levels"):
        treegen.train(treegen.read_table(frame.assign(gear=["a", "b"] * 30), "label"), window=4)
    frame.loc[::2, "A0"], frame.loc[1::2, "A1"] = np.nan, np.nan
    with pytest.raises(InputError, match="fills no window"):
        treegen.train(treegen.read_table(frame), window=4)


def test_predict_answers_once_a_window(model, tmp_path):
    frame = motion_frame(100, 1, seed=5)
    model.save(path := tmp_path / "m.json")
    (data := tmp_path / "new.csv").write_text(
        frame[:100].to_csv() + "\n" + frame[200:252].to_csv(header=False)
    )
    assert run("predict", path, data).stdout.split() == ["still"] * 7 + ["shake"] * 3
    assert run("explain", path, data, "--row", 8).stdout.splitlines()[0].endswith("shake")
    assert run("plot", path, "--show", "confusion", "--data", data).exit_code == 0
    for rows in (frame[:42], frame[:42][["A0", "A1"]].to_numpy(), treegen.read_table(frame[:42])):
        assert model.predict(rows).tolist() == ["still"] * 2
    assert len(model.predict(frame[:90].assign(recording=np.arange(90) // 45))) == 4
    assert "still" in model.explain(frame[:32])
    with pytest.raises(InputError, match="fills no window"):
        model.predict(frame[:31])


def test_a_regressor_learns_the_last_target_of_each_window():
    size = np.linspace(5, 200, 3000)
    frame = pd.DataFrame({"v": (size * (-1) ** np.arange(3000)).round(), "size": size})
    learned = treegen.train(treegen.read_table(frame), window=10)
    assert np.isin(learned.holdout.y, size).all() and assess(learned, learned.holdout).r2 > 0.98


def test_the_file_keeps_the_window_and_the_samples(model, monkeypatch, tmp_path):
    model.save(tmp_path / "m.json")
    again = treegen.load(tmp_path / "m.json")
    assert again.schema == model.schema and dumps(again) == dumps(model)
    assert np.array_equal(again.holdout.x, model.holdout.x)
    other = replace(model, schema=replace(model.schema, window=replace(model.window, stride=11)))
    assert fingerprint(other) != fingerprint(model) == fingerprint(again)

    monkeypatch.setattr("treegen.model.file.rows.MAX_HOLDOUT_CELLS", 400)
    model.save(tmp_path / "m.json")
    few = treegen.load(tmp_path / "m.json")
    assert len(few.held_samples) <= 133 and len(set(few.holdout.y)) == 3
    assert set(map(tuple, few.holdout.x)) < set(map(tuple, model.holdout.x))


@pytest.mark.parametrize(
    ("part", "key", "value"),
    [
        ("window", "size", 1),
        ("window", "size", 5000),
        ("window", "stride", 0),
        ("window", "sample_type", "int64"),
        ("window", "exponents", [1, 0]),
        ("window", "channels", [{"name": "A0"}, {"name": "B", "levels": ["x"]}]),
        ("window", "inputs", [{"kind": "mean", "first": 0, "last": 9999, "channel": 0}]),
        ("window", "channels", []),
    ],
)
def test_a_damaged_window_is_refused(model, part, key, value):
    fields = json.loads(dumps(model))
    fields[part][key] = value
    with pytest.raises(InputError, match="damaged"):
        loads(json.dumps(fields))


def test_signals_are_drawn_and_stay_out_of_a_report_unless_asked_for(tmp_path):
    motion_frame().to_csv(data := tmp_path / "moves.csv", index=False)
    shown = run("inspect", data, "--window", 32, "--rate", 100, "-o", tmp_path / "a.svg").stdout
    assert "the median" in shown and "A few windows" in (tmp_path / "a.svg").read_text()
    run(
        "train",
        data,
        "--window",
        32,
        "--rate",
        100,
        "--features",
        "energy",
        "-o",
        path := tmp_path / "m.json",
    )
    assert " Hz ≤ " in run("plot", path).stdout and "█" in run("plot", path, "--show", "signals").stdout
    for asked in ([], ["--signals", data]):
        run("report", path, "-o", page := tmp_path / "m.html", *asked)
        images = re.findall(r"svg\+xml;base64,([^\"]+)", page.read_text())
        drawn = b"".join(map(base64.b64decode, images))
        assert b"features that separate" in drawn and (b"A few windows" in drawn) == bool(asked)
