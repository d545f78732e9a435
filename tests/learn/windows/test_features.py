"""What the pool lets a model tell apart, and the budgets that its features keep."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.made_samples import motion_frame
from tests.meters.avr import measure
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.errors import DoesNotFit, InputError
from treegen.model.conditions import feature_name, threshold_text
from treegen.model.file import dumps, loads


def recordings(shapes, takes, size, seed=0, noise=5, rate=None):
    """`shapes` gives each class's channels from the sample numbers and a random phase."""
    rng = np.random.default_rng(seed)
    parts = []
    for take in range(takes):
        for label, shape in shapes.items():
            channels = np.array(shape(np.arange(size), rng.uniform(0, 2 * np.pi)))
            noisy = (channels + rng.normal(0, noise, channels.shape)).round().astype(int)
            frame = pd.DataFrame(noisy.T, columns=["x", "y"][: len(noisy)])
            parts.append(frame.assign(recording=f"{label}{take}", label=label))
    table = treegen.read_table(pd.concat(parts, ignore_index=True))
    return replace(table, schema=replace(table.schema, rate=rate))


def accuracy(model, samples):
    rows = model.window.table(model.schema, samples)
    return (model.answers(rows.x) == rows.y).mean()


def tone(cycles):
    return lambda t, phase: [500 + 100 * np.sin(2 * np.pi * cycles * t + phase)]


def bump(place):
    return lambda t, phase: [300 * np.exp(-(((t - place - phase) / 6) ** 2)) + 40 * np.sin(t / 3 + phase)]


def test_the_default_tree_tells_clockwise_from_anticlockwise():
    circles = {
        way: lambda t, phase, sign=sign: [200 * np.cos(t / 5 + phase), sign * 200 * np.sin(t / 5 + phase)]
        for way, sign in (("clockwise", -1), ("anticlockwise", 1))
    }
    model = treegen.train(recordings(circles, 4, 256), window=64, holdout=0)
    assert accuracy(model, recordings(circles, 4, 256, seed=1)) == 1 and len(model.schema.inputs) == 1


def test_a_band_and_its_threshold_are_in_hertz_and_the_users_units():
    shapes = {"hum": tone(0.1), "quiet": lambda t, phase: [0 * t + 500]}
    model = treegen.train(recordings(shapes, 4, 256, rate=100), window=64, features="energy", holdout=0)
    (feature,) = model.window.inputs
    low, high = map(float, feature_name(model, 0).removeprefix("energy of x at ").split()[0].split("-"))
    assert low < 10 < high and 5 < float(threshold_text(model, 0, model.trees[0].threshold[0])) < 100

    centred = tone(feature.cycles * feature.step / 65536)(np.arange(64), 1)[0][:, None]
    value = model.window.features(centred, np.array([0]))[0, 0]
    assert feature.reading(value, model.window.units(100)) == pytest.approx(100, rel=0.2)


def test_features_can_be_restricted():
    table = treegen.read_table(motion_frame())
    for names, kinds in (
        ("basic", None),
        ("peak, Energy", {"peak", "energy"}),
        (["difference"], {"difference"}),
    ):
        window = treegen.train(table, window=32, features=names, holdout=0).window
        basic = {"mean", "min", "max", "range", "spread", "change", "crossings"}
        assert {feature.kind for feature in window.inputs} <= (kinds or basic)
    with pytest.raises(InputError, match="Did you mean energy"):
        treegen.train(table, window=32, features="enrgy")
    with pytest.raises(InputError, match="Give window too"):
        treegen.train(table, features="basic")


def test_five_examples_a_class_give_a_blend_that_fits_and_saves():
    shapes = {f"at{place}": bump(place) for place in (15, 27, 39, 51)}
    model = treegen.train(recordings(shapes, 5, 80, noise=40), window=80, stride=80, flash=4096, holdout=0)
    assert model.window.blend and render_header(model, BOARDS["uno"]).flash <= 4096
    assert accuracy(loads(dumps(model)), recordings(shapes, 25, 80, seed=1, noise=40)) > 0.95


@pytest.mark.parametrize(("rate", "flash"), [(2000, None), (100, 4096)])
def test_with_a_known_rate_no_push_outlasts_the_period(rate, flash):
    samples = recordings({"a": tone(0.1), "b": tone(0.11)}, 3, 400, noise=100, rate=rate)
    model = treegen.train(samples, window=128, flash=flash, holdout=0, name="m", jobs=1)
    assert model.window.running or model.window.blend.pushes > 1
    header = render_header(model, BOARDS["uno"])
    built = measure(header.text, "m_push(x)", "int16_t", samples.x[:300].astype("i2"), answer="int16_t")
    assert built.runs[0].cycles.max() < 16e6 / rate and built.flash <= header.flash


def test_a_rate_that_no_model_can_keep_is_refused_with_the_way_out():
    samples = recordings({"a": tone(0.1), "b": tone(0.2)}, 3, 200, rate=200_000)
    with pytest.raises(DoesNotFit, match="--max-cycles"):
        treegen.train(samples, window=64)
    assert treegen.train(samples, "tree", window=64, max_cycles=100_000).max_cycles == 100_000


def test_an_automatic_window_is_long_enough_and_no_longer():
    easy = recordings({"a": tone(0.1), "b": tone(0.3)}, 4, 600)
    close = recordings({"a": tone(0.1), "b": tone(0.11)}, 4, 600, noise=60)
    assert treegen.train(easy, window="auto", holdout=0).window.size <= 16
    assert treegen.train(close, window="auto", holdout=0).window.size >= 64
