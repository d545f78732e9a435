"""Modules are run on a real MicroPython interpreter. TREEGEN_MICROPYTHON can name another port of it."""

import ast
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import IsolationForest

from tests.codegen.test_stages import with_smoothing, with_trigger
from tests.made_samples import STYLES, random_window_model
from tests.random_models import random_model, random_rows
from tests.random_networks import random_network
from tests.random_prototypes import random_prototype_model
from treegen import from_sklearn, generate, validate
from treegen.codegen.probes.rows import probe_rows
from treegen.codegen.python_module import render_module
from treegen.data.input_types import INPUT_TYPES, to_board
from treegen.data.table import Column, Table
from treegen.device.export.noise import Noise
from treegen.device.validate.micropython import run_module
from treegen.model.streams import pushed


@pytest.fixture(autouse=True)
def quick_probes(monkeypatch):
    monkeypatch.setattr("treegen.device.validate.micropython.deciding_rows", probe_rows)


def check(model, optimize):
    records = np.concatenate(
        [random_rows(model, 0), to_board(model.schema, probe_rows(model), model.input_type)]
    )
    _, _, _, answers = run_module(render_module(model, "m", optimize), [("predict", records)])
    with np.errstate(invalid="ignore"):  # a signalling NaN
        assert answers == model.answers(records.astype("f8")).tolist()


def imported(model):
    module = {}
    exec(render_module(model, "m").encode(), module)
    return module


@pytest.mark.parametrize("seed", range(30))
def test_trees_answer_as_the_host_does(seed):
    check(random_model(seed), ("balanced", "speed", "size")[seed % 3])


@pytest.mark.parametrize("seed", range(12))
def test_networks_answer_as_the_host_does(seed):
    check(random_network(seed), "balanced")


@pytest.mark.parametrize("input_type", ["float", "int16"])
def test_none_and_nan_are_missing(input_type):
    for seed in range(6):
        model = random_model(seed, input_type=input_type, style="hard", width=3, sums=False)
        inputs = tuple(replace(column, optional=True) for column in model.schema.inputs)
        model = replace(model, schema=replace(model.schema, inputs=inputs))
        predict = imported(model)["predict"]
        expected = model.answers(np.full((1, 3), np.nan))[0]
        assert predict([None] * 3) == predict((float("nan"),) * 3) == expected
    with pytest.raises(ValueError, match="needs 3 values"):
        predict([0])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("style", STYLES)
def test_windows_answer_as_the_host_does(seed, style):
    model = random_window_model(seed, style=style)
    window = model.window
    samples = Noise(window).samples()[: 4 * window.size + window.stride]
    samples[:: window.size] = window.sample_type.high
    text = render_module(model, "m")
    records = samples.astype(window.sample_type.dtype)
    ends, answers = pushed(model, samples)
    results = run_module(text, [("push", records)])[3]
    assert {at: found for at, found in enumerate(results) if found is not None} == dict(zip(ends, answers))
    # Answers alone would hide most wrong features.
    rows = run_module(text + "predict = list\n", [("push", records)])[3]
    found = np.array([rows[at] for at in ends])[:, model.used_inputs]
    assert (found == window.features(samples, ends + 1 - window.size)[:, model.used_inputs]).all()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("make", [with_trigger, with_smoothing])
def test_triggers_and_smoothing_answer_as_the_hosts_do(make, seed, tmp_path):
    model = make(seed)[0]
    validation = validate(generate(model, tmp_path / "m.py"), model=model)
    assert validation.passed and validation.checks[-1].title in ("push", "smooth")


@pytest.mark.parametrize("nearest", [False, True])
@pytest.mark.parametrize(("seed", "kind"), list(enumerate([*INPUT_TYPES, "float", "int16"])))
def test_prototypes_answer_as_the_hosts_do(seed, kind, nearest, tmp_path):
    model, rows = random_prototype_model(seed, kind, nearest=nearest)
    model = replace(model, holdout=Table(model.schema, rows.astype("f8"), np.zeros(len(rows), "i4")))
    validation = validate(generate(model, tmp_path / "m.py"), model=model)
    assert validation.passed and validation.checks[-1].title == ("LABELS" if nearest else "relearn")


def test_an_isolation_forest_answers_as_the_hosts_does(tmp_path):
    x = np.random.default_rng(0).normal(size=(100, 3))
    model = from_sklearn(IsolationForest(n_estimators=5, max_samples=16, random_state=0).fit(x), data=x)
    assert validate(generate(model, tmp_path / "m.py"), model=model).passed


def test_a_float_forest_needs_no_float_and_no_long_integer():
    model = random_model(1, input_type="float", style="hard", trees=6, leaves=150, sums=False)
    numbers = [
        node.value
        for node in ast.walk(ast.parse(render_module(model, "m", "speed")))
        if isinstance(node, ast.Constant)
    ]
    assert not any(isinstance(number, float) for number in numbers)
    assert max(number for number in numbers if isinstance(number, int)) < 2**30


def test_users_text_stays_text():
    labels = ("'''\nraise SystemExit", "é\\", "\r\0")
    model = random_model(0, style="hard", width=1, input_type="uint8", sums=False)
    classes = (*labels, *range(300))[: len(model.bias)]
    inputs = (replace(model.schema.inputs[0], name="a\rraise SystemExit"),)
    schema = replace(model.schema, inputs=inputs, target=Column("coding: utf-7\nraise SystemExit", classes))
    model = replace(model, schema=schema)
    assert imported(model)["LABELS"] == classes
    assert run_module(render_module(model, "m"), [])[2] == classes
