"""Each page's commands and Python blocks run in order, in a folder that has the files they mention."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import treegen
from tests.device.test_platformio import optiboot
from tests.made_tables import EXAMPLES, machine_frame
from treegen.boards import BOARDS
from treegen.cli import main
from treegen.device.capture.sampler import choose_sampler, write_sampler
from treegen.device.link import ports
from treegen.device.platformio import build
from treegen.device.simulate.virtual import virtual_board
from treegen.progress import log

ROOT = EXAMPLES.parent
PAGES = [ROOT / "README.md", EXAMPLES / "README.md", *sorted(ROOT.glob("docs/*/*.md"))]
BLOCK = re.compile(r"^```(sh|console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)

# These install things, start servers or measure for minutes. CI itself runs the first.
NOT_RUN = ("./setup.sh ", "pip install ", "dask ", "python benchmarks/", "python -m benchmarks.")
SHORTER = {r"--count \d+": "--count 2", r"--seconds \d+": "--seconds 3", r"--rows \d+": "--rows 50"}
SCHEDULER = "tcp://127.0.0.1:8786"


def steps(page):
    """The page's Python blocks, as text, and its commands, as lists of words."""
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield text
            continue
        for pattern, shorter in SHORTER.items():
            text = re.sub(pattern, shorter, text)
        for line in re.findall(r"(?m)^\$ (.*)" if language == "console" else r"(?m)^\S.*", text):
            if not line.startswith(NOT_RUN):
                yield shlex.split(line, comments=True)


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    """A folder of the files that pages take the reader to have, and the variables likewise."""
    from lightgbm import LGBMClassifier

    folder, random = tmp_path_factory.mktemp("given"), np.random.default_rng(0)
    shutil.copytree(EXAMPLES, folder / "examples")
    frame = machine_frame(60).assign(gear=random.integers(0, 900, 60))
    frame["state"] = frame.state.replace({"busy": "on", "fault": "blocked", "idle": "off"})
    for name in ("readings", "new", "test", "plants", "fan", "iris", "car"):
        frame.to_csv(folder / f"{name}.csv", index=False)
    moves = np.repeat(["still", "shake"], 400)
    samples = {"x": (random.normal(size=800) * np.where(moves == "shake", 90, 4)).round(), "move": moves}
    pd.DataFrame(samples).to_csv(folder / "samples.csv", index=False)
    (folder / "recordings").mkdir()
    for move, spread in (("still", 4), ("shake", 90)):
        for take in (1, 2, 3):
            readings = pd.DataFrame(random.normal(0, spread, (400, 3)).round(), columns=["ax", "ay", "az"])
            readings.to_csv(folder / "recordings" / f"{move}_{take:02}.csv", index=False)
    (folder / "rows.csv").write_text("EC,SF,SCL,GDL5\nno,yes,yes,no\n")

    table, X, y = treegen.read_table(frame), frame.drop(columns="state"), frame.state
    estimator = LGBMClassifier(n_estimators=5, min_child_samples=3, n_jobs=1, verbose=-1).fit(X, y)
    estimator.booster_.save_model(folder / "lightgbm.txt")
    (model := treegen.train(table)).save(folder / "model.json")
    names = {"treegen": treegen, "table": table, "model": model, "estimator": estimator}
    return folder, names | {"X_test": X, "y_test": y}


@pytest.fixture(scope="module")
def uno(tmp_path_factory):
    """What starts a simulated Uno with a bootloader, and a sketch on it that prints three pins."""
    folder, board = tmp_path_factory.mktemp("uno"), BOARDS["uno"]
    write_sampler(folder, choose_sampler("uno", None, ["A0", "A1", "A2"], None, None), 50)
    image, bootloader = build(folder).image, optiboot(folder)
    return lambda: virtual_board(board, image, bootloader=bootloader)


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=lambda page: page.stem)
def test_the_examples_on_a_page_run(page, given, uno, tmp_path, monkeypatch):
    shutil.copytree(given[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # starting workers costs more than these tables do
    names, text, address = dict(given[1]), page.read_text(encoding="utf-8"), None
    with ExitStack() as stack:
        # `--port auto` finds the simulated board, and never one that is really attached.
        port = SimpleNamespace(device=stack.enter_context(uno()), description="simulated", vid=1)
        monkeypatch.setattr(ports, "comports", lambda: [port])
        if SCHEDULER in text:
            from distributed import LocalCluster

            loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
            cluster = LocalCluster(n_workers=1, threads_per_worker=1, **loopback)
            address = stack.enter_context(cluster).scheduler_address
        for step in steps(page):
            if isinstance(step, str):
                exec(step, names)
            elif step[0] == "python":
                subprocess.run([sys.executable, *step[1:]], check=True)
            else:
                program, *words = [address if word == SCHEDULER else word for word in step]
                assert program == "treegen", step
                done = CliRunner().invoke(main, words)
                assert done.exit_code == 0, f"{shlex.join(step)}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_resolve_and_no_command_is_outside_a_block(page):
    text = page.read_text(encoding="utf-8")
    assert not re.search(r"(?m)^ {4}treegen ", text)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
