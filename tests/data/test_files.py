"""Folders of recordings."""

import json
import logging

import numpy as np
import pandas as pd
import pytest

from treegen import InputError, read_table
from treegen.data.read.rows import read_labelled, read_rows
from treegen.data.read.tables import read_source

RNG = np.random.default_rng(0)


@pytest.fixture
def write(tmp_path):
    def write(name, order=("ax", "ay", "az"), **more):
        frame = pd.DataFrame({axis: RNG.normal(ord(axis[1]), 0.1, 12).round(2) for axis in order})
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        frame.assign(**more).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "labels",
    [
        {"walk.csv": "walk", "sit down.csv": "sit down"},
        {"walk_01.csv": "walk", "walk.3.csv": "walk", "walk (2).csv": "walk", "run7.csv": "run"},
        {"fault1_01.csv": "fault1", "fault2_01.csv": "fault2", "2024-05-01_ok.CSV": "ok"},
        {"walk/1.csv": "walk", "run/1.csv": "run"},
        {"walk/take1.csv": "walk", "run/take1.csv": "run"},
        {"walk/a8f.csv": "walk", "walk/c3d.csv": "walk", "run/e7b.csv": "run"},
        {"training/walk.1a.csv": "walk", "testing/walk.2b.csv": "walk", "training/run.3c.csv": "run"},
        {"day1/walk.csv": "walk", "day2/walk.csv": "walk", "day1/run.csv": "run"},
        {"walk - Copy.csv": "walk", "run_take2.csv": "run", "run_3fa85f64.csv": "run"},
        {"0.5gda03d0.ingestion-5c4b.csv": "0", "1.b0551iek.csv": "1", "0.5kg_1.csv": "0.5kg"},
        {"walk 1/Raw Data.csv": "walk", "run-2024-05-01_10-11-12/Raw Data.csv": "run"},
        {"0_1.csv": "0", "0_2.csv": "0", "1_1.csv": "1"},
    ],
)
def test_files_are_labelled_by_their_paths(labels, write, tmp_path, caplog):
    caplog.set_level(logging.INFO, "treegen")
    paths = {str(write(name)): label for name, label in labels.items()}
    for stray in ("README.txt", ".hidden.csv", "photo.png", "empty.csv"):
        (tmp_path / stray).write_text("" if "empty" in stray else "no data")
    result = read_source([tmp_path, next(iter(paths))])
    assert result.file_labels == paths
    assert result.table.schema.names == ["ax", "ay", "az"]
    assert np.bincount(result.table.recordings).tolist() == [12] * len(labels)
    assert all(f"'{label}': " in caplog.text for label in labels.values())
    assert (read_labelled(result.table.schema, tmp_path).y == result.table.y).all()


def test_names_and_folders_that_cross_are_asked_about(write, tmp_path):
    for name in ("ann/walk.csv", "ann/run.csv", "bo/walk.csv", "bo/run.csv"):
        write(name)
    with pytest.raises(InputError, match="--label-from"):
        read_table(tmp_path)
    assert read_table(tmp_path, label_from="folder").schema.classes == ("ann", "bo")


def test_columns_are_matched_by_name(write, tmp_path):
    write("a.csv")
    write("b.csv", ("az", "ax", "ay"))
    table = read_table(tmp_path)
    assert (table.x.round() == [ord("x"), ord("y"), ord("z")]).all()
    assert (read_rows(table.schema, tmp_path) == table.x).all()


def test_a_label_column_wins(write, tmp_path):
    write("walk.csv", move="jump")
    write("run.csv", move="hop")
    write("sit.csv")
    assert read_table(tmp_path).schema.classes == ("hop", "jump", "sit")


def test_a_fixed_word_is_no_label(write, tmp_path):
    write("walk.csv", status="OK")
    write("run.csv", status="OK")
    table = read_table(tmp_path, window=4)
    assert (table.schema.classes, table.schema.names) == (("run", "walk"), ["ax", "ay", "az"])


@pytest.mark.parametrize("people", [(4, 9), ("ann", "bo")])
def test_a_group_comes_from_inside_the_files(people, write, tmp_path):
    for take, person in enumerate(people):
        for label in ("run", "walk"):
            write(f"{label}_{take}.csv", person=person)
    table = read_table(tmp_path, group="person")
    assert (table.schema.classes, table.groups[::12].tolist()) == (("run", "walk"), [0, 1, 0, 1])
    with pytest.raises(InputError, match="--group"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        ({"order": ("ax", "ay"), "ms": np.arange(12) * 20}, "odd.csv lacks the column 'az'"),
        ({"ms": np.arange(12) * 20, "heat": RNG.normal(size=12)}, "odd.csv adds the column 'heat'"),
        ({"ms": np.arange(12) * 10}, "odd.csv was sampled at 100 Hz"),
        ({"ms": np.arange(12) * 20, "ay": [1.5, "off", *range(10)]}, "odd.csv, line 3, column 'ay'"),
    ],
)
def test_a_file_that_does_not_match_is_named(odd, message, write, tmp_path):
    write("a.csv", ms=np.arange(12) * 20)
    write("b.csv", ms=np.arange(12) * 20)
    assert read_table(tmp_path).schema.rate == 50
    write("odd.csv", **odd)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path)


@pytest.mark.parametrize("shape", [{"window": 16}, {"channels": 3}])
def test_a_whole_window_on_each_line(shape, tmp_path):
    windows = RNG.integers(-99, 99, (2, 5, 16, 3))
    for name, lines in zip(("calm", "shaky"), windows):
        np.savetxt(tmp_path / f"{name}.csv", lines.reshape(5, -1), "%d")
    table = read_table(tmp_path, **shape)
    assert (table.x == windows.reshape(-1, 3)).all()
    assert (table.schema.classes, table.recordings.max()) == (("calm", "shaky"), 9)


@pytest.mark.parametrize(
    ("form", "group"),
    [
        ("{who}/{what}/take1.csv", "outer-folder"),
        ("{what}/{who}/1.csv", "folder"),
        ("{who}/{what}_1.csv", "folder"),
        ("{what}/{who}_1.csv", "name"),
        ("{who}_{what}_1.csv", "first-word"),
        ("{what}_{who}_1.csv", "last-word"),
    ],
)
def test_a_group_comes_from_the_paths(form, group, write, tmp_path):
    for who in ("ann", "bo", "cy"):
        for what in ("run", "walk"):
            write(form.format(who=who, what=what))
    table = read_table(tmp_path, group=group, window=4)
    assert (table.schema.classes, table.schema.names) == (("run", "walk"), ["ax", "ay", "az"])
    assert len(set(zip(table.groups, table.y))) == 6
    assert (read_labelled(table.schema, tmp_path).y == table.y).all()


def test_an_edge_impulse_index_wins_over_the_names(write, tmp_path):
    labels = {"sample.1a.csv": "up", "up.2b.csv": "down"}
    entries = [{"path": write(name).name, "label": {"label": label}} for name, label in labels.items()]
    (tmp_path / "info.labels").write_text(json.dumps({"files": entries}))
    assert list(read_source(tmp_path).file_labels.values()) == ["up", "down"]


def test_an_apps_notes_are_left_out_by_name(write, tmp_path, caplog):
    for take in ("run_1", "run_2", "walk_1"):
        write(f"{take}/Accelerometer.csv")
        (tmp_path / take / "Metadata.csv").write_text("version,device,platform\n3,Pixel,android\n")
    assert read_table(tmp_path).schema.classes == ("run", "walk")
    assert "Metadata.csv" in caplog.text


def test_the_only_column_of_each_file_is_a_reading_and_no_label(write, tmp_path):
    for day in (1, 2, 3):
        write(f"healthy/day{day}.csv", order=("ax",))
    table = read_table(tmp_path / "healthy")
    assert table.schema.names == ["ax"] and len(table.schema.classes) == 1
    with pytest.raises(InputError, match="--task anomaly"):
        read_table(tmp_path / "healthy" / "day1.csv")


def test_so_is_the_only_column_beside_a_clock(tmp_path):
    for day in (1, 2, 3):
        frame = pd.DataFrame({"time_ms": np.arange(40) * 10, "vib": RNG.integers(-300, 300, 40)})
        frame.to_csv(tmp_path / f"day{day}.csv", index=False)
    assert read_table(tmp_path).schema.names == ["vib"]
