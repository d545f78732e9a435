"""treegen flash"""

from __future__ import annotations

from pathlib import Path

import click

from treegen.cli.options import PATH


@click.command("flash")
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--port", metavar="PORT", help="The board's port, or auto. Without it, only build.")
@click.option("--sketch", metavar="NAME", help="Another sketch folder in DIR, such as the example.")
def command(folder: Path, port: str | None, sketch: str | None) -> None:
    """Build a project with PlatformIO and upload it to a board."""
    from treegen.device.platformio import flash

    built = flash(folder, port, sketch)
    known = built.flash is not None and built.ram is not None
    sizes = f": {built.flash:,} bytes of flash, {built.ram:,} of RAM" if known else ""
    where = f" on {built.port}" if built.port else ""
    click.echo(f"Flashed the board{where}{sizes}." if port else f"Built the sketch{sizes}.")
    if built.files:
        click.echo(f"The firmware is {built.files[0]}.")
