"""What Windows, macOS and a locked-down computer would do differently, imitated here."""

import os
import subprocess
import sys

import pytest

import treegen
from tests.made_tables import TENNIS
from treegen.device.cache import cached
from treegen.model.model import name_from

IMPORT_ALL = """
import importlib, os, pkgutil, signal, sys
# These libraries choose by sys.platform, so they must be loaded while it tells the truth.
import joblib, matplotlib.figure, pandas, platformdirs, serial.tools.list_ports, sklearn.ensemble, subprocess

sys.modules.update(dict.fromkeys("fcntl grp posix pty pwd readline resource syslog termios tty".split()))
for name in "fork getuid killpg mkfifo openpty setsid ttyname uname wait4 O_NONBLOCK".split():
    delattr(os, name)
for name in "SIGALRM SIGHUP SIGKILL SIGPIPE alarm".split():
    delattr(signal, name)

import treegen
for module in pkgutil.walk_packages(treegen.__path__, "treegen."):
    if module.name != "treegen.__main__":
        print(importlib.import_module(module.name).__name__)
"""


def python(*arguments, **environment):
    done = subprocess.run([sys.executable, *arguments], env=os.environ | environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode()


def test_every_module_imports_without_the_posix_only_ones():
    assert {"treegen.device.simulate.virtual", "treegen.cli.import"} <= set(python("-c", IMPORT_ALL).split())


def test_text_survives_a_legacy_code_page(tmp_path):
    table, model, project = tmp_path / "days.csv", tmp_path / "days.json", tmp_path / "project"
    table.write_text(TENNIS.read_text("utf-8").replace("yes", "晴れ"), "utf-8")

    def treegen_(*arguments):
        """Output is in cp1252, and a file that is opened without an encoding is an error."""
        strict = ["-X", "warn_default_encoding", "-W", "error::EncodingWarning"]
        return python(*strict, "-m", "treegen", *arguments, PYTHONIOENCODING="cp1252")

    treegen_("train", table, "-o", model, "--model", "id3", "--holdout", "0")
    assert set(treegen_("predict", model, table).split()) == {"no", "晴れ"}
    assert "→ 晴れ" in treegen_("plot", model)
    treegen_("generate", model, "-o", project)
    assert treegen.load(project / "days.model.json").schema.classes == ("no", "晴れ")


@pytest.mark.parametrize("name", ["aux", "CON", "com3"])
def test_a_model_is_never_named_as_a_windows_device(name):
    assert name_from(name) == f"model_{name}"
    with pytest.raises(treegen.InputError, match="Windows"):
        treegen.train(treegen.read_table(TENNIS), name=name)


def test_a_cache_that_cannot_be_written_names_the_way_out(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TREEGEN_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(treegen.DeviceError, match="Set TREEGEN_CACHE"):
        cached("thing", 1, print)


def test_ctrl_c_during_the_first_imports_is_no_traceback():
    interrupt = (
        "import sys\n"
        "class Interrupt:\n"
        "    def find_spec(name, *_):\n"
        "        if name.split('.')[0] not in ('treegen', '__future__'): raise KeyboardInterrupt\n"
        "sys.meta_path.insert(0, Interrupt)\n"
        "from treegen.__main__ import main\n"
        "main()"
    )
    done = subprocess.run([sys.executable, "-c", interrupt], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "Error: Interrupted.\n")
