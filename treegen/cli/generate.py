"""treegen generate"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from treegen.cli.options import PATH, model_argument
from treegen.cli.options.project import flash_step, live_step, project_files, project_options
from treegen.codegen import FORMATS

DESCRIPTIONS = {
    "header": "the whole model; it opens with how to call it",
    "library": "for Arduino, PlatformIO, CMake or ESP-IDF; see its README.md",
    "micropython": "the whole model; copy it to the board",
}


@click.command("generate")
@model_argument
@click.option("-o", "--output", metavar="PATH", required=True, type=PATH, help="The folder or file to write.")
@click.option(
    "--format", type=click.Choice(FORMATS), help="[default: header for .h, micropython for .py, or project]"
)
@click.option("--board", metavar="ID", help="A PlatformIO board ID.  [default: the model's, or uno]")
@project_options
@click.option(
    "--rate", type=float, metavar="HZ", help="The sketches' readings a second.  [default: the model's]"
)
def command(model_path: Path, output: Path, format: str | None, board: str | None, **options: Any) -> None:
    """Write a model as a PlatformIO project with sketches, a C header, a library or a MicroPython module."""
    from treegen.device.export import choose_format, generate
    from treegen.device.project import write_project
    from treegen.model.file import load
    from treegen.views.text.summary import closing

    format = choose_format(output, format)
    if format != "project":
        generate(load(model_path), output, format, board, **options)
        check = ["treegen", "validate", str(output), "--model", str(model_path)]
        checks = [(check, "check it under MicroPython")] if format == "micropython" else []
        click.echo(closing([(output, DESCRIPTIONS[format])], checks), err=True)
        return
    project = write_project(load(model_path), output, board, **options)
    cost = f": {project.flash:,} bytes of flash" if project.flash is not None else ""
    cost += f", at most {project.cycles:,} cycles" if project.cycles is not None else ""
    click.echo(f"{project.name} for the {project.board.title} (layout: {project.optimize}){cost}.")
    steps = [(["treegen", "validate", str(output)], "check it on the virtual board")]
    if project.board.has_serial:
        steps.append(flash_step(project))
    if project.live.is_dir():
        steps.append(live_step(project))
    click.echo(closing(project_files(project), steps), err=True)
