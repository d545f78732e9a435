"""treegen explain"""

from __future__ import annotations

import os
from pathlib import Path

import click

from treegen.cli.options import PATH, model_argument
from treegen.cli.row_options import ROW_HELP, read_row


@click.command("explain", context_settings={"ignore_unknown_options": True})  # a value may start with -
@model_argument
@click.argument("values", metavar="[ROW]...", nargs=-1)
@click.option("--row", help=ROW_HELP)
@click.option("--data", metavar="DATA", type=PATH, help="A table to take the row from.")
@click.option("--top", type=click.IntRange(1), help="How many trees or rules to spell out.")
def command(
    model_path: Path, values: tuple[str, ...], row: str | None, data: Path | None, top: int | None
) -> None:
    """Say which tests or rules decide the answer for a row.

    \b
    treegen explain tennis.json outlook=sunny humidity=high
    treegen explain tennis.json sunny,hot,high,weak
    treegen explain tennis.json days.csv --row 3
    """
    from treegen.model.file import load
    from treegen.views.text.explain import explain

    if len(values) == 1 and not data and os.path.isfile(values[0]):
        data, values = Path(values[0]), ()
    if values and row:
        raise click.UsageError(f"{values[0]} is not a file, and --row already gives the row.")
    model = load(model_path)
    click.echo(explain(model, read_row(model, [row] if row else values, data), top))
