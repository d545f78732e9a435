"""Windows Python under Wine, with a wheel of treegen installed in it by Windows' own pip."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
HOME = ROOT / "build" / "wine"
PYTHON = HOME / "python"
WHEELS = HOME / "wheels"
ZIG = HOME / "zig"  # for Linux
VERSION = "3.11"
# pip reads environment markers as for this computer, so it would leave these out.
WINDOWS_ONLY = ["colorama", "tzdata"]
SIMULATORS = ["intelhex", "unicorn", "yasimavr"]  # the extra `virtual`, less Zig, which Wine cannot run
ENVIRONMENT = {
    "LC_ALL": "C.UTF-8",
    "WINEPREFIX": str(HOME / "prefix"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree=;mshtml=",  # numpy needs Microsoft's own C library
}
OFFLINE = {
    "TREEGEN_OFFLINE": "1",
    "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
    "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
}


def wine(*command, cwd=None, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PIP_"))}
    return subprocess.run(
        ["wine", *map(str, command)],
        cwd=cwd,
        env=inherited | ENVIRONMENT | OFFLINE | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=600,
    )


def install():
    """The dependencies are installed once for each pyproject.toml, and treegen every time."""
    for old in WHEELS.glob("treegen-*.whl"):
        old.unlink()
    _host("-m", "hatchling", "build", "-t", "wheel", "-d", WHEELS)
    wheel = next(WHEELS.glob("treegen-*.whl"))
    stamp = HOME / "pyproject.toml"
    if not stamp.exists() or stamp.read_bytes() != (ROOT / stamp.name).read_bytes():
        if not PYTHON.is_dir():
            create = [
                "micromamba",
                "create",
                "-q",
                "-y",
                "-p",
                PYTHON,
                "--platform",
                "win-64",
                "-c",
                "conda-forge",
            ]
            subprocess.run(
                [*create, f"python={VERSION}"], env=os.environ | {"CONDA_OVERRIDE_WIN": "10"}, check=True
            )
        target = ["--platform", "win_amd64", "--python-version", VERSION, "--only-binary=:all:"]
        wanted = [wheel, "pip", *SIMULATORS, *WINDOWS_ONLY]
        _host("-m", "pip", "download", "-q", *target, "--find-links", WHEELS, "-d", WHEELS, *wanted)
        _pip(wheel.name, *SIMULATORS)
        _host("-m", "pip", "install", "-q", "--no-compile", "--upgrade", "--target", ZIG, "ziglang")
        shutil.copyfile(ROOT / stamp.name, stamp)
    _pip("--force-reinstall", "--no-deps", wheel.name)


def _host(*arguments):
    subprocess.run([sys.executable, *arguments], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)


def _pip(*arguments):
    pip = max(WHEELS.glob("pip-*.whl")).name  # it runs from its own wheel
    options = ["install", "-q", "--no-compile", "--no-index", "--find-links", "."]
    done = wine(PYTHON / "python.exe", "-m", "pip", *options, *arguments, cwd=WHEELS, PYTHONPATH=pip)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
