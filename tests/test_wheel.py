import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_built_wheel_runs_the_main_job_from_another_folder(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    (work := tmp_path / "work").mkdir()
    env = os.environ | {"PYTHONPATH": str(site), "TREEGEN_CACHE": str(tmp_path / "cache")}

    def python(*arguments):
        return subprocess.check_output([sys.executable, *arguments], cwd=work, env=env, text=True)

    for folder in ("templates", "firmware"):
        found = python("-c", f"from treegen.files import bundled; print(bundled({folder!r}))")
        assert Path(found.strip()) == site / "treegen" / folder
    result = python("-m", "treegen", "run", ROOT / "examples/play_tennis.csv", "--model", "id3", "--json")
    assert json.loads(result)["passed"]
