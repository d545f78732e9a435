"""Writing a model in the form that the user's project takes."""

from __future__ import annotations

import keyword
import os
from pathlib import Path
from typing import Any

from treegen.boards import Board, find_board
from treegen.codegen import FORMATS, MODES
from treegen.codegen.header.assemble import Header
from treegen.codegen.python_module import render_module
from treegen.device.export.library import write_library
from treegen.device.export.single_file import write_single_file
from treegen.device.project import write_project
from treegen.device.sizing import sized_header
from treegen.errors import DoesNotFit, InputError
from treegen.model.model import Model
from treegen.progress import log

FORMAT_BY_SUFFIX = {".h": "header", ".hpp": "header", ".py": "micropython"}
LARGE_BOARD = Board("generic", "board with room for it", None)


def generate(
    model: Model,
    path: str | os.PathLike[str],
    format: str | None = None,
    board: str | Board | None = None,
    optimize: str | None = None,
    force: bool = False,
    **project_options: Any,
) -> Path:
    """Write a project, one header, a library or a MicroPython module, and return its path.

    By default a path that ends in .h means a header, .py a module, and any other a project.
    `project_options` are the other keywords of `write_project`.
    """
    path = Path(path)
    format = choose_format(path, format)
    if not isinstance(model, Model):
        raise InputError(f"generate takes a Model, not a {type(model).__name__}. See treegen.from_sklearn.")
    if format == "project":
        return write_project(model, path, board, optimize, force, **project_options).folder
    if unused := [name for name, value in project_options.items() if value]:
        raise InputError(f"--{unused[0]} is for a project's sketches, and a {format} has none. Leave it out.")
    if format == "micropython":
        _write_module(model, path, optimize or "balanced", force)
        return path
    board, header = _header(model, board, optimize)
    if format == "header":
        write_single_file(path, header.text, "/* {} */", force)
    else:
        write_library(model, path, board, header, force)
    if header.flash is not None:
        log.info(f"{model.name} takes {header.flash:,} bytes of flash on the {board.title}.")
    return path


def choose_format(path: Path, format: str | None) -> str:
    if format not in (None, *FORMATS):
        raise InputError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    return format or FORMAT_BY_SUFFIX.get(path.suffix.lower(), "project")


def _header(model: Model, board: str | Board | None, optimize: str | None) -> tuple[Board, Header]:
    """A header runs on any chip, so only a board that the user named may refuse it as too large."""
    chosen = board if isinstance(board, Board) else find_board(board or model.board)
    try:
        return chosen, sized_header(model, chosen, optimize)
    except DoesNotFit:
        if board or model.flash or model.max_cycles:
            raise
    log.warning(f"This is too large for the {chosen.title}, so it is laid out for a 32-bit chip.")
    return LARGE_BOARD, sized_header(model, LARGE_BOARD, optimize)


def _write_module(model: Model, path: Path, optimize: str, force: bool) -> None:
    if optimize not in MODES:
        raise InputError(f"There is no way to optimize for {optimize!r}. Choose from {', '.join(MODES)}.")
    can_import = path.suffix == ".py" and path.stem.isidentifier() and not keyword.iskeyword(path.stem)
    write_single_file(
        path, render_module(model, path.stem if can_import else model.name, optimize), "# {}", force
    )
    if not can_import:
        log.warning(
            f"Python cannot import a file called {path.name}. Copy it to the board as {model.name}.py."
        )
