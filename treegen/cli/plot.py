"""treegen plot"""

from __future__ import annotations

from pathlib import Path

import click

from treegen.cli.options import PATH, model_argument
from treegen.cli.options.rows import ROW_HELP, read_row
from treegen.progress import log
from treegen.views.plot import VIEWS


@click.command("plot")
@model_argument
@click.option("-o", "--output", type=PATH, help="A .png, .svg or .pdf file to write.")
@click.option("--show", type=click.Choice(VIEWS), help="[default: the tree, or a rule set's rules]")
@click.option("--tree", type=click.IntRange(1), default=1, help="Which tree of an ensemble, from 1.")
@click.option("--depth", type=click.IntRange(0), help="Fold the tree below this many questions.")
@click.option("--top", type=click.IntRange(1), help="How many rules or inputs to show.")
@click.option("--row", help=f"Mark this row's path. {ROW_HELP}")
@click.option("--data", metavar="DATA", type=PATH, help="For --row, the confusion matrix or the signals.")
def command(
    model_path: Path,
    output: Path | None,
    show: str | None,
    tree: int,
    depth: int | None,
    top: int | None,
    row: str | None,
    data: Path | None,
) -> None:
    """Draw a model to a file or, without -o, print it as text."""
    from treegen.data.read.rows import read_labelled, read_samples
    from treegen.model.file import load
    from treegen.views.plot import Request

    model = load(model_path)
    table = None
    if data and show == "confusion":
        table = read_labelled(model.schema, data)
    elif data and show == "signals" and model.window:
        table = read_samples(model.schema, data, labelled=True)
    request = Request(
        model,
        show,
        tree - 1,
        depth,
        top,
        x=None if row is None else read_row(model, [row], data),
        table=table,
    )
    if output:
        request.picture(output)
        log.info("Wrote %s.", output)
    else:
        click.echo(request.text())
