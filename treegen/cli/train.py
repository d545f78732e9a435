"""treegen train"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from treegen.cli.options import PATH, model_output
from treegen.cli.train_options import train_from, train_options
from treegen.errors import DoesNotFit
from treegen.progress import log


@click.command("train")
@click.argument("data", type=PATH)
@model_output
@train_options
def command(data: Path, output: Path, **values: Any) -> None:
    """Learn a model from a table, and save it."""
    from treegen.boards import find_board
    from treegen.codegen.header.assemble import render_header
    from treegen.model.file import check_replaceable
    from treegen.views.text.summary import closing, model_summary

    check_replaceable(output)
    model, _ = train_from(data, values)
    model.save(output)
    steps: list[tuple[list[Any], str]] = [(["treegen", "plot", output, "-o", f"{model.name}.png"], "see it")]
    board = find_board(model.board)
    if board.flash is None and model.flash is None:
        log.warning("treegen does not list the board %s, so the model's size had no limit.", board.id)
    try:
        header = render_header(model, board)
        steps.append((["treegen", "generate", output, "-o", f"{model.name}_project"], "make the sketch"))
    except DoesNotFit as error:
        header = None
        log.warning("This model is too big for the board. %s", error)
    click.echo(model_summary(model, header))
    click.echo(closing([(output, "the model")], steps), err=True)
