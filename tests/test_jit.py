import subprocess
import sys

import pytest

import treegen
from tests.made_tables import TENNIS
from treegen import jit
from treegen.model.file import dumps


@pytest.mark.parametrize("learner", ["rules", "aq15", "forest", "boost"])
def test_plain_python_learns_the_same_model_as_compiled_code(learner, monkeypatch):
    table = treegen.read_table(TENNIS)
    results = []
    for is_plain in (False, True):
        monkeypatch.setattr(jit, "_suits_plain_python", lambda steps, is_plain=is_plain: is_plain)
        model = treegen.train(table, learner)
        results.append((dumps(model), model.answers(table.x).tolist()))
    assert results[0] == results[1]


def test_a_small_job_does_not_load_numba_unless_it_is_part_of_a_large_one():
    script = f"""
import sys, treegen
from treegen.jit import job_of
table = treegen.read_table({str(TENNIS)!r})
model = treegen.train(table)
model.predict(table)
assert "numba" not in sys.modules
with job_of(1e9):
    model.predict(table)
assert "numba" in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
