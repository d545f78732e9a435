"""Building and uploading with the real PlatformIO."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from treegen.boards import Board, find_board
from treegen.device.link import ports
from treegen.device.processes import run_tool
from treegen.device.project import FIRMWARE, FIRMWARE_SUFFIXES, Folder, Project, read_project
from treegen.device.project.sensors import SENSORS, share_sensors
from treegen.device.project.settings import Settings, read_settings
from treegen.device.toolchains import choice as toolchain
from treegen.device.toolchains.targets import installed_uploader
from treegen.errors import DeviceError, DoesNotFit, InputError
from treegen.files import write_atomically, write_together
from treegen.progress import log

LAST_UPLOAD = Path(".pio", "treegen-upload.json")
# As `-m platformio`, but a serial.py or the like in the user's folder is not imported.
PLATFORMIO = "import sys; del sys.path[0]; from platformio.__main__ import main; sys.exit(main())"
PORTLESS_UPLOADERS = {
    *("cmsis-dap", "dfu", "jlink", "picoprobe", "picotool", "stlink"),
    *("teensy-cli", "teensy-gui", "usbasp", "usbtiny"),
}
NO_PORT = "USB"  # the Pico's platform insists on a name, and goes on when it cannot open it
ESPRESSIF = 0x303A  # the vendor of an ESP32's own USB socket
NANO_ADVICE = " A Nano is nanoatmega328 or nanoatmega328new, by the age of its bootloader."


@dataclass(frozen=True)
class Build:
    flash: int | None  # the whole sketch's bytes, as PlatformIO counts them
    ram: int | None
    image: str | None  # Intel HEX, for the boards that take it
    port: str | None = None  # where the board is after an upload
    files: tuple[Path, ...] = ()  # the firmware, if it was kept


def flash(folder: Folder, port: str | os.PathLike[str] | None = None, sketch: str | None = None) -> Build:
    """Build the project, or another of its sketches, and upload it to `port`. With no port, only build.

    The firmware is kept in the project's `firmware` folder, even if the upload fails.
    """
    folder = Path(folder)
    if not (folder / "platformio.ini").is_file():
        _require_sketch(read_project(folder))
    if port is None:
        built = build(folder, sketch, keep=True)
        log.info("No board was flashed. For that give a port, as in --port auto.")
        return built
    settings = read_settings(folder)
    name = upload_port(os.fspath(port), find_board(settings.board), settings.uploader)
    before = ports.attached()
    built = build(folder, sketch, name or NO_PORT, keep=True)
    if sketch is None:
        write_atomically(folder / LAST_UPLOAD, json.dumps([built.flash, built.ram]))
    return replace(built, port=ports.port_after_upload(name, before))


def flash_and_find(folder: Folder, port: str | None, sketch: str | None = None) -> str:
    """Upload a sketch, and give the port on which to hear from it."""
    if found := flash(folder, port, sketch).port:
        return found
    raise DeviceError("The upload worked, but the board shows no serial port. Plug in its own USB socket.")


def upload_port(name: str, board: Board, uploader: str | None = None) -> str | None:
    """The port to upload through. None if "auto" finds none, and the board's uploader needs none."""
    uploader = uploader or board.uploader or installed_uploader(board.id)
    if name == "auto" and uploader in PORTLESS_UPLOADERS and not ports.attached():
        return None
    return ports.find_port(name)


def last_upload(folder: Path) -> tuple[int | None, int | None]:
    """The sketch's flash and RAM when it was last flashed from here."""
    try:
        flash_bytes, ram_bytes = json.loads((folder / LAST_UPLOAD).read_bytes())
    except (OSError, TypeError, ValueError):
        return None, None
    return flash_bytes, ram_bytes


def build(folder: Path, sketch: str | None = None, port: str | None = None, keep: bool = False) -> Build:
    settings = read_settings(folder)
    source = folder / (sketch or settings.sketch)
    if not source.is_dir():
        sketches = ", ".join(sorted({path.parent.name for path in folder.glob("*/*.ino")})) or "none"
        raise InputError(f"There is no sketch folder {source}. The sketches in {folder}: {sketches}.")
    if (source / SENSORS).exists():
        share_sensors(folder)
    if not settings.platform:
        other = find_board(settings.board).other_platform
        hint = f"{other} has Arduino for this board" if other else f"`pio boards {settings.board}` shows it"
        raise InputError(
            f"{folder / 'platformio.ini'} names no platform. {hint}: write it after `platform =`."
        )
    tools = toolchain.choose(settings.platform, settings.board, uploading=port is not None)
    log.info("Building %s with %s%s.", source, tools.title, f", and uploading to {port}" if port else "")
    # PlatformIO writes beside the sources, so it gets a copy: two runs on one project then never meet.
    with tempfile.TemporaryDirectory(prefix="treegen-") as scratch:
        copy = shutil.copytree(source, Path(scratch, "sketch"), ignore=shutil.ignore_patterns(".*"))
        places = {"PLATFORMIO_SRC_DIR": str(copy), "PLATFORMIO_BUILD_DIR": str(Path(scratch, "build"))}
        command = [sys.executable, "-c", PLATFORMIO, "run", "-d", str(folder), "-e", settings.environment]
        upload = ["-t", "upload", "--upload-port", port] if port else []
        made = Path(scratch, "build", settings.environment, "firmware")
        try:
            output = run_tool(
                command + upload,
                f"{_failure(settings, port)} PlatformIO said:",
                env=os.environ | tools.environment | places | _usb_flags(settings, port),
                on_line=lambda line: _check_size(toolchain.watch(line)).replace(str(copy), str(source)),
            )
        finally:
            files = _keep(made, folder / FIRMWARE / source.name) if keep else ()
        image = made.with_suffix(".hex")
        text = image.read_text(encoding="ascii") if image.exists() else None
        return Build(_used("Flash", output), _used("RAM", output), text, files=files)


def _keep(made: Path, kept: Path) -> tuple[Path, ...]:
    """Copy each form of the firmware that was made, and remove any earlier build's."""
    forms = {kept.with_name(kept.name + suffix): made.with_suffix(suffix) for suffix in FIRMWARE_SUFFIXES}
    write_together({target: form.read_bytes() if form.exists() else None for target, form in forms.items()})
    return tuple(target for target in forms if target.exists())


def _usb_flags(settings: Settings, port: str | None) -> dict[str, str]:
    """Make Serial answer on the socket through which the board is flashed."""
    flags = find_board(settings.board).usb_flags
    if not (flags and port and ports.vendor(port) == ESPRESSIF):
        return {}
    return {"PLATFORMIO_BUILD_FLAGS": f"{os.environ.get('PLATFORMIO_BUILD_FLAGS', '')} {flags}"}


def _failure(settings: Settings, port: str | None) -> str:
    if not port:
        return "The sketch does not build."
    advice = NANO_ADVICE if settings.board.startswith("nanoatmega") else ""
    return f"Could not upload through {port}. Check it, and that the board's ID is {settings.board}.{advice}"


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
