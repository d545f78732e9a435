import base64
import io
import re
import shutil
import subprocess
import sys
import zipfile

import nbclient
import nbformat

import treegen
from tests.made_tables import EXAMPLES
from treegen.device.capture.events import EventRecording


def run(script, folder):
    done = subprocess.run([sys.executable, EXAMPLES / script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "On a simulated Arduino Uno" in done.stdout
    return done.stdout


def test_play_tennis(tmp_path):
    said = run("play_tennis.py", tmp_path)
    assert "Right on 100%" in said and "strong wind: no" in said
    assert (tmp_path / "play_tennis_project" / "play_tennis.png").read_bytes().startswith(b"\x89PNG")


def test_robot_learns_to_drive(tmp_path):
    said = run("robot.py", tmp_path)
    metres, crashes = map(int, re.search(r"drove (\d+) m in 20 trips, with (\d+) crash", said).groups())
    assert metres > 40 and crashes <= 2
    assert int(re.search(r"driver did in (\d+)%", said)[1]) >= 90


def test_the_notebook_ends_in_a_sketch_to_download(tmp_path):
    shutil.copy(EXAMPLES / "play_tennis.csv", tmp_path)
    notebook = nbclient.execute(nbformat.read(EXAMPLES / "table_to_sketch.ipynb", 4), cwd=str(tmp_path))
    shown = "".join(str(output) for cell in notebook.cells for output in cell.get("outputs", ()))
    assert all(text in shown for text in ("<svg", "0.940 bits", "play = no"))
    download = base64.b64decode(re.search(r'application/zip;base64,([^"]*)', shown)[1])
    names = zipfile.ZipFile(io.BytesIO(download)).namelist()
    assert {"tennis_example/tennis_example.ino", "tennis_example/tennis.h", "tennis.report.html"} <= set(
        names
    )


def test_the_wand_names_each_gesture_of_its_show(tmp_path):
    """As in the tutorial, but with the made-up readings going straight to the recorder."""
    subprocess.run([sys.executable, EXAMPLES / "wand.py"], cwd=tmp_path, check=True)
    for label in ("circle", "flick", "zigzag"):
        names, *rows = (line.split(",") for line in (tmp_path / f"{label}.csv").read_text().splitlines())
        recording = EventRecording(tmp_path / "wand.csv", label, names, 50, None)
        recording.append(rows, None)
        assert recording.events == 10
    model = treegen.train(treegen.read_table(tmp_path / "wand.csv"), events=True, holdout=0)
    assert list(model.predict(tmp_path / "show.csv")) == ["flick", "circle", "zigzag", "circle", "flick"]
