"""treegen predict"""

from __future__ import annotations

import csv
import io
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from treegen.cli.options import model_argument
from treegen.cli.options.data import reading_options, take_data_options
from treegen.cli.options.rows import print_answers
from treegen.progress import log
from treegen.words import inert, plain

if TYPE_CHECKING:
    import numpy as np

    from treegen.model.model import Model


@click.command("predict")
@model_argument
@click.argument("data", nargs=-1, required=True)
@click.option("--scores", is_flag=True, help="Print CSV, with probabilities or an anomaly score.")
@click.option("--blame", is_flag=True, help="With --scores: add the input most to blame for an anomaly.")
@reading_options
def command(model_path: Path, data: tuple[str, ...], scores: bool, blame: bool, **options: Any) -> None:
    """Print the model's answer for each row of DATA, one a line.

    Columns are matched by name. DATA can be - for standard input. A model with a window takes samples, and
    answers once for each window, or for each event.
    """
    from treegen.data.input_types import check_fit
    from treegen.data.ranges import outside_ranges
    from treegen.data.read.rows import read_stream
    from treegen.model.file import load

    model = load(model_path)
    x, is_first, readings = read_stream(model.schema, data, **take_data_options(options))
    check_fit(model.schema, x, model.input_type)
    answers = model.steadied(model.answers(x), is_first)
    if scores or blame:
        click.echo(_scores_csv(model, x, answers, blame), nl=False)
    else:
        print_answers(model, answers)
    if (outside := outside_ranges(model.schema, readings)).rows:
        log.warning("%s.", outside.sentence())


def _scores_csv(model: Model, x: np.ndarray, answers: np.ndarray, blame: bool) -> str:
    from treegen.data.table import Table

    task = model.task
    columns = [("answer", map(_cell, task.texts(model, answers)))]
    for name, values in task.score_columns(model, x).items():
        columns.append((_cell(name), map("{:.8g}".format, values.tolist())))
    if blame:
        columns.append(("blame", map(_cell, map(plain, model.blame(Table(model.schema, x, answers))))))
    headings, cells = zip(*columns)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([headings, *zip(*cells)])
    return text.getvalue()


def _cell(text: str) -> str:
    """A negative number is safe in a spreadsheet, but other text that opens with a sign is a formula."""
    return text if re.fullmatch(r"-[\d.]+(e[+-]\d+)?", text) else inert(text)
