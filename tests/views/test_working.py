import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.tree import DecisionTreeClassifier

import treegen
from tests.views.examples import TENNIS, rule_set, tennis
from treegen.cli import main
from treegen.errors import InputError
from treegen.views.report import report_html
from treegen.views.text.working import working_text


def test_the_textbook_figures_for_play_tennis(tmp_path):
    tennis().save(tmp_path / "m.json")
    text = CliRunner().invoke(main, ["explain", str(tmp_path / "m.json"), "--working", str(TENNIS)]).stdout
    assert re.findall(r"= (\S+) bits", text) == ["0.940", "0.971", "0.971"]
    gains = re.findall(r"\) = (\S+)\n", text)
    assert gains[:4] == ["0.247", "0.029", "0.152", "0.048"]
    assert gains[-3:] == ["0.571", "0.971", "0.020"]
    assert max(map(len, text.splitlines())) <= 80


def test_numeric_gains_equal_scikit_learns_and_no_reading_reaches_the_report():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(10**6, 10**7, (60, 3)), columns=list("abc"))
    labels = np.where(frame.a > 6e6, "x", np.where(frame.b > 5e6, "y", "z"))
    model = treegen.train(treegen.read_table(frame.assign(label=labels)), holdout=0)
    for name, gain in zip("abc", model.working[0].gains):
        stump = DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(frame[[name]], labels).tree_
        assert gain == pytest.approx(stump.impurity @ (stump.n_node_samples * [1, -1, -1]) / 60, abs=1e-6)
    page = report_html(model)
    assert not any(all(str(cell) in page for cell in row) for row in frame.to_numpy())


def test_a_model_without_a_tree_is_refused():
    with pytest.raises(InputError, match="--model id3"):
        working_text(rule_set(), rule_set().holdout)
