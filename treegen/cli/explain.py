"""treegen explain"""

from __future__ import annotations

import os
from pathlib import Path

import click

from treegen.cli.options import PATH, model_argument
from treegen.cli.options.rows import ROW_HELP, read_row


@click.command("explain", context_settings={"ignore_unknown_options": True})  # a value may start with -
@model_argument
@click.argument("values", metavar="[ROW]...", nargs=-1)
@click.option("--row", help=ROW_HELP)
@click.option("--data", metavar="DATA", type=PATH, help="A table to take the row from.")
@click.option("--top", type=click.IntRange(1), help="How many trees, rules or splits to spell out.")
@click.option(
    "--working", metavar="DATA", type=PATH, help="Show each split's entropy and gains on these rows."
)
@click.option("--tree", type=click.IntRange(1), help="Which tree to work.  [default: 1]")
def command(
    model_path: Path,
    values: tuple[str, ...],
    row: str | None,
    data: Path | None,
    top: int | None,
    working: Path | None,
    tree: int | None,
) -> None:
    """Say which tests or rules decide the answer for a row, or how a tree chose its splits.

    \b
    treegen explain tennis.json outlook=sunny humidity=high
    treegen explain tennis.json sunny,hot,high,weak
    treegen explain tennis.json days.csv --row 3
    treegen explain tennis.json --working days.csv
    """
    from treegen.model.file import load
    from treegen.views.text.explain import explain

    if working:
        if values or row or data:
            raise click.UsageError("--working explains the tree's splits, so it takes no row.")
        click.echo(_working(model_path, working, (tree or 1) - 1, top))
        return
    if tree:
        raise click.UsageError("--tree says which tree to work. Give --working DATA too.")
    if len(values) == 1 and not data and os.path.isfile(values[0]):
        data = Path(values[0])
        values = ()
    if values and row:
        raise click.UsageError(f"{values[0]} is not a file, and --row already gives the row.")
    model = load(model_path)
    click.echo(explain(model, read_row(model, [row] if row else values, data), top))


def _working(model_path: Path, data: Path, tree: int, top: int | None) -> str:
    from treegen.data.read.rows import read_labelled
    from treegen.model.file import load
    from treegen.views.text.working import working_text

    model = load(model_path)
    return working_text(model, read_labelled(model.schema, data), tree, top)
