import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import treegen
from tests.made_gestures import NAMES, recordings, stream
from treegen.cli import main
from treegen.device.capture.events import EventRecording
from treegen.errors import InputError


def learned(frame, **options):
    return treegen.train(treegen.read_table(frame), events=True, **options)


@pytest.mark.parametrize(
    ("margin", "noise", "unit"), [(0, 30, 1), (60, 120, 1), (60, 30, 1 / 8192), (0, 0, 1)]
)
def test_each_gesture_in_a_stream_gets_one_answer_and_stillness_none(margin, noise, unit):
    frame = recordings(margin, noise=noise)
    frame[["ax", "ay", "az"]] *= unit
    model = learned(frame, holdout=0)
    answers = model.predict(stream(NAMES * 4, noise) * unit)
    assert len(answers) == 20
    assert (answers == NAMES * 4).mean() >= 0.8
    still = stream(["still"] * 30, noise)
    still.loc[1000, "az"] += 1200  # a knock on the table
    still["az"] -= np.arange(len(still)) // 4  # slowly tilting
    assert len(model.predict(still * unit)) == 0


def test_run_checks_the_stream_within_the_flash(tmp_path):
    recordings(40, each=5, names=["shake", "lift", "clockwise"]).to_csv(tmp_path / "g.csv", index=False)
    stream(["shake", "lift"]).to_csv(tmp_path / "s.csv", index=False)
    words = ["run", tmp_path / "g.csv", "--events", "--model", "tree", "--flash", "3k", "--holdout", 0.3]
    done = CliRunner().invoke(main, list(map(str, [*words, "--json", "-o", tmp_path / "p"])))
    assert done.exit_code == 0, done.output
    result = json.loads(done.stdout)
    assert result["model_flash"] <= 3072
    assert any("stream" in check["title"] and check["calls"] > 1000 for check in result["checks"])
    predicted = CliRunner().invoke(
        main, ["predict", str(tmp_path / "p/g.model.json"), str(tmp_path / "s.csv")]
    )
    assert predicted.stdout == "shake\nlift\n"

    header = tmp_path / "p/g/g.h"
    header.write_text(header.read_text("utf-8").replace("moves == 3", "moves"), "utf-8")
    assert not treegen.validate(tmp_path / "p").passed


def test_a_recording_that_the_trigger_misses_counts_as_wrong():
    frame = recordings(40, names=["shake", "lift"])
    last = frame.recording == "r11"
    frame.loc[last, ["ax", "ay", "az"]] = [0, 0, 8192]
    two = int(frame.recording.isin(["r10", "r11"]).sum())
    evaluation = learned(frame, leave_out=two).evaluation
    assert (evaluation.rows, evaluation.score) == (2, 0.5)


def test_a_class_of_stillness_is_never_the_answer():
    model = learned(recordings(40, names=["shake", "lift", "still"]), holdout=0)
    assert list(model.predict(stream(["still", "lift", "still", "shake"]))) == ["lift", "shake"]


@pytest.mark.parametrize(
    ("each", "options", "hint"),
    [(1, {}, "only one recording"), (3, {"stride": 5}, "stride"), (3, {"smooth": 3}, "smooth")],
)
def test_refusals(each, options, hint):
    with pytest.raises(InputError, match=hint):
        learned(recordings(40, each), **options)


def test_capture_keeps_each_gesture_and_drops_a_knock(tmp_path):
    x = stream(["shake", "still", "clockwise", "lift", "still"]).to_numpy(int, copy=True)
    x[60] += 3000
    recording = EventRecording(tmp_path / "g.csv", "wave", ["ax", "ay", "az"], 50, None)
    for rows in np.array_split(x.astype(str), 150):
        recording.append(rows.tolist(), None)
    parts = (tmp_path / "g.csv").read_text().split("\n\n")
    assert recording.events == len(parts) == 3
    assert all(50 < part.count("\n") < 130 for part in parts)


def test_the_grip_during_each_session_is_not_learned():
    frame = recordings(40, names=["shake", "lift"])
    frame["grip"] = np.where(frame.label == "shake", 400, -400) + np.random.default_rng(0).integers(
        9, size=len(frame)
    )
    later = stream(["shake", "lift"] * 3).assign(grip=400)
    assert list(learned(frame, holdout=0).predict(later)) == ["shake", "lift"] * 3


def test_bursts_of_vibration_with_no_stillness_around_them():
    rng = np.random.default_rng(0)
    kinds = {"knock": (200, 30), "rattle": (80, 90)}

    def burst(name):
        strength, length = kinds[name]
        return (512 + rng.normal(0, strength, length) * np.exp(-np.linspace(0, 2, length))).round()

    names = [*kinds] * 8
    frames = [
        pd.DataFrame({"v": burst(name), "recording": f"r{at}", "label": name})
        for at, name in enumerate(names)
    ]
    model = learned(pd.concat(frames), holdout=0)
    parts = [part for name in names for part in (rng.normal(512, 2, 150).round(), burst(name))]
    answers = model.predict(np.concatenate(parts)[:, None])
    assert len(answers) == 16
    assert (answers == names).mean() > 0.85
