"""Building and uploading with the real PlatformIO."""

from __future__ import annotations

import configparser
import json
import os
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from treegen.device.link import ports
from treegen.device.processes import run_tool
from treegen.device.project import Folder, Project, read_project
from treegen.device.toolchains import choice as toolchain
from treegen.errors import DoesNotFit, InputError
from treegen.files import write_atomically
from treegen.progress import log

LAST_UPLOAD = Path(".pio", "treegen-upload.json")
# As `-m platformio`, but a serial.py or the like in the user's folder is not imported.
PLATFORMIO = "import sys; del sys.path[0]; from platformio.__main__ import main; sys.exit(main())"
UPLOAD_FAILED = (
    "Could not put the sketch on {}. Check the port, and that its board ID is {}: a Nano is "
    "nanoatmega328 or nanoatmega328new, by the age of its bootloader."
)


@dataclass(frozen=True)
class Build:
    flash: int | None  # the whole sketch's bytes, as PlatformIO counts them
    ram: int | None
    image: str | None  # Intel HEX, for the boards that take it
    port: str | None = None  # where the board is after an upload


@dataclass(frozen=True)
class Settings:
    """What treegen needs from a platformio.ini, which the user may have edited."""

    sketch: str
    environment: str
    platform: str
    board: str
    baud: int


def flash(folder: Folder, port: str | os.PathLike[str] | None = None, sketch: str | None = None) -> Build:
    """Build the project, or another of its sketches, and upload it to `port`. With no port, only build."""
    if not Path(folder, "platformio.ini").is_file():
        _require_sketch(read_project(folder))
    if port is None:
        built = build(Path(folder), sketch)
        log.info("No board was flashed. For that give a port, as in --port auto.")
        return built
    name, before = ports.find_port(os.fspath(port)), ports.attached()
    built = build(Path(folder), sketch, name)
    if sketch is None:
        write_atomically(folder / LAST_UPLOAD, json.dumps([built.flash, built.ram]))
    return replace(built, port=ports.port_after_upload(name, before))


def last_upload(folder: Path) -> tuple[int | None, int | None]:
    """The sketch's flash and RAM when it was last flashed from here."""
    try:
        flash_bytes, ram_bytes = json.loads((folder / LAST_UPLOAD).read_bytes())
    except (OSError, TypeError, ValueError):
        return None, None
    return flash_bytes, ram_bytes


def build(folder: Path, sketch: str | None = None, port: str | None = None) -> Build:
    settings = read_settings(folder)
    source = folder / (sketch or settings.sketch)
    if not source.is_dir():
        sketches = ", ".join(sorted({path.parent.name for path in folder.glob("*/*.ino")})) or "none"
        raise InputError(f"There is no sketch folder {source}. The sketches in {folder}: {sketches}.")
    if not settings.platform:
        raise InputError(
            f"{folder / 'platformio.ini'} names no platform. `pio boards {settings.board}` shows it: "
            "write it after `platform =`."
        )
    tools = toolchain.choose(settings.platform, settings.board, uploading=port is not None)
    log.info("Building %s with %s%s.", source, tools.title, f", and uploading to {port}" if port else "")
    # PlatformIO writes beside the sources, so it gets a copy: two runs on one project then never meet.
    with tempfile.TemporaryDirectory(prefix="treegen-") as scratch:
        copy = shutil.copytree(source, Path(scratch, "sketch"), ignore=shutil.ignore_patterns(".*"))
        places = {"PLATFORMIO_SRC_DIR": str(copy), "PLATFORMIO_BUILD_DIR": str(Path(scratch, "build"))}
        command = [sys.executable, "-c", PLATFORMIO, "run", "-d", str(folder), "-e", settings.environment]
        upload = ["-t", "upload", "--upload-port", port] if port else []
        failure = UPLOAD_FAILED.format(port, settings.board) if port else "The sketch does not build."
        output = run_tool(
            command + upload,
            f"{failure} PlatformIO said:",
            env=os.environ | tools.environment | places,
            on_line=lambda line: _check_size(toolchain.watch(line)).replace(str(copy), str(source)),
        )
        image = Path(scratch, "build", settings.environment, "firmware.hex")
        return Build(
            _used("Flash", output), _used("RAM", output), image.read_text() if image.exists() else None
        )


def read_settings(folder: Path) -> Settings:
    path = folder / "platformio.ini"
    ini = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        ini.read_string(path.read_text(encoding="utf-8-sig"), str(path))
        environments = [section[4:] for section in ini.sections() if section.startswith("env:")]
        defaults = ini.get("platformio", "default_envs", fallback="").replace(",", " ").split()
        name = (defaults + environments)[0]
        options = dict(ini["env"] if ini.has_section("env") else {}) | dict(ini[f"env:{name}"])
        sketch = ini.get("platformio", "src_dir", fallback="src")
        baud = int(options.get("monitor_speed", ports.BAUD))
        return Settings(sketch, name, options.get("platform", ""), options["board"], baud)
    except (configparser.Error, LookupError, ValueError) as error:
        cause = "it needs an [env:NAME] section with a board" if isinstance(error, LookupError) else error
        raise InputError(f"Cannot use {path}: {cause}. Correct it, or generate again with --force.") from None


def _require_sketch(project: Project) -> None:
    if not project.board.has_serial:
        raise InputError(
            f"The {project.board.title} has no serial port, so its project is only a header. Include "
            f"{project.header} in a sketch of your own. `treegen validate` without --port checks it."
        )


def _check_size(line: str) -> str:
    """Where only the compiler knows a model's size, its complaint becomes a plain refusal."""
    if found := re.search(r"program size \((\d+) bytes\) is greater than maximum allowed \((\d+)", line):
        how = f"needs {int(found[1]):,} bytes of flash, and the board has {int(found[2]):,}"
    elif found := re.search(r"region .* overflowed by (\d+) bytes", line):
        how = f"is at least {int(found[1]):,} bytes too big for the board"
    else:
        return line
    raise DoesNotFit(
        f"The sketch {how}. Generate it with --optimize size, train with --flash, or choose a bigger --board."
    )


def _used(memory: str, output: str) -> int | None:
    found = re.search(rf"^{memory}:.*\(used (\d+) bytes", output, re.MULTILINE)
    return int(found[1]) if found else None
