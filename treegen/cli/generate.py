"""treegen generate"""

from __future__ import annotations

from pathlib import Path

import click

from treegen.cli.live_options import live_options, live_step
from treegen.codegen import MODES


@click.command("generate")
@click.argument("model_file", metavar="MODEL.json", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    required=True,
    type=click.Path(path_type=Path),
    help="The folder to write.",
)
@click.option("--board", metavar="ID", help="A PlatformIO board ID.  [default: the model's, or uno]")
@click.option("--optimize", type=click.Choice(MODES), help="[default: the model's budget, or balanced]")
@click.option("--platform", metavar="NAME", help="The PlatformIO platform of a board that treegen lacks.")
@click.option("--force", is_flag=True, help="Replace files that you edited, and keep copies of them.")
@live_options
def command(
    model_file: Path,
    output: Path,
    board: str | None,
    optimize: str | None,
    platform: str | None,
    force: bool,
    pins: list[str] | None,
    rate: float | None,
) -> None:
    """Write a model as a header, with sketches and a PlatformIO project."""
    from treegen.device.project import write_project
    from treegen.model.file import load
    from treegen.views.summary import closing

    project = write_project(load(model_file), output, board, optimize, force, platform, pins, rate)
    cost = f": {project.flash:,} bytes of flash" if project.flash is not None else ""
    cost += f", at most {project.cycles:,} cycles" if project.cycles is not None else ""
    click.echo(f"{project.name} for the {project.board.title} (layout: {project.optimize}){cost}.")
    written = [(project.header, "the model, as a C header")]
    steps = [(["treegen", "validate", str(output)], "check it on the virtual board")]
    if project.board.has_serial:
        written.append((project.example, "a sketch that calls it"))
        steps.append((["treegen", "flash", str(output), "--port", "auto"], "put it on your board"))
    if project.live.is_dir():
        written.append((project.live, "a sketch that reads the pins and prints the answers"))
        steps.append(live_step(project))
    click.echo(closing(written, steps), err=True)
