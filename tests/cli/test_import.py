import json
import pickle
import subprocess
import sys

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from click.testing import CliRunner

import treegen
from treegen.cli import main

LABELS = np.array(["low", "mid", "high"])


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A folder with one table and each kind of saved model, and each model's answers."""
    folder, rng = tmp_path_factory.mktemp("saved"), np.random.default_rng(0)
    frame = pd.DataFrame(
        {"air temp": rng.normal(size=300).round(2), "site": rng.choice(["a", "b", "c"], 300)}
    )
    frame["site"] = frame.site.astype("category")
    y = 1 * (frame["air temp"] > 0) + (frame.site == "b")
    frame.loc[:20, "air temp"] = np.nan
    frame.to_csv(folder / "rows.csv", index=False)
    frame.assign(level=LABELS[y]).to_csv(folder / "table.csv", index=False)
    frame.assign(level=LABELS[y]).iloc[:, ::-1].to_csv(folder / "reversed.csv", index=False)
    light = lightgbm.LGBMClassifier(n_estimators=4, verbose=-1, n_jobs=1, min_data_per_group=5).fit(frame, y)
    light.booster_.save_model(folder / "light.txt")
    boost = xgboost.XGBClassifier(n_estimators=4, enable_categorical=True, n_jobs=1).fit(frame, y)
    boost.save_model(folder / "boost.json")
    boost.save_model(folder / "boost.ubj")
    return folder, {"light": light.predict(frame), "boost": boost.predict(frame)}


@pytest.mark.parametrize("data", [None, "rows.csv", "table.csv", "reversed.csv"])
@pytest.mark.parametrize("file", ["light.txt", "boost.json", "boost.ubj"])
def test_an_imported_file_predicts_as_its_library(file, data, saved, tmp_path):
    (folder, answers), output = saved, tmp_path / "m.json"
    options = ["--data", folder / data] if data else []
    result = run("import", folder / file, "-o", output, "--classes", "low,mid,high", *options)
    assert result.exit_code == 0, result.output
    assert run("predict", output, folder / "rows.csv").stdout.split() == LABELS[answers[file[:5]]].tolist()
    assert len(treegen.load(output).holdout or ()) == (0 if data in (None, "rows.csv") else 300)


@pytest.mark.parametrize("file", ["light.txt", "boost.json"])
def test_an_imported_file_is_validated_and_scored(file, saved, tmp_path):
    (folder, answers), output = saved, tmp_path / "m.json"
    run("import", folder / file, "-o", output, "--classes", "low,mid,high")
    run("generate", output, "-o", tmp_path)
    result = json.loads(run("validate", tmp_path, "--data", folder / "reversed.csv", "--json").stdout)
    right = LABELS[answers[file[:5]]] == pd.read_csv(folder / "table.csv").level
    assert (result["passed"], result["rows"], result["accuracy"]) == (True, 300, right.mean())


@pytest.mark.parametrize(
    "file, options, message",
    [
        ("table.csv", [], "save_model"),
        ("absent.txt", [], "absent.txt"),
        ("light.txt", ["--classes", "a,b"], "has 3 classes"),
        ("light.txt", ["--data", "table.csv"], "--classes"),
        ("light.txt", ["--data", "table.csv", "--classes", "mid,high,low"], "'low,mid,high'"),
        ("light.txt", ["-o", "light.txt"], "replace your own file"),
    ],
)
def test_bad_usage(file, options, message, saved, monkeypatch):
    monkeypatch.chdir(saved[0])
    result = run("import", file, "-o", "never.json", *options)
    assert (result.exit_code, (saved[0] / "never.json").exists()) == (2, False)
    assert message in result.stderr


def test_a_pickle_is_not_loaded(tmp_path):
    (tmp_path / "m.pkl").write_bytes(pickle.dumps({"learner": 1}))
    assert "a pickle" in run("import", tmp_path / "m.pkl", "-o", tmp_path / "m.json").stderr


def test_a_missing_library_names_its_extra(saved, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    assert "treegen[xgboost]" in run("import", saved[0] / "boost.ubj", "-o", tmp_path / "m.json").stderr


@pytest.mark.parametrize("file", ["light.txt", "boost.json", "boost.ubj"])
def test_a_file_cut_short(file, saved, tmp_path):
    content = (saved[0] / file).read_bytes()
    (tmp_path / file).write_bytes(content[: len(content) // 3])
    command = [sys.executable, "-m", "treegen", "import", tmp_path / file, "-o", tmp_path / "m.json"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert "Save the model again" in result.stderr
