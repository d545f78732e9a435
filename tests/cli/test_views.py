"""plot, explain and membrane."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.views.examples import TENNIS, ladder, tennis
from treegen.cli import main


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tennis().save("m.json")
    ladder(3).save("ladder.json")


def treegen(*words, status=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_plot():
    assert "humidity = high → no  (3 rows)  ◀ this row" in treegen(
        "plot", "m.json", "--row", 1, "--data", TENNIS
    )
    assert "Never used: temperature" in treegen("plot", "m.json", "--show", "importance")
    assert "true \\ answer" in treegen("plot", "m.json", "--show", "confusion", "--data", TENNIS)
    treegen("plot", "m.json", "-o", "out/tree.svg")
    assert "outlook?" in Path("out/tree.svg").read_text("utf-8")


@pytest.mark.parametrize(
    "row",
    [
        ["sunny,hot,high,weak"],
        ["sunny", "hot", "high", "weak"],
        ["humidity=high", "outlook=sunny"],
        ["--row", "outlook=sunny, humidity=high"],
        [TENNIS, "--row", 1],
        ["--data", TENNIS],
    ],
)
def test_ways_to_give_a_row(row):
    assert treegen("explain", "m.json", *row).startswith("play = no\n\nBecause\n  outlook is sunny\n")


def test_a_negative_value_is_not_an_option():
    assert "x is -5" in treegen("explain", "ladder.json", "-5")


def test_membrane():
    assert treegen("membrane", "m.json", "--predict", TENNIS) == treegen("predict", "m.json", TENNIS)
    assert "[no]skin → [ ]skin no" in treegen("membrane", "m.json")
    assert treegen("membrane", "m.json", "--row", "outlook=overcast").split()[-3:] == [
        "3",
        "environment",
        "yes",
    ]
    treegen("membrane", "m.json", "-o", "m.pli")
    assert Path("m.pli").read_text().startswith("@model<tree>")
    treegen("membrane", "m.json", "--row", "outlook=rain,wind=weak", "--step", 1, "-o", "m.svg")
    assert ">wind_weak<" in Path("m.svg").read_text("utf-8")


def test_a_tree_learned_in_membranes_becomes_a_sketch():
    assert "outlook_sunny^1" in treegen(
        "membrane", TENNIS, "--learn", "entropic", "--holdout", 0, "--trace", "-o", "p.json"
    )
    assert treegen("plot", "p.json") == treegen("plot", "m.json")
    treegen("generate", "p.json", "-o", "sketch")
    assert Path("sketch/play_tennis/play_tennis.h").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["explain", "m.json"], "each of the 4 inputs"),
        (["explain", "m.json", "outlok=sunny"], "no input 'outlok'"),
        (["explain", "m.json", TENNIS, "--row", 15], "from 1 to 14"),
        (["explain", "ladder.json", "many"], "many"),
        (["explain", "ladder.json", "99999"], "does not fit"),
        (["plot", "m.json", "-o", "m.json"], "End the name"),
        (["plot", "ladder.json", "--show", "confusion"], "--data"),
        (["membrane", "m.json", "-o", "m.json"], "End the name"),
        (["membrane", "m.json", "--ntree", 3], "needs --learn"),
        (["membrane", "m.json", "--row", "outlook=overcast", "--step", 4, "-o", "a.png"], "halts at step 3"),
    ],
)
def test_refusals(words, message):
    assert message in treegen(*words, status=2)


def test_p_system_output_fits_a_terminal_and_names_the_rules(monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    trace = treegen("membrane", TENNIS, "--learn", "functional", "--holdout", 0, "--trace")
    assert "play_no^14" in trace
    assert max(map(len, (trace + treegen("membrane", "m.json")).splitlines())) <= 70
    treegen("membrane", "m.json", "--row", "rain,hot,high,weak", "--step", 1, "-o", "step.svg")
    assert "→ [wind_*]outlook_Rain]skin" in Path("step.svg").read_text(encoding="utf-8")
    treegen("membrane", TENNIS, "--learn", "functional", "--holdout", 0, "--step", 1, "-o", "step.svg")
    assert "skin creates the membrane outlook_rain" in Path("step.svg").read_text(encoding="utf-8")


def test_run_without_a_compiler_still_writes_everything(tmp_path, monkeypatch):
    for name in ("PATH", "PLATFORMIO_CORE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "nothing"))
    monkeypatch.setenv("TREEGEN_OFFLINE", "1")
    assert "NOT CHECKED" in treegen("run", TENNIS, "--name", "t", "-o", "p", status=3)
    assert all(Path("p", name).exists() for name in ("t.model.json", "t/t.ino", "t/t.h", "t.model.png"))
    assert "Not checked on a board" in Path("p/t.report.html").read_text(encoding="utf-8")
