import pytest

import treegen
from tests.made_tables import TENNIS
from treegen.jit import kernel
from treegen.model import predictor
from treegen.model.file import dumps


@pytest.mark.parametrize("learner, home", [("rules", "rough.rules.learner"), ("aq15", "rough.rules.aq15")])
def test_plain_python_learns_the_same_model_as_compiled_code(learner, home, monkeypatch):
    table = treegen.read_table(TENNIS)
    interpreted = treegen.train(table, learner)
    monkeypatch.setattr(f"treegen.{home}.SMALL_JOB", 0)
    assert dumps(treegen.train(table, learner)) == dumps(interpreted)


def test_many_small_predictions_end_up_compiled_and_agree(monkeypatch):
    table, compiled = treegen.read_table(TENNIS), []
    model = treegen.train(table, "id3", holdout=0)
    monkeypatch.setattr(predictor, "PLAIN_STEPS", 200)
    monkeypatch.setattr(predictor, "_steps_taken", 0)
    monkeypatch.setattr(predictor, "kernel", lambda function: compiled.append(function) or kernel(function))
    answers = [model.answers(table.x).tolist() for _ in range(10)]
    assert answers == [table.y.tolist()] * 10 and 0 < len(compiled) < 10
