import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import treegen
from tests.made_tables import TENNIS, machine_frame, wear_frame
from treegen.boards import BOARDS
from treegen.cli import main
from treegen.device import project, validate
from treegen.device.simulate.virtual import virtual_board
from treegen.device.toolchains.system import ARDUINO_ROOT
from treegen.learn.learners import LEARNERS


@pytest.fixture(autouse=True)
def in_a_folder_with_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    machine_frame().to_csv("my machine.csv", index=False)
    wear_frame().to_csv("wear.csv", index=False)


def treegen_(line, *more):
    return CliRunner().invoke(main, [*line.split(), *map(str, more)], catch_exceptions=False)


def test_train_saves_a_model_and_says_how_good_it_is():
    done = treegen_("train -o m.json --leave-out 40 --class-weight fault=3,idle=0.5", "my machine.csv")
    model = treegen.load("m.json")
    assert (done.exit_code, model.name, model.kind, len(model.holdout)) == (0, "my_machine", "tree", 40)
    assert "40 held-out rows" in done.stdout and "treegen generate m.json" in done.stderr
    assert "Predicts    state: busy, fault, idle" in done.stdout


def test_a_budget_starts_a_search_and_any_point_can_be_picked():
    assert "--pick" in treegen_("train -o m.json --flash 0.375k wear.csv").stdout
    model = treegen.load("m.json")
    assert model.flash == 384
    other = next(at for at, point in enumerate(model.search) if not point.chosen)
    treegen_(f"train -o picked.json --flash 384 --pick {other + 1} wear.csv")
    assert [at for at, point in enumerate(treegen.load("picked.json").search) if point.chosen] == [other]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--ntree 5", "would ignore --ntree. Drop it, or choose --model forest, boost or isolation"),
        ("--model forest --no-prune", "would ignore --no-prune"),
        ("--holdout 0.3 --leave-out 2", "not both"),
        ("--flash lots", "not a size"),
        ("--board mega", "Give megaatmega2560"),
        ("--board Arduino_Uno", "Give uno"),
        ("--max-depth 0", "--max-depth must be"),
        ("--class-weight yes", "fault=5"),
        ("--class-weight maybe=2", "'maybe', which is no class"),
    ],
)
def test_bad_options_exit_with_2(tmp_path, options, words):
    done = treegen_(f"train -o m.json {options}", TENNIS)
    assert (done.exit_code, done.stdout) == (2, "")
    assert words in done.stderr and not (tmp_path / "m.json").exists()


@pytest.mark.parametrize("output", ["./wear.csv", "my machine.csv", "theirs.json"])
def test_no_file_but_a_model_is_overwritten(tmp_path, output):
    (tmp_path / "theirs.json").write_text('{"learner": {}}')
    before = (tmp_path / output).read_bytes()
    assert treegen_("train wear.csv -o", output).exit_code == 2
    assert (tmp_path / output).read_bytes() == before
    assert [treegen_("train wear.csv -o m.json").exit_code for _ in range(2)] == [0, 0]


def test_a_fault_in_treegen_is_not_taken_for_a_board_that_disagrees(monkeypatch):
    monkeypatch.setattr(validate, "validate", lambda *arguments, **options: 1 / 0)
    done = treegen_("validate .")
    assert done.exit_code == 70 and "ZeroDivisionError" in done.stderr


def test_a_model_too_big_for_the_board_is_saved_with_a_warning_but_not_run(tmp_path):
    noise = np.random.default_rng(0).choice(list("abcdefghijkl"), (7000, 6))
    pd.DataFrame(noise).add_prefix("column_").to_csv("noise.csv", index=False)
    trained = treegen_("train noise.csv -o m.json --model id3 --board attiny85")
    assert trained.exit_code == 0 and "too big" in trained.stderr and (tmp_path / "m.json").exists()
    ran = treegen_("run noise.csv --model id3 --board attiny85")
    assert ran.exit_code == 2 and "--flash" in ran.stderr and not (tmp_path / "noise_project").exists()


# Prototypes are clustered by scikit-learn.
@pytest.mark.parametrize("learner", sorted(set(LEARNERS) - {"nearest", "prototypes", "isolation"}))
def test_a_small_table_loads_no_heavy_library(learner):
    script = "import sys; from treegen.cli import main; main(standalone_mode=False); print(*sys.modules)"
    command = [sys.executable, "-c", script, "train", TENNIS, "-o", "m.json", "--model", learner]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {"matplotlib", "numba", "sklearn"} & set(loaded)


def test_run_goes_from_a_table_to_a_validated_sketch(tmp_path):
    shutil.copy("my machine.csv", "time.csv")  # time.h is taken
    done = treegen_("run time.csv --model forest --ntree 3 --json")
    result = json.loads(done.stdout)
    assert (done.exit_code, result["rows"], result["mismatches"], result["simulated"]) == (0, 48, 0, True)
    assert result["accuracy"] > 0.8
    assert {".h", ".html", ".ini", ".ino", ".png"} <= {
        path.suffix for path in (tmp_path / result["folder"]).rglob("*")
    }


def test_run_with_nothing_held_out_checks_the_training_rows_and_says_so(tmp_path):
    done = treegen_("run --model id3 --holdout 0 --json", TENNIS)
    result = json.loads(done.stdout)
    assert (result["rows"], result["accuracy"], result["on_training_rows"]) == (14, 1, True)
    assert "14 training rows" in done.stderr
    assert "14 training rows" in (tmp_path / result["report"]).read_text(encoding="utf-8")
    assert treegen.load(tmp_path / result["folder"] / "play_tennis.model.json").holdout is None


def test_run_and_the_builder_flash_the_board_on_a_port():
    bootloader = ARDUINO_ROOT / "bootloaders/stk500v2/stk500boot_v2_mega2560.hex"
    with virtual_board(BOARDS["megaatmega2560"], bootloader=bootloader) as port:
        result = json.loads(treegen_("run --board megaatmega2560 --json --port", port, TENNIS).stdout)
        assert result["passed"] and port in result["device"]

        tree = treegen.DecisionTree(
            "lamp", [0, 1, 1], ["off", "on"], [[0, 1, 1]], ["sky"], [["lit", "dark"]], 1
        )
        tree.generate(board="megaatmega2560")
        with pytest.raises(treegen.DeviceError, match="another model"):
            tree.validate(port)
        assert tree.validate(tree.flash(port)).accuracy == 1


def test_a_failed_validation_keeps_the_project_but_no_stale_report(tmp_path, monkeypatch):
    def fail(*arguments):
        raise treegen.DeviceError("No simulator here.")

    monkeypatch.setattr(validate, "validate", fail)
    (tmp_path / "m.report.html").write_text("PASSED")
    done = treegen_("run -o . --name m", TENNIS)
    assert done.exit_code == 3 and "m.h" in done.stderr and "No simulator here" in done.stderr
    assert (tmp_path / "m" / "m.h").exists() and "PASSED" not in (tmp_path / "m.report.html").read_text()


def test_run_refuses_a_missing_port_before_any_work(tmp_path):
    done = treegen_("run wear.csv --json --port", tmp_path / "no-port")
    assert (done.exit_code, done.stdout) == (3, "")
    assert not (tmp_path / "wear_project").exists()


def test_run_exits_with_1_when_the_board_disagrees(monkeypatch):
    def wrong_header(*arguments, render=project.sized_header):
        header = render(*arguments)
        return replace(header, text=header.text + "\n#define m_predict(x) 0\n")

    monkeypatch.setattr(project, "sized_header", wrong_header)
    done = treegen_("run -o out --name m --json", "my machine.csv")
    assert done.exit_code == 1 and json.loads(done.stdout)["mismatches"] > 0


def test_evaluate_prints_a_table_csv_or_json():
    line = "evaluate wear.csv --model tree,forest --ntree 3 --folds 2 --jobs"
    text, sheet, data = (
        treegen_(f"{line} {more}", "my machine.csv").stdout for more in ("1", "1 --csv", "2 --json")
    )
    results = json.loads(data)["results"]
    assert [(one["table"], one["model"]) for one in results[1:3]] == [
        ("wear", "forest"),
        ("my machine", "tree"),
    ]
    assert [float(row.split(",")[3]) for row in sheet.splitlines()[1:]] == [one["mean"] for one in results]
    assert len(text.splitlines()) == 5 and f"{results[3]['flash']:,} B" in text


@pytest.mark.parametrize("command", ["train", "run", "evaluate"])
def test_help_opens_with_a_few_options_and_lists_them_all(command):
    text = CliRunner().invoke(main, [command, "--help"]).output
    first = text.split("Most people need only these:")[1].split("\n\n")[0]
    assert "--flash" in first and "--window" in first and first.count("\n  -") <= 10
    options = main.get_command(None, command).params
    assert all(option.opts[0] in text for option in options if option.param_type_name == "option")
