"""Cortex-M, RV32 and Xtensa: building for the core alone, running that on unicorn, and measuring it."""

from __future__ import annotations

import contextlib
import importlib.util
import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from treegen.boards import Core
from treegen.device.processes import Command, run_tool
from treegen.device.simulate.port import behind_port, script
from treegen.device.toolchains.compilers import Compiler, find_compiler, how_to_get
from treegen.files import bundled

SIMULATED_FAMILIES = ("arm", "riscv")
EXTRA = 'pip install "treegen[virtual]"'
# As the Arduino cores build a sketch.
FLAGS = "-std=gnu++11 -Os -fno-exceptions -fno-rtti -ffunction-sections -fdata-sections -Wl,--gc-sections"


@dataclass(frozen=True)
class Measurement:
    """What one function of a header takes, with any library routine that it pulls in."""

    compiler: str
    flash: int
    ram: int | None  # static data and stack; known only if the code was run
    instructions: np.ndarray | None  # by call
    answers: np.ndarray | None = None


def obstacle(core: Core) -> str | None:
    """Why code cannot be run on this core here, and the way out. None if it can."""
    if core.family not in SIMULATED_FAMILIES:
        return f"treegen has no simulator of the {core.title}."
    if not importlib.util.find_spec("unicorn"):
        return f"The simulator of the {core.title} is not installed: `{EXTRA}` adds it."
    if not find_compiler(core):
        return f"There is no compiler for the {core.title}. {how_to_get(core)}"
    return None


@contextlib.contextmanager
def virtual_core(core: Core, sketch: Path) -> Iterator[str]:
    """Run a sketch that needs nothing of a board but its serial port, and yield that port's name."""
    with tempfile.TemporaryDirectory(prefix="treegen-") as scratch:
        program = build_sketch(core, sketch, Path(scratch))
        with behind_port([*script("core.py"), core.id, program]) as port:
            yield port


def build_sketch(core: Core, sketch: Path, folder: Path) -> Path:
    compiler = find_compiler(core)
    assert compiler
    return _build(compiler, [bundled("firmware") / "bare" / "core.cpp", sketch], folder)


def measure(core: Core, header: Path, function: str, rows: np.ndarray | None = None) -> Measurement | None:
    """Build a call of `function` and nothing else, and run it on any rows. None if there is no compiler."""
    if not (compiler := find_compiler(core)):
        return None
    with tempfile.TemporaryDirectory(prefix="treegen-") as scratch:
        source = Path(scratch, "call.cpp")
        data = Path(scratch, "rows")
        source.write_text(
            "struct Row { const void *at; template <class T> operator T *() { return (T *)at; } };\n"
            f'extern "C" int32_t entry(const void *at) {{ return {function}(Row{{at}}); }}\n',
            encoding="utf-8",
        )
        program = _build(compiler, ["-include", header, source], Path(scratch))
        text, initialised, zeroed = section_sizes(program)
        if rows is None or obstacle(core):
            return Measurement(compiler.title, text + initialised, None, None)
        data.write_bytes(rows.tobytes())
        command = [*script("core.py"), core.id, program, data, str(rows[0].nbytes)]
        found = json.loads(run_tool(command, f"{function} crashed the simulated {core.title}:"))
    ram = initialised + zeroed + found["stack"]
    answers = np.array(found["answers"], "u4").view("i4")
    return Measurement(compiler.title, text + initialised, ram, np.array(found["instructions"]), answers)


def _build(compiler: Compiler, sources: Command, folder: Path) -> Path:
    bare = bundled("firmware") / "bare"
    program = folder / "program.elf"
    library = bare / "freestanding"
    freestanding: Command = ["-ffreestanding", "-fbuiltin", "-I", library, "-I", bare, "-T", bare / "core.ld"]
    inputs: Command = ["-Wl,-e,entry", "-x", "c++", library / "string.cpp", *sources]
    command = [*compiler.command, *FLAGS.split(), *freestanding, *inputs, "-o", program, *compiler.libraries]
    run_tool(command, f"The sketch does not compile with {compiler.title}:")
    return program


def section_sizes(program: Path) -> list[int]:
    """The bytes of code and constants, of initialised data, and of zeroed data."""
    from elftools.elf.elffile import ELFFile

    with program.open("rb") as file:
        sizes = {section.name: section["sh_size"] for section in ELFFile(file).iter_sections()}
    return [sizes.get(name, 0) for name in (".text", ".data", ".bss")]
