"""What a sketch sees of a header."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from tests.codegen.campaign import WARNINGS, Case, check_on_avr, check_on_host
from tests.meters.avr import ARDUINO_FLAGS, Job, run_jobs
from tests.random_models import random_model, random_rows
from treegen.boards import BOARDS
from treegen.codegen import MODES
from treegen.codegen.header.assemble import render_header
from treegen.codegen.names import c_names
from treegen.data.input_types import INPUT_TYPES, choose_input_type
from treegen.data.table import Column, Schema, Table
from treegen.model.model import Model
from treegen.model.sums import Term, WeightedSum
from treegen.model.tree import TreeBuilder

UNO = BOARDS["uno"]
AWKWARD = (
    "temp (C)",
    "2x",
    "class",
    "HIGH",
    "*/",
    "/*",
    "end\\",
    "a b",
    "a_b",
    "a_b_2",
    "??/",
    'é "温"\n%s',
    "-1",
    "1",
)


def chain(splits, column, classes=("no", "yes"), input_type="int16", others=()):
    """Each split has a leaf on its left."""
    tree, scores = TreeBuilder(), np.eye(len(classes), dtype=int)
    node = tree.add(scores[0])
    for at in range(splits):
        leaf, rest = tree.add(scores[at % len(classes)]), tree.add(scores[-1])
        tree.split(node, 0, leaf, rest, threshold=at, levels=[at] if column.is_nominal else None)
        node = rest
    schema = Schema((column, *others), Column("y */", classes))
    return Model("m", "tree", schema, INPUT_TYPES[input_type], (tree.build(),), (0,) * len(classes))


@pytest.mark.parametrize("mode", ["readable", "balanced"])
def test_awkward_names_compile_and_labels_come_back_whole(mode):
    model = chain(len(AWKWARD), Column("t", AWKWARD), AWKWARD, "uint8", [Column(name) for name in AWKWARD])
    names = c_names(model)
    constants = [*names.inputs, *names.levels[0], *names.classes]
    assert len(set(constants)) == len(constants)
    arguments = ", ".join(["x[0]"] + ["0"] * len(AWKWARD))
    job = Job(
        f"m_label(m_predict_from({arguments}), (char *)out)", "uint8_t", np.arange(14, dtype="u1")[:, None], 8
    )
    source = "#define HIGH 1\n" + render_header(model, UNO, mode).text
    build = run_jobs(source, [job], flags=[*ARDUINO_FLAGS, *WARNINGS, "-std=c++11"])
    assert [row.tobytes().split(b"\0")[0].decode() for row in build.runs[0].results] == list(AWKWARD)
    assert build.static_ram == 4 + 4 * 8  # the test's own buffers: the labels stay in flash


@pytest.mark.parametrize("splits", [0, 1200])
def test_one_leaf_and_very_deep_trees(splits):
    model = chain(splits, Column("t", whole=True))
    named = [replace(model, name=mode) for mode in MODES]
    cases = [Case(m, render_header(m, BOARDS["megaatmega2560"], m.name), random_rows(m, 0)) for m in named]
    check_on_avr(cases, "atmega2560")
    check_on_host(cases, ("clang", "-std=c99"))


@pytest.mark.parametrize(
    ("input_type", "column", "inside", "outside"),
    [
        ("int16", Column("t", low=-5, high=9), [-5, 0, 9], [-6, 10, -32768]),
        ("int16", Column("t", low=1, high=9, optional=True), [1, -32768], [0, 32767]),
        ("float", Column("t", low=0, high=0.1), [-0.0, 0, 0.1], [-1e-30, 0.1000001, np.nan, np.inf]),
        ("float", Column("t", low=-2, high=-1, optional=True), [-2, -1, np.nan], [-2.1, 0, -np.inf]),
        ("uint8", Column("t", ("a", "b", "c")), [0, 2], [3, 255]),
    ],
)
def test_in_range(input_type, column, inside, outside):
    model = chain(2, column, input_type=input_type)
    rows = np.array(inside + outside, model.input_type.dtype)[:, None]
    build = run_jobs(
        render_header(model, UNO).text, [Job("out[0] = m_in_range(x)", model.input_type.ctype, rows)]
    )
    assert build.runs[0].results[:, 0].tolist() == [1] * len(inside) + [0] * len(outside)


@pytest.mark.parametrize("flags", [ARDUINO_FLAGS, ["-O0"]])
def test_one_header_in_two_source_files_holds_the_code_once(flags, tmp_path):
    model = random_model(4, input_type="uint8", style="hard", trees=10, leaves=40, width=5)
    (tmp_path / "m.h").write_text(render_header(model, UNO, "speed").text, encoding="utf-8")
    (tmp_path / "a.cpp").write_text(
        '#include "m.h"\n#include "m.h"\nint a(uint8_t *x) { return m_predict(x); }'
    )
    (tmp_path / "b.cpp").write_text(
        '#include "m.h"\nint a(uint8_t *); uint8_t x[5]; int main() { return m_predict(x) + a(x + 1); }'
    )
    subprocess.run(["avr-g++", "-mmcu=atmega328p", *flags, "a.cpp", "b.cpp"], cwd=tmp_path, check=True)
    symbols = subprocess.check_output(["avr-nm", "-C", "a.out"], cwd=tmp_path, text=True)
    assert symbols.count(" m_predict_") == 1


def test_no_string_is_too_long_for_a_newer_avr_gcc():
    model = random_model(0, input_type="float", style="soft", trees=20, leaves=300, width=100)
    text = render_header(model, BOARDS["megaatmega2560"]).text
    assert len(text) > 300_000
    assert max(map(len, re.findall(r"__asm__ volatile\(.*?\n  \);", text, re.S))) < 32767


@pytest.mark.parametrize("threshold", [-1, 255])
def test_a_readable_sum_that_cannot_cross_its_threshold_draws_no_warning(threshold):
    model = chain(1, Column("t", whole=True), input_type="uint8")
    feature, limits = np.array([1, -1, -1], "i4"), np.array([threshold, 0, 0], "f8")
    trees = (replace(model.trees[0], feature=feature, threshold=limits),)
    model = replace(model, derived=(WeightedSum((Term(0),)),), trees=trees)
    check_on_host([Case(model, render_header(model, UNO, "readable"), random_rows(model, 0))])


def test_the_same_model_gives_the_same_bytes():
    first, second = (render_header(random_model(9, trees=6, leaves=40), UNO).text for _ in range(2))
    assert first == second


def test_readable_code_says_it_in_the_users_words():
    text = render_header(chain(1, Column("outlook", ("sunny", "rain"))), UNO, "readable").text
    assert "if (x[m_IN_outlook] == m_LEVEL_outlook_sunny) {  /* outlook = sunny */" in text
    assert "return m_CLASS_yes;" in text


def test_a_name_that_is_valid_c_keeps_its_spelling():
    model = chain(1, Column("Δx", whole=True), ("!ok", "ok"), others=[Column("x"), Column("_x")])
    names = c_names(model)
    assert names.inputs == ["m_IN_x_2", "m_IN_x", "m_IN__x"]
    assert names.classes == ["m_CLASS_ok_2", "m_CLASS_ok"]


def test_two_models_with_one_name_do_not_build(tmp_path):
    first, second = (render_header(chain(splits, Column("t", whole=True)), UNO).text for splits in (1, 2))
    build = ["gcc", "-fsyntax-only", "-xc", "-"]
    assert subprocess.run(build, input=first + first, text=True).returncode == 0
    refused = subprocess.run(build, input=first + second, text=True, capture_output=True)
    assert "Two different models are both called m" in refused.stderr


@pytest.mark.parametrize(
    ("input_type", "readings"),
    [
        ("int16", {"40000L": 32767, "-40000L": -32767, "4000000000UL": 32767, "1e30f": 32767, "-2.5": -2}),
        ("int16", {"m_MISSING": -32768, '__builtin_nanf("")': -32768, "-__builtin_inff()": -32767}),
        ("uint8", {"-1": 0, "300": 254, "255": 255, "256.0": 254, "(*x)++ + 7": 7}),
        ("int32", {"3000000000UL": 2**31 - 1, "-3e9": 1 - 2**31, "16777217L": 16777217}),
    ],
)
def test_readings_saturate(input_type, readings):
    model = chain(2, Column("t", whole=True), ("low", "middle", "high"), input_type)
    calls = [f"m_saturate({reading})" for reading in readings]
    calls += ["m_predict_from(4294967296LL)", "m_predict_from(-65535.0f)"]
    statement = "; ".join(f"out[{at}] = {call}" for at, call in enumerate(calls))
    job = Job(statement, model.input_type.ctype, np.zeros((1, 1), model.input_type.dtype), len(calls))
    build = run_jobs(render_header(model, UNO).text, [job], flags=[*ARDUINO_FLAGS, *WARNINGS])
    assert build.runs[0].results[0].tolist() == [*readings.values(), 2, 0]


def test_a_negative_level_code_is_unknown_and_not_the_first_level():
    model = chain(1, Column("t", ("a", "b")), input_type="uint8")
    statement = "out[0] = m_predict_from(0); out[1] = m_predict_from(-1); out[2] = m_predict_from(256)"
    build = run_jobs(render_header(model, UNO).text, [Job(statement, "uint8_t", np.zeros((1, 1), "u1"), 3)])
    assert build.runs[0].results[0].tolist() == [0, 1, 1]


@pytest.mark.parametrize(("largest", "expected"), [(4095, "int16"), (12_000, "int32")])
def test_the_default_input_type_has_room(largest, expected):
    schema = Schema((Column("lux", whole=True),), Column("y", ("dark", "bright")))
    assert choose_input_type(Table(schema, np.array([[0.0], [largest]]), np.arange(2))).name == expected
