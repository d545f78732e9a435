"""The accuracy that is shown does not flatter, and comes with what is needed to believe it."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import treegen
from treegen.cli import main
from treegen.model.tasks.uncertainty import share_interval
from treegen.views.text.summary import model_summary


def frame_of(x, labels, **columns):
    return pd.DataFrame(np.round(x, 2)).add_prefix("v").assign(**columns, label=labels)


def learned(frame, *arguments, group=None, **options):
    return treegen.train(treegen.read_table(frame, group=group), *arguments, **options)


def command(*words):
    return CliRunner().invoke(main, list(map(str, words)))


def test_drift_is_not_taken_for_classes():
    labels = np.repeat(list("abc"), 120)
    walks = (np.random.default_rng(seed).normal(size=(360, 2)).cumsum(axis=0) for seed in range(10))
    assert np.mean([learned(frame_of(x, labels), "tree").evaluation.score for x in walks]) < 0.5


def test_groups_show_what_new_people_would_get():
    random = np.random.default_rng(0)
    person = random.integers(0, 12, 900)
    y = random.integers(0, 2, 900)
    frame = frame_of(random.normal(0, 9, (12, 2, 3))[person, y] + random.normal(size=(900, 3)), y, who=person)
    evaluation = learned(frame, "tree", group="who").evaluation
    assert learned(frame.drop(columns="who"), "tree").evaluation.score > 0.9 > 0.7 > evaluation.score
    assert evaluation.rows == 900 and "'who'" in evaluation.method and evaluation.high - evaluation.low > 0.15


@pytest.mark.parametrize("bits", [2, 6])
def test_a_truth_table_is_learned_whole(bits):
    x = np.array(list(itertools.product([0, 1], repeat=bits)))
    y = x.all(axis=1) | (x.sum(axis=1) == 3)
    model = learned(frame_of(x, y.astype(int)))
    assert model.holdout is None and model.predict(x).tolist() == y.tolist()


def test_a_small_table_is_learned_whole_and_cross_validated_unless_told_otherwise():
    random = np.random.default_rng(1)
    frame = frame_of(random.normal(size=(40, 4)), random.choice(["a", "b"], 40))
    model = learned(frame, prune=False)
    assert (model.predict(frame) == frame.label).all() and model.evaluation.score < 0.7
    assert "cross-validation" in model.evaluation.method and "no better than" in model_summary(model)
    assert len(learned(frame, holdout=0.25).holdout) == 10 and len(learned(frame, leave_out=3).holdout) == 3
    assert learned(frame[:6]).evaluation is None


def test_a_constant_answer_and_a_renamed_label_are_pointed_out():
    random = np.random.default_rng(0)
    frame = frame_of(random.normal(size=(400, 2)), np.where(random.random(400) < 0.05, "fault", "ok"))
    assert "it always answered ok" in model_summary(learned(frame, "tree"))
    twin = frame.assign(code=frame.label.map({"ok": 7, "fault": 3}))
    assert "'code' is just 'label' renamed" in model_summary(learned(twin))


def test_an_interval_covers_the_truth_when_rows_come_in_clusters():
    random = np.random.default_rng(0)
    clusters = np.arange(400) // 40
    trials = (random.random(400) < random.beta(4, 1, 10)[clusters] for _ in range(300))
    assert (
        np.mean([low <= 0.8 <= high for low, high in (share_interval(hits, clusters) for hits in trials)])
        > 0.9
    )


def test_one_class_and_a_huge_target_are_refused():
    x = np.random.default_rng(0).normal(size=(60, 2))
    with pytest.raises(treegen.InputError, match="task anomaly"):
        learned(frame_of(x, "healthy"))
    with pytest.raises(treegen.InputError, match="larger units"):
        treegen.evaluate(treegen.read_table(frame_of(x, x[:, 0] * 1e300), task="regression"), folds=2)


def test_train_serves_ci_and_names_a_better_command(tmp_path):
    x = np.random.default_rng(0).normal(size=(1200, 8))
    frame_of(x, np.where(x.sum(axis=1) > 0, "up", "down")).to_csv(data := tmp_path / "d.csv", index=False)
    done = command("train", data, "-o", tmp_path / "m.json", "--json", "--min-accuracy", 0.95)
    result = json.loads(done.stdout)
    assert done.exit_code == 1 and result["classes"] == ["down", "up"]
    assert result["baseline"] < result["interval"][0] < result["accuracy"] < result["forest"]
    assert "--min-accuracy 0.95 --model forest" in done.stderr
    assert treegen.load(tmp_path / "m.json").evaluation.score == result["accuracy"]
    assert (
        command("train", data, "-o", tmp_path / "m.json", "--model", "tree", "--min-accuracy", 0.6).exit_code
        == 0
    )


def test_predict_gives_scores_and_counts_rows_out_of_range(tmp_path):
    frame = pd.DataFrame(
        {"a": [1, 2, 3, 7, 8, 9], "b": [5, 4, 6, 5, 6, 4], "label": ["=lo"] * 3 + ["hi"] * 3}
    )
    treegen.train(treegen.read_table(frame, keep="all")).save(tmp_path / "m.json")
    (tmp_path / "new.csv").write_text("a,b\n2,5\n40,5\n90,0\n")
    done = command("predict", tmp_path / "m.json", tmp_path / "new.csv", "--scores")
    assert done.stdout.split() == ["answer,'=lo,hi", "'=lo,1,0", "hi,0,1", "hi,0,1"]
    assert "2 of 3 rows are outside the training range: 2 in a (trained on 1 to 9), 1 in b" in done.stderr


def test_evaluate_joins_files_of_one_class_each(tmp_path):
    random = np.random.default_rng(0)
    for level, name in enumerate(("rest", "walk")):
        pd.DataFrame(random.normal(level * 9, 1, (30, 3)), columns=list("xyz")).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    done = command("evaluate", *tmp_path.iterdir(), "--json", "--folds", 3, "--jobs", 1)
    (result,) = json.loads(done.stdout)["results"]
    assert (result["mean"], result["baseline"]) == (1, 0.5)
