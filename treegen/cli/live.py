"""treegen live"""

from __future__ import annotations

import contextlib
import itertools
import sys
from pathlib import Path

import click

from treegen.cli.options import PATH
from treegen.errors import InputError


@click.command("live")
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--port", metavar="PORT", help="Flash the board on this port, or auto.")
@click.option(
    "--simulate", metavar="CSV", type=PATH, help="Play these readings to a virtual board's sensors."
)
@click.option("--answers", metavar="N", type=click.IntRange(1, sys.maxsize), help="Stop after this many.")
def command(folder: Path, port: str | None, simulate: Path | None, answers: int | None) -> None:
    """Run a project's live sketch, and print its answers until Ctrl-C."""
    from treegen.device.capture.watch import live_lines

    if bool(port) == bool(simulate):
        raise InputError(
            "Give --port (such as --port auto) for a real board, or --simulate for the virtual one."
        )
    with (
        contextlib.suppress(KeyboardInterrupt),
        contextlib.closing(live_lines(folder, port, simulate)) as lines,
    ):
        for line in itertools.islice(lines, answers):
            click.echo(line)
