import json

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
        ("--show matrix", "1: {} {b, c} {} {a, c}\n"),
        ("--show approximations --columns b", "lower no: 3\nupper no: 1 3 4\n"),
        ("--show rules --method local", "IF c = 0 THEN d = no  [support 1: no 1]\n"),
    ],
)
def test_reducts(run, options, first_lines):
    assert run(FOUR_OBJECTS, f"reducts --nominal all {options}").startswith(first_lines)
    assert json.loads(run(FOUR_OBJECTS, f"reducts --nominal all --json {options}"))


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
        ("reducts --alpha 0.1", "partial-global"),
        ("reducts --nominal all --limit 1", "Johnson"),
    ],
)
def test_bad_usage(run, line, hint):
    assert hint in run(FOUR_OBJECTS, line, status=2)
