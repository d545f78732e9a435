"""treegen inspect and treegen predict."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from treegen.cli import main


def treegen(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin)


@pytest.fixture
def train(tmp_path):
    def train(low, high):
        data, model = tmp_path / "data.csv", tmp_path / "m.json"
        data.write_text("a,b,y\n" + f"1,5,{low}\n9,5,{high}\n" * 10, "utf-8")
        assert treegen("train", data, "-o", model, "--holdout", 0).exit_code == 0
        return model

    return train


@pytest.mark.parametrize(
    "labels", [("007", "7.0e1"), ("-1", "+1"), ("1.0", "2.0"), ("NA", "None"), ("true", "é [b]")]
)
def test_predict_prints_labels_as_they_were_spelled(labels, train):
    result = treegen("predict", train(*labels), "-", stdin="y,b,a\n,5,1\nx,5,9\n")
    assert (result.exit_code, result.stdout) == (0, "\n".join(labels) + "\n")


def test_predict_prints_quantities(train):
    result = treegen("predict", train(0.25, 7.5), "-", stdin="a,b\n1,5\n9,5\n")
    assert list(map(float, result.stdout.split())) == pytest.approx([0.25, 7.5], abs=1e-3)


@pytest.mark.parametrize(
    ("rows", "message"),
    [("a\n1\n", "no column 'b'"), ("a,b\n70000,5\n", "not fit"), ("a,b\n1.5,5\n", "not fit")],
)
def test_predict_refuses_what_the_board_could_not_take(rows, message, train):
    result = treegen("predict", train("p", "q"), "-", stdin=rows)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_predict_loads_no_learner(train, tmp_path):
    code = "import sys; from treegen.cli import main; main(standalone_mode=False); print(*sys.modules)"
    command = [sys.executable, "-c", code, "predict", train("p", "q"), tmp_path / "data.csv"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert {"p", "treegen.data.read.rows"} <= set(loaded)
    assert not {"numba", "sklearn", "treegen.learn"} & set(loaded)


TABLE = "Title\nid,size,hue,y\n1,2.5,red,a\n2,?,blue,b\n3,7,red,\n4,?,blue,a\n5,?,blue,a\n"


def test_inspect():
    facts = json.loads(treegen("inspect", "-", "--json", stdin=TABLE).stdout)
    assert facts["inputs"][0] == {"name": "size", "kind": "real", "missing": 3, "low": 2.5, "high": 2.5}
    assert (facts["target"]["counts"], facts["dropped"]) == ([3, 1], {"id": "a row number"})
    lines = [" ".join(line.split()) for line in treegen("inspect", "-", stdin=TABLE).stdout.splitlines()]
    assert {"hue nominal 0 'blue', 'red'", "a 3 75.0%", "line 4 ('b'), line 6 ('a')"} <= set(lines)
    assert "more than 3 of the 4 rows" in lines[-2]
