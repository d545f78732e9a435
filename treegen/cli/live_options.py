"""The options for the live sketch, which `generate` and `run` share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from treegen.cli.data_options import Command

if TYPE_CHECKING:
    from treegen.device.project import Project


def _pins(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [pin.strip() for pin in text.split(",")]


def live_options(command: Command) -> Command:
    rate = click.option(
        "--rate", type=float, help="That sketch's readings a second; for windows, as captured."
    )
    pins = click.option(
        "--pins",
        metavar="A0,A1",
        callback=_pins,
        help="Write a live sketch that reads these pins.  [default: columns that are named so]",
    )
    return pins(rate(command))


def live_step(project: Project) -> tuple[list[Any], str]:
    return ["treegen", "live", project.folder, "--port", "auto"], "run it on your board's pins"
