"""What `generate` and `run` share: the options for a project, and what they say of it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from treegen.cli.options import comma_list, together
from treegen.codegen import MODES

if TYPE_CHECKING:
    from treegen.device.project import Project

# Each is a keyword of write_project.
PROJECT_OPTIONS = ("optimize", "platform", "force", "pins", "sensor")
SENSOR_NAMES = "analog, mpu6050, nano33ble, nano33ble-rev2, nano33iot or custom"
project_options = together(
    click.option("--optimize", type=click.Choice(MODES), help="[default: the model's budget, or balanced]"),
    click.option("--platform", metavar="NAME", help="The PlatformIO platform of a board that treegen lacks."),
    click.option("--force", is_flag=True, help="Replace files that you edited, and keep copies of them."),
    click.option(
        "--pins",
        metavar="A0,A1",
        callback=comma_list,
        help="Write a live sketch that reads these pins.  [default: columns that are named so]",
    ),
    click.option("--sensor", metavar="NAME", help=f"Write a live sketch that reads this: {SENSOR_NAMES}."),
)


def project_files(project: Project) -> list[tuple[Path, str]]:
    """The files that a user goes on with, each with a few words on it."""
    files = [(project.header, "the model, as a C header")]
    if project.board.has_serial:
        files.append((project.example, "a sketch that calls it"))
    if project.live.is_dir():
        files.append((project.live, "a sketch that reads the sensors and prints the answers"))
    return files


def flash_step(project: Project) -> tuple[list[Any], str]:
    return ["treegen", "flash", project.folder, "--port", "auto"], "put it on your board"


def live_step(project: Project) -> tuple[list[Any], str]:
    return ["treegen", "live", project.folder, "--port", "auto"], "run it on your board's sensors"
