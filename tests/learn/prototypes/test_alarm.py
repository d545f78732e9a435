"""Anomaly detectors: what they catch, how often they are wrong, and what they blame."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import treegen
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.model.file import dumps, loads


def pump(rows, seed):
    """The current follows the speed closely."""
    random = np.random.default_rng(seed)
    load = random.normal(5, 1, rows)
    return pd.DataFrame(
        {
            "speed": (200 * load).round(),
            "current": (load + random.normal(0, 0.05, rows)).round(2),
            "heat": random.normal(40, 2, rows).round(1),
            "gear": random.choice(["low", "high"], rows),
        }
    )


def detector(frame, *arguments, **options):
    return treegen.train(
        treegen.read_table(frame, task="anomaly", keep="gear" if "gear" in frame else None),
        *arguments,
        task="anomaly",
        **options,
    )


@pytest.fixture(scope="module")
def alarm():
    return detector(pump(1500, 0), false_alarms=0.03)


def alarms(model, frame):
    return np.mean(model.predict(frame) == "anomaly")


def test_false_alarms_are_as_asked(alarm):
    assert 0.012 < alarms(alarm, pump(5000, 1)) < 0.04
    assert alarm.evaluation.low < 0.03 < alarm.evaluation.high


@pytest.mark.parametrize(
    ("fault", "blamed"),
    [({"heat": 58}, "heat"), ({"gear": "reverse"}, "gear"), ({"current": lambda d: d.current + 0.7}, None)],
)
def test_it_catches_and_blames(alarm, fault, blamed):
    rows = pump(200, 2).assign(**fault)
    assert alarms(alarm, rows) > 0.9
    assert ((alarm.anomaly_scores(rows) > 1) == (alarm.predict(rows) == "anomaly")).all()
    if blamed:
        assert np.mean(alarm.blame(rows) == blamed) > 0.95 and f"blame is {blamed}" in alarm.explain(rows[:1])


def test_one_wild_input_among_many_is_noticed():
    x = np.random.default_rng(0).normal(size=(1200, 80)).round(2)
    model = detector(pd.DataFrame(x[:1000]).add_prefix("v"), board="megaatmega2560")
    assert alarms(model, x[1000:] + 10 * np.eye(80)[17]) > 0.9


def test_relearning_follows_a_moved_sensor_and_still_catches_faults(alarm):
    def moved(seed, heat=0):
        return alarm.encode(
            pump(300, seed).assign(heat=lambda d: d.heat + 90 + heat, current=lambda d: d.current - 3)
        )

    normal = alarm.relearn(pump(200, 3).assign(heat=lambda d: d.heat + 90, current=lambda d: d.current - 3))
    assert alarm.answers(moved(4)).all()
    assert normal.answers(moved(4)).mean() < 0.04 and normal.answers(moved(5, heat=25)).mean() > 0.9


def test_faults_only_judge_it():
    healthy = pump(300, 0).assign(state="running")
    both = pd.concat([healthy, pump(40, 1).assign(heat=60, state="hot")])
    model = detector(both)
    assert model.derived == detector(healthy).derived
    assert model.evaluation.figures["caught"] == 1 and model.evaluation.figures["auc"] > 0.99
    with pytest.raises(treegen.InputError, match="Name it with normal"):
        detector(both[260:])


@pytest.mark.parametrize(("kind", "flash"), [("prototypes", 1500), ("isolation", 2500)])
def test_it_fits_its_budget_and_is_validated(kind, flash, tmp_path):
    model = detector(pump(200, 0), kind, flash=flash)
    assert render_header(model, BOARDS["uno"]).flash <= flash
    project = treegen.write_project(model, tmp_path / "project")
    validation = treegen.validate(
        project.folder, data=pump(30, 1).assign(heat=[40, 70] * 15, label=["ok", "hot"] * 15)
    )
    assert validation.passed and {"model_relearn", "model_score and model_blame"} <= {
        c.title for c in validation.checks
    }
    assert validation.quality.confusion.sum(axis=1).tolist() == [15, 15] and validation.outside.rows >= 15
    model.report(tmp_path / "report.html", validation)
    assert "The prototypes" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("options", [{}, {"max_features": 2, "contamination": 0.1}])
def test_an_isolation_forest_is_imported_with_its_answers_and_order(options):
    rows = pump(300, 0).drop(columns="gear")
    forest = make_pipeline(StandardScaler(), IsolationForest(n_estimators=8, random_state=0, **options)).fit(
        rows
    )
    model = loads(dumps(treegen.from_sklearn(forest, data=rows if options else None)))
    new = pump(300, 1).drop(columns="gear")
    assert ((model.predict(new) == "anomaly") == (forest.predict(new) < 0)).all()
    assert np.corrcoef(model.anomaly_scores(new), np.log(-forest.score_samples(new)))[0, 1] > 0.9999
    assert model.blame(new[:5].assign(heat=90)).tolist() == ["heat"] * 5


def test_a_detector_without_its_distance_is_a_damaged_file(alarm):
    text = dumps(alarm).replace('"anomaly"', '"regression"')
    assert json.loads(text)
    with pytest.raises(treegen.InputError, match="task"):
        loads(text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "boost"}, "go only with"),
        ({"unknown": 0.1}, "means nothing"),
        ({"false_alarms": 2}, "a share"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(treegen.InputError, match=message):
        detector(pump(60, 0), **options)
