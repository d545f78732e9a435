"""The files in version_1/ were written by release 0.1.0, and answers.json has what it answered."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.model.file.test_file import assert_same, full_model
from treegen import InputError, load
from treegen.model import predictor
from treegen.model.file import fingerprint, loads

FOLDER = Path(__file__).with_name("version_1")
RELEASED = json.loads((FOLDER / "answers.json").read_bytes())


@pytest.mark.parametrize("name", RELEASED)
def test_a_version_1_file_opens_whole_and_saves_as_version_2(name, tmp_path):
    released = RELEASED[name]
    rows = pd.DataFrame(**released["rows"])
    load(FOLDER / f"{name}.json").save(tmp_path / "m.json")
    saved = json.loads((tmp_path / "m.json").read_bytes())
    assert saved["version"] == 2 and "holdout" not in saved
    for model in (load(FOLDER / f"{name}.json"), load(tmp_path / "m.json")):
        assert model.predict(rows).tolist() == released["answers"]
        assert fingerprint(model) == released["fingerprint"]  # boards that were flashed with it still match
        if "totals" in released:
            assert predictor.totals(model, model.encode(rows)).tolist() == released["totals"]
        if "held_answers" in released:
            assert model.labels(model.answers(model.holdout.x)).tolist() == released["held_answers"]
            assert model.holdout.y.tolist() == released["held_targets"]
        else:
            assert model.holdout is None


def test_every_field_of_version_1_is_kept():
    model = load(FOLDER / "every_field.json")
    assert_same(full_model(), model)
    np.testing.assert_array_equal(model.holdout.x, full_model().holdout.x)
    assert fingerprint(model) == 0xF68CF835


@pytest.mark.parametrize(
    ("key", "value"),
    [("sums", [{"column": [1]}]), ("sums", 3), ("search", [3]), ("window", [1]), ("holdout", {"y": [9]})],
)
def test_a_damaged_version_1_file_is_refused(key, value):
    fields = json.loads((FOLDER / "every_field.json").read_bytes())
    with pytest.raises(InputError, match="damaged"):
        loads(json.dumps(fields | {key: value}))
