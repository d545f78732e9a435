import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from treegen.cli import main

FOUR_OBJECTS = "a,b,c,d\n0,0,0,no\n0,1,1,yes\n1,2,2,no\n1,0,2,yes\n"
READINGS = "heat,note,fan\n1.5,=A1,off\n2.5,x,off\n9.5,x,on\n?,=A1,on\n"


@pytest.fixture
def run(tmp_path):
    def invoke(text, line, status=0):
        (tmp_path / "t.csv").write_text(text)
        command, *options = line.split()
        result = CliRunner().invoke(main, [command, str(tmp_path / "t.csv"), *options])
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    return invoke


@pytest.mark.parametrize(
    ("options", "first_lines"),
    [
        ("", "{a, b}\n{b, c}\n"),
        ("--method johnson", "{a, b}\n"),
        ("--method all-johnson", "{a, b}\n{b, c}\n"),
        ("--method partial-global --alpha 0.25", "{b}\n"),
        ("--method partial-local --alpha 0", "1: {c}\n"),
        ("--show core", "{b}\n"),
        ("--method genetic", "{a, b}\n{b, c}\n"),
        ("--method genetic --cost a=2.5,b=3", "cost 4: {b, c}\ncost 5.5: {a, b}\n"),
        ("--method genetic --cost a=0 --show rules", "IF a = 0 AND b = 0 THEN d = no"),
        ("--show matrix", "row  1   2    3\n  2  bc\n  3  ·   abc\n  4  ac  ·    b\n"),
        ("--show approximations --columns b", "lower no: 3\nupper no: 1 3 4\n"),
        ("--show rules --method local", "IF c = 0 THEN d = no  [1 row: 100% no]\n"),
    ],
)
def test_reducts(run, options, first_lines):
    assert run(FOUR_OBJECTS, f"reducts --nominal all {options}").startswith(first_lines)
    assert json.loads(run(FOUR_OBJECTS, f"reducts --nominal all --json {options}"))


def test_genetic_reducts_as_json(run):
    found = json.loads(run(FOUR_OBJECTS, "reducts --nominal all --method genetic --cost c=0.5 --json"))
    assert found == {"reducts": [["b", "c"], ["a", "b"]], "costs": [1.5, 2]}


@pytest.mark.parametrize("width", [5, 40])
@pytest.mark.parametrize("show", ["matrix", "rules", "approximations", "reducts --method johnson"])
def test_output_fits_a_terminal(run, monkeypatch, show, width):
    monkeypatch.setenv("COLUMNS", "60")
    rows = np.random.default_rng(0).integers(2, size=(30, width + 1))
    text = pd.DataFrame(rows).add_prefix("a_long_name_").to_csv(index=False)
    options = "--method johnson" if show == "rules" else ""
    assert max(map(len, run(text, f"reducts --nominal all --show {show} {options}").splitlines())) <= 60


def test_reducts_cut_numeric_columns(run):
    assert json.loads(run(READINGS, "reducts --json --method local"))[2] == [["heat"]]


def test_discretize(run):
    assert run(READINGS, "discretize") == "heat: 6\n"
    assert json.loads(run(READINGS, "discretize --json --method equal-width --intervals 2")) == {
        "heat": [5.5]
    }
    assert run(READINGS, "discretize --table").splitlines()[1::3] == ['"(-inf, 6]",\'=A1,off', "?,'=A1,on"]
    assert run(READINGS, "discretize --complete common") == "heat: 3.5\n"


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("discretize --method best", "chimerge"),
        ("discretize --intervals 3", "equal-width"),
        ("reducts --method best", "all-johnson"),
        ("reducts --cost a=1", "genetic"),
        ("reducts --method genetic --cost aa=1", "Did you mean 'a'"),
        ("reducts --method genetic --cost a=-1", "from 0 up"),
        ("reducts --method genetic --cost a=1,a=2", "twice"),
        ("reducts --method genetic --cost a", "lidar=40"),
        ("reducts --alpha 0.1", "partial-global"),
        ("reducts --nominal all --limit 1", "Johnson"),
    ],
)
def test_bad_usage(run, line, hint):
    assert hint in run(FOUR_OBJECTS, line, status=2)
