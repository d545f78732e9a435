"""treegen train"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import click

from treegen.cli.options import PATH, model_output
from treegen.cli.options.learning import (
    meets_min_accuracy,
    train_from,
    train_options,
)
from treegen.cli.options.learning_command import LearningCommand, typed_command
from treegen.errors import DoesNotFit
from treegen.progress import log


@click.command("train", cls=LearningCommand)
@click.argument("data", nargs=-1, required=True, type=PATH)
@model_output
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@train_options
def command(data: tuple[Path, ...], output: Path, as_json: bool, **values: Any) -> None:
    """Learn a model from a table, or from files and folders of recordings, and save it."""
    from treegen.boards import find_board
    from treegen.device.sizing import sized_price
    from treegen.model.file import check_replaceable
    from treegen.views.text.quality import quality_json
    from treegen.views.text.summary import closing, model_summary

    check_replaceable(output)
    model, _ = train_from(data, values)
    model.save(output)
    steps: list[tuple[list[Any], str]] = [(["treegen", "plot", output, "-o", f"{model.name}.png"], "see it")]
    board = find_board(model.board)
    if board.flash is None and model.flash is None:
        log.warning("treegen does not list the board %s, so the model's size had no limit.", board.id)
    try:
        header = sized_price(model, board)
        steps.append((["treegen", "generate", output, "-o", f"{model.name}_project"], "make the sketch"))
    except DoesNotFit as error:
        header = None
        log.warning("This model is too big for the board. %s", error)
    click.echo(model_summary(model, header, typed_command()), err=as_json)
    if as_json:
        size = {"flash": header and header.flash, "cycles": header and header.cycles}
        click.echo(json.dumps({**quality_json(model), **size, "path": str(output)}))
    click.echo(closing([(output, "the model")], steps), err=True)
    if not meets_min_accuracy(model, values["min_accuracy"]):
        sys.exit(1)
