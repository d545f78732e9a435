import re
import subprocess
import sys

from tests.made_tables import EXAMPLES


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
