import json
import shutil
import stat
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import treegen
from tests.model.file.test_file import ROWS, full_model
from treegen.files import write_together

SECRET = 7.654321


@pytest.fixture
def model():
    model = full_model()
    return replace(model, holdout=replace(model.holdout, x=np.where(ROWS == 9, SECRET, ROWS)))


def holders(folder):
    return [path.name for path in folder.rglob("*") if path.is_file() and b"7.654" in path.read_bytes()]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_rows_are_in_a_private_file_of_their_own(model, tmp_path):
    model.save(tmp_path / "m.json")
    assert holders(tmp_path) == ["m.json.rows"] and mode(tmp_path / "m.json.rows") == 0o600
    np.testing.assert_array_equal(treegen.load(tmp_path / "m.json").holdout.x, model.holdout.x)
    (tmp_path / "m.json").write_text(json.dumps(json.loads((tmp_path / "m.json").read_bytes()), indent=2))
    assert len(treegen.load(tmp_path / "m.json").holdout) == 5
    (tmp_path / "m.json.rows").unlink()
    assert treegen.load(tmp_path / "m.json").holdout is None


def test_rows_are_capped(model, tmp_path, monkeypatch):
    monkeypatch.setattr("treegen.model.file.rows.MAX_HOLDOUT_CELLS", 8)
    model.save(tmp_path / "m.json")
    assert treegen.load(tmp_path / "m.json").holdout.x.tolist() == ROWS[[0, 2]].tolist()


def test_the_rows_of_a_model_that_answers_alike_are_not_taken(model, tmp_path, caplog):
    model.save(tmp_path / "m.json")
    replace(model, trees=(replace(model.trees[0], counts=None),)).save(tmp_path / "other.json")
    shutil.copy(tmp_path / "other.json", tmp_path / "m.json")
    assert treegen.load(tmp_path / "m.json").holdout is None and "another model" in caplog.text


@pytest.mark.parametrize("text", ["", "[]", '{"format":"treegen held-out rows","x":['])
def test_damaged_rows_do_not_cost_the_model(model, tmp_path, caplog, text):
    model.save(tmp_path / "m.json")
    (tmp_path / "m.json.rows").write_text(text)
    assert treegen.load(tmp_path / "m.json").holdout is None and "are not used" in caplog.text


def test_saving_removes_old_rows_but_no_other_file(model, tmp_path):
    model.save(tmp_path / "m.json")
    replace(model, holdout=None).save(tmp_path / "m.json")
    assert not holders(tmp_path)
    (tmp_path / "m.json.rows").write_text("mine")
    with pytest.raises(treegen.InputError, match="your own file"):
        model.save(tmp_path / "m.json")


@pytest.mark.parametrize("own_patterns", [None, "notes.txt"])
def test_a_project_keeps_its_rows_out_of_git(model, tmp_path, own_patterns):
    if own_patterns:
        (tmp_path / ".gitignore").write_text(own_patterns)
    for _ in range(2):
        project = treegen.write_project(model, tmp_path)
    assert holders(tmp_path) == ["gears.model.json.rows"]
    assert len(treegen.load(project.model_path).holdout) == 5
    patterns = (tmp_path / ".gitignore").read_text().splitlines()
    assert patterns[0] == (own_patterns or ".pio/") and patterns.count("*.model.json.rows") == 1
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    subprocess.run(["git", "check-ignore", "-q", "gears.model.json.rows"], cwd=tmp_path, check=True)
    treegen.write_project(replace(model, holdout=None), tmp_path)
    assert not holders(tmp_path)


@pytest.mark.parametrize("wanted", [0o600, 0o640, 0o664])
def test_replacing_a_file_keeps_its_permissions(model, tmp_path, wanted):
    model.save(tmp_path / "m.json")
    for path in tmp_path.iterdir():
        path.chmod(wanted)
    model.save(tmp_path / "m.json")
    assert [mode(path) for path in tmp_path.iterdir()] == [wanted, wanted]


def test_files_written_together_stay_as_they_were_if_one_fails(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError, match="a/b"):
        write_together({tmp_path / "a": "new", tmp_path / "a" / "b": "cannot be"})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
