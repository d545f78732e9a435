"""treegen run"""

from __future__ import annotations

import json
import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from treegen.cli.options import PATH
from treegen.cli.options.learning import (
    meets_min_accuracy,
    train_from,
    train_options,
)
from treegen.cli.options.learning_command import LearningCommand, typed_command
from treegen.cli.options.project import PROJECT_OPTIONS, flash_step, live_step, project_files, project_options
from treegen.errors import DeviceError

if TYPE_CHECKING:
    from treegen.data.table import Table
    from treegen.device.project import Project
    from treegen.device.validate.result import Validation
    from treegen.model.model import Model

TRAINING_ROWS = 20_000  # at most so many, evenly spaced, stand in for held-out rows


@click.command("run", cls=LearningCommand)
@click.argument("data", nargs=-1, required=True, type=PATH)
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write.  [default: NAME_project]",
)
@click.option(
    "--port", metavar="PORT", help="Flash the board on this port, or auto.  [default: the virtual board]"
)
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@project_options
@train_options
def command(
    data: tuple[Path, ...], output: Path | None, port: str | None, as_json: bool, **values: Any
) -> None:
    """Train, plot, generate, flash and validate, in one go.

    Without --port the sketch runs on a simulated board. Exits with 1 if the board disagrees with the model.
    Without a compiler it still writes everything, marked as not checked, and exits with 3.
    """
    from treegen.boards import find_board
    from treegen.device.platformio import upload_port
    from treegen.device.project import write_project
    from treegen.views.plot import plot
    from treegen.views.report import write_report
    from treegen.views.text.summary import TITLE_WIDTH, closing, model_summary, run_summary

    if port is not None:
        upload_port(port, find_board(values["board"]))  # fail before the wait for a model
    model, table = train_from(data, values)
    folder = output or f"{model.name}_project"
    project = write_project(
        model, folder, values["board"], **{name: values[name] for name in PROJECT_OPTIONS}
    )
    picture, report = (project.folder / f"{model.name}.{end}" for end in ("model.png", "report.html"))
    report.unlink(missing_ok=True)  # it vouches for the model that has just been replaced
    plot(model, picture)
    written = [*project_files(project), (picture, "its picture")]
    try:
        validation = _check(project, port, None if model.holdout else _some_rows(model, table))
    except DeviceError:
        write_report(model, None, report, board=project.board)
        click.echo(model_summary(model), err=as_json)
        click.echo(f"{'Verdict':<{TITLE_WIDTH}}NOT CHECKED on a board", err=as_json)
        click.echo(closing([*written, (report, "the report, marked as not checked")], []), err=True)
        raise
    write_report(model, validation, report)

    click.echo(run_summary(model, validation, typed_command()), err=as_json)
    if as_json:
        result = validation.to_json()
        if validation.on_training_rows and validation.passed and model.evaluation:
            result[model.task.measure] = model.evaluation.score  # the figure on training rows would flatter
        click.echo(json.dumps({**result, "folder": str(project.folder), "report": str(report)}))
    click.echo(closing([*written, (report, "the report")], _next_steps(project, validation)), err=True)
    if not (meets_min_accuracy(model, values["min_accuracy"]) and validation.passed):
        sys.exit(1)


def _some_rows(model: Model, table: Table) -> Table:
    from treegen.data.splits.stretches import capped
    from treegen.signals.windows import without_gaps

    if model.window:
        return capped(without_gaps(table), model.window.size, TRAINING_ROWS)
    return table.take(slice(None, None, math.ceil(len(table) / TRAINING_ROWS)))


def _check(project: Project, port: str | None, training: Table | None) -> Validation:
    """Validate on the held-out rows or, failing those, on the `training` rows."""
    from treegen.device.platformio import flash_and_find
    from treegen.device.validate import validate

    validation = validate(project.folder, port and flash_and_find(project.folder, port), training)
    if training is None:
        return validation
    evaluation = validation.evaluation
    if evaluation:
        evaluation = replace(evaluation, method=evaluation.method.replace("given", "training"))
    return replace(validation, evaluation=validation.model.evaluation or evaluation, on_training_rows=True)


def _next_steps(project: Project, validation: Validation) -> list[tuple[list[Any], str]]:
    if not (validation.passed and project.board.has_serial):
        return []
    live = [live_step(project)] if project.live.is_dir() else []
    if not validation.simulated:
        return live
    return [
        flash_step(project),
        (["treegen", "validate", project.folder, "--port", "auto"], "check it there"),
        *live,
    ]
