import pytest

import treegen
from tests.made_tables import TENNIS
from treegen.model.file import dumps


@pytest.mark.parametrize("learner, home", [("rules", "rough.rules"), ("aq15", "rough.aq15")])
def test_plain_python_learns_the_same_model_as_compiled_code(learner, home, monkeypatch):
    table = treegen.read_table(TENNIS)
    interpreted = treegen.train(table, learner)
    monkeypatch.setattr(f"treegen.{home}.SMALL_JOB", 0)
    assert dumps(treegen.train(table, learner)) == dumps(interpreted)
