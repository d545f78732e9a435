"""Runs treegen's commands on Windows Python under Wine, from an installed wheel, and compares with Linux.

    ./setup.sh wine [--short]

Wine runs no compiler: PlatformIO's must be downloaded, and Zig's needs calls that Wine 8 lacks. So firmware
is built on Linux for the simulators under Wine, and Zig is tried on Linux with no other compiler in reach.
Wine 8 cannot list serial ports either, which leaves out `doctor`, `capture`, `live` and `flash`.
joblib's worker processes can hang there, on an empty message in a pipe, so `evaluate` gets --jobs 1.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import windows

from treegen.boards import CORTEX_M0PLUS
from treegen.device.platformio import flash
from treegen.device.simulate import cores

# Each gives the same status and standard output on both systems, and the same bytes in the files named.
SHORT = [
    ("train tennis.csv --model id3 --holdout 0 -o tennis.json", "tennis.json"),
    ("predict tennis.json tennis.csv", ""),
    ("generate tennis.json -o uno", "uno/tennis/tennis.h uno/platformio.ini"),
]
LONG = [
    ("--help", ""),
    ("inspect numbers.csv", ""),
    ("train numbers.csv --model forest --ntree 5 --jobs 2 -o forest.json", "forest.json"),
    ("train numbers.csv --model boost --flash 1k -o boost.json", ""),
    ("train numbers.csv --model rules -o rules.json", ""),
    ("train waves.csv --window 16 -o waves.json", "waves.json"),
    ("train waves.csv --window 16 --task anomaly --drop state -o alarm.json", ""),
    ("train takes --window 16 -o takes.json", "takes.json"),
    ("predict forest.json numbers.csv", ""),
    ("boards", ""),
    ("generate waves.json -o waves --board megaatmega2560", "waves/waves/waves.h"),
    ("generate forest.json -o forest.h", "forest.h"),
    ("generate forest.json -o library --format library", ""),
    ("generate forest.json -o forest.py --format micropython", "forest.py"),
    ("plot tennis.json", ""),
    ("plot forest.json -o forest.png", ""),
    ("explain tennis.json --working tennis.csv", ""),
    ("report forest.json -o forest.html", ""),
    ("evaluate tennis.csv --folds 2 --jobs 1 --json", ""),
    ("discretize numbers.csv", ""),
    ("reducts tennis.csv", ""),
    ("membrane tennis.json -o tennis.pli", "tennis.pli"),
    ("predict tennis.json absent.csv", ""),
]
UNREPEATABLE = ("--help", "evaluate")  # they print the program's name, and times
VALIDATE = """
import sys, treegen
from pathlib import Path
from treegen.boards import BOARDS
from treegen.device.simulate import avr, port
if sys.argv[1] == "uno":
    board = avr.virtual_chip(BOARDS["uno"], Path("uno.hex").read_text())
else:
    board = port.behind_port([*port.script("core.py"), "cortex-m0plus", "program.elf"])
with board as name:
    found = treegen.validate("uno", name, "tennis.csv")
print(found.passed, found.rows)
"""


def make_folder(path):
    path.mkdir()
    shutil.copyfile(windows.ROOT / "examples/play_tennis.csv", path / "tennis.csv")
    rng = np.random.default_rng(0)
    rows = [f"{a},{b},{'größer' if a > b else '小'}" for a, b in rng.integers(100, size=(300, 2))]
    (path / "numbers.csv").write_text("\r\n".join(["a,b,size", *rows]), "utf-8-sig", newline="")
    rows = [f"{rng.integers(size)},{size}x" for size in (20, 200) * 4 for _ in range(100)]
    (path / "waves.csv").write_text("\n".join(["level,state", *rows]), "utf-8")
    (path / "takes").mkdir()
    for take, size in enumerate((20, 200) * 3):
        readings = map(str, rng.integers(size, size=100))
        (path / f"takes/size{size}x.{take}.csv").write_text("\n".join(["level", *readings]), "utf-8")
    return path


def compare(command, files, here, there):
    """What differs between the systems, if anything."""
    arguments = shlex.split(command)
    linux = subprocess.run(
        [sys.executable, "-m", "treegen", *arguments], cwd=here, capture_output=True, text=True
    )
    found = windows.wine(windows.PYTHON / "Scripts/treegen.exe", *arguments, cwd=there)
    if found.returncode != linux.returncode or linux.returncode != 2 * ("absent" in command):
        return f"status {found.returncode}, and {linux.returncode} on Linux\n{found.stderr}"
    if arguments[0] not in UNREPEATABLE and "-o" not in arguments and found.stdout != linux.stdout:
        return f"it printed\n{found.stdout}\nand on Linux\n{linux.stdout}"
    if linux.stdout and not found.stdout:
        return "it printed nothing"
    if "-o" in arguments and not (there / arguments[arguments.index("-o") + 1]).exists():
        return "it wrote nothing"
    return ", ".join(
        name for name in files.split() if (here / name).read_bytes() != (there / name).read_bytes()
    )


def without_a_compiler(there):
    found = windows.wine(windows.PYTHON / "Scripts/treegen.exe", "run", "tennis.csv", "-o", "run", cwd=there)
    return "" if (there / "run/tennis.report.html").exists() else found.stderr


def on_simulator(board, there):
    found = windows.wine(windows.PYTHON / "python.exe", "-c", VALIDATE, board, cwd=there)
    return "" if found.stdout.split() == ["True", "14"] else found.stdout + found.stderr


def with_zig_alone(here):
    command = [sys.executable, "-m", "treegen", "run", "tennis.csv", "--board", "pico", "-o", "pico"]
    alone = {"PATH": "", "PYTHONPATH": str(windows.ZIG), "PLATFORMIO_CORE_DIR": str(here)}
    found = subprocess.run(command, cwd=here, env=os.environ | alone, capture_output=True, text=True)
    return "" if "Zig's clang" in found.stdout and found.returncode == 0 else found.stdout + found.stderr


def results(short, here, there):
    for command, files in SHORT if short else SHORT + LONG:
        yield f"treegen {command}", compare(command, files, here, there)
    (there / "uno.hex").write_text(flash(here / "uno").image)
    cores.build_sketch(CORTEX_M0PLUS, here / "uno/tennis/tennis.ino", there)
    yield "validate on yasimavr", on_simulator("uno", there)
    yield "validate on unicorn", on_simulator("pico", there)
    yield "treegen run on Linux, with only Zig's compiler", with_zig_alone(here)
    if not short:
        yield "treegen run, with no compiler", without_a_compiler(there)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--short", action="store_true", help="only the main path")
    short = parser.parse_args().short
    os.environ.update(windows.OFFLINE)
    windows.install()
    faults = []
    with tempfile.TemporaryDirectory() as scratch:
        for title, fault in results(
            short, make_folder(Path(scratch, "a")), make_folder(Path(scratch, "Zoë's work"))
        ):
            print(f"FAILED {title}: {fault}" if fault else f"ok     {title}", flush=True)
            faults.append(bool(fault))
    print(f"wine: {faults.count(False)} passed, {faults.count(True)} failed")
    return any(faults)


if __name__ == "__main__":
    sys.exit(main())
