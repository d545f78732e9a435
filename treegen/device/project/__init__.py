"""The folder that `generate` writes: a PlatformIO project whose sketches also open in the Arduino IDE."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from treegen.boards import Board, find_board
from treegen.boards.headers import check_hides_no_header
from treegen.codegen.render import render
from treegen.device.link.ports import BAUD
from treegen.device.project.generated import write_generated
from treegen.device.project.rows import rows_files
from treegen.device.project.sketches import model_sketches
from treegen.device.sizing import sized_header
from treegen.device.toolchains.targets import project_board
from treegen.errors import InputError
from treegen.files import bundled
from treegen.model.file import model_files
from treegen.model.model import Model, check_name

Folder = str | os.PathLike[str]
MANIFEST = "treegen.json"
HARNESS = "treegen_harness.h"
FIRMWARE = "firmware"  # the folder in which `flash` keeps what it built
FIRMWARE_SUFFIXES = (".uf2", ".hex", ".bin", ".elf")


@dataclass(frozen=True)
class Project:
    folder: Path
    name: str
    board: Board
    optimize: str
    flash: int | None  # the model's bytes; None off AVR
    stack: int | None
    cycles: int | None  # worst case

    @property
    def header(self) -> Path:
        return self.folder / self.name / f"{self.name}.h"

    @property
    def model_path(self) -> Path:
        return self.folder / f"{self.name}.model.json"

    @property
    def example(self) -> Path:
        return self.folder / f"{self.name}_example"

    @property
    def live(self) -> Path:
        """This sketch is there only if the model's sensors are known."""
        return self.folder / f"{self.name}_live"


def write_project(
    model: Model,
    folder: Folder,
    board: str | Board | None = None,
    optimize: str | None = None,
    force: bool = False,
    platform: str | None = None,
    pins: Sequence[str] | None = None,
    rate: float | None = None,
    sensor: str | None = None,
) -> Project:
    """Write the project for `board`: by default the one that the model was sized for, or an Uno.

    `sensor`, or analog `pins`, fill in the sketches' sensors.h. `rate` is needed only if the model has none.
    """
    if not isinstance(model, Model):
        raise InputError(
            f"write_project takes a Model, not a {type(model).__name__}. "
            "Give treegen.from_sklearn(estimator), or a DecisionTree's `model`."
        )
    name = model.name
    board = board or model.board
    if Path(folder).is_file():
        raise InputError(f"{folder} is a file. A project needs a folder: choose another name.")
    board = board if isinstance(board, Board) else find_board(board)
    target = project_board(board, platform)
    check_hides_no_header(name, target)
    header = sized_header(model, board, optimize)

    project = Project(Path(folder), name, board, header.optimize, header.flash, header.stack, header.cycles)
    manifest = asdict(project) | {"board": board.id}
    del manifest["folder"]
    model_text, rows_text = model_files(model)
    exact = {
        f"{name}/{name}.h": header.text,
        project.model_path.name: model_text,
        MANIFEST: json.dumps(manifest, indent=1) + "\n",
    }
    sketches = model_sketches(model, project.folder, board, sensor, pins, rate, project.cycles)
    exact |= dict.fromkeys(sketches.headers, header.text)  # the Arduino IDE sees only a sketch's own folder
    editable = dict(sketches.files)
    if board.has_serial:
        editable["platformio.ini"] = render(
            "project/platformio.ini.j2", sketch=name, board=target, baud=BAUD, libraries=sketches.libraries
        )
        editable |= {f"{name}/{file}": text for file, text in validation_sketch(model, board).items()}
    untracked = rows_files(project.model_path, rows_text) | dict.fromkeys(_built_firmware(project))
    write_generated(
        project.folder, exact | editable, force, exact, sketches.outdated, untracked, sketches.users_own
    )
    return project


def read_project(folder: Folder) -> Project:
    path = Path(folder, MANIFEST)
    given = f"{folder} -o DIR" if Path(folder).is_file() else f"MODEL.json -o {folder}"
    way_out = f"Write the project with `treegen generate {given}`."
    try:
        manifest = json.loads(path.read_bytes())
        check_name(manifest["name"])
        return Project(Path(folder), **manifest | {"board": find_board(manifest["board"])})
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{folder} is not a treegen project: it has no {MANIFEST}. {way_out}") from None
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{path} is damaged. Delete it. {way_out}") from None


def validation_sketch(model: Model, board: Board) -> dict[str, str]:
    """The files that go beside the model's header, by name."""
    result_size = 4 if model.task.answer == "number" else 1 if len(model.schema.classes) < 255 else 2
    values = {"name": model.name, "window": model.window, "result_size": result_size}
    values["has_stage"] = bool(model.trigger or model.schema.smooth)
    return {
        f"{model.name}.ino": render("project/validation.ino.j2", board=board, baud=BAUD, **values),
        HARNESS: (bundled("firmware") / "harness" / HARNESS).read_text(encoding="utf-8"),
    }


def _built_firmware(project: Project) -> list[Path]:
    """What `flash` has kept of the model's sketches. It goes with the model that it holds."""
    sketches = (project.name, project.example.name, project.live.name)
    paths = (project.folder / FIRMWARE / f"{sketch}{end}" for sketch in sketches for end in FIRMWARE_SUFFIXES)
    return [path for path in paths if path.is_file()]
