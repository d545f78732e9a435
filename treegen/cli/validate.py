"""treegen validate"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import click

from treegen.cli.options import PATH
from treegen.cli.options.data import reading_options, take_data_options


@click.command("validate")
@click.argument("folder", metavar="DIR", type=PATH)
@click.argument("more", metavar="", nargs=-1, type=PATH)  # as a shell expands --data *.csv
@click.option("--port", metavar="PORT", help="The board's port, or auto.  [default: the virtual board]")
@click.option(
    "--data",
    metavar="DATA...",
    multiple=True,
    type=PATH,
    help="Files or folders.  [default: the held-out rows]",
)
@click.option(
    "--model", metavar="MODEL", type=PATH, help="A MicroPython module's model file.  [default: found]"
)
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@reading_options
def command(
    folder: Path,
    more: tuple[Path, ...],
    port: str | None,
    data: tuple[Path, ...],
    model: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Check that a board answers exactly as the model does. DIR can also be a MicroPython module.

    Exits with 1 if it does not, and with 3 if the board fails or holds another model.
    """
    from treegen.device.validate import validate
    from treegen.model.file import load
    from treegen.views.text.summary import validation_summary

    if more and not data:
        raise click.UsageError(f"Give one DIR. If {more[0]} holds rows to check, put --data before it.")
    validation = validate(
        folder, port, (*data, *more) or None, load(model) if model else None, **take_data_options(options)
    )
    click.echo(validation_summary(validation.model, validation), err=as_json)
    if as_json:
        click.echo(json.dumps(validation.to_json()))
    if not validation.passed:
        sys.exit(1)
